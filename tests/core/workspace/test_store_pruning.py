"""`lmlab cache` frees what it is asked to, and deletes only what lmlab wrote."""

import json
import os
import resource
import time

import numpy as np
import pytest

from lmlab import LmlabError
from lmlab.base import digests
from lmlab.workspace import pruning
from lmlab.workspace.store import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "workspace")


@pytest.fixture
def cache(cli, store):
    return lambda *arguments: cli("cache", *arguments, "--workspace", store.workspace).stdout


def add(store, name, stage="model", days=0):
    """An entry of a little over 100 kB, last used `days` ago."""

    def write(folder, scratch, checkpoints):
        (folder / "part").mkdir()
        (folder / "part" / "weights").write_bytes(bytes(102_400))

    folder = store.build(stage, digests.of_value(name), write).folder
    os.utime(folder, (time.time() - days * 86_400,) * 2)
    return folder


def test_the_list_shows_sizes_by_stage_and_creates_nothing(store, cache):
    assert cache().split()[-4:] == ["total", "0", "0", "B"]
    assert not store.workspace.exists()
    for name, stage in ("a", "model"), ("b", "model"), ("c", "text"):
        add(store, name, stage)
    lines = [line.split()[:4] for line in cache("list").splitlines()[3:]]
    assert [(n, count, round(float(size), -1), unit) for n, count, size, unit in lines] == [
        ("text", "1", 100, "KiB"),
        ("model", "2", 200, "KiB"),
        ("total", "3", 300, "KiB"),
    ]


@pytest.mark.parametrize(
    "options, kept",
    [
        ([], [True, True, True]),
        (["--all", "--dry-run"], [True, True, True]),
        (["--all"], [False, False, False]),
        (["--older-than", "5"], [True, False, False]),
        (["--max-size", "250K"], [True, True, False]),
        (["--stage", "model"], [False, True, False]),
    ],
)
def test_prune_removes_what_is_asked_for(store, cache, options, kept):
    folders = [add(store, "a", days=1), add(store, "b", "text", 10), add(store, "c", days=20)]
    cache("prune", *options)
    assert [folder.exists() for folder in folders] == kept


def test_using_an_entry_keeps_it_from_ageing(store, cache):
    folder = add(store, "a", days=10)
    store.peek("model", folder.name)
    cache("prune", "--older-than", "5")
    assert folder.exists()


def test_files_of_others_survive_any_pruning(store, cache, tmp_path):
    entry, forged, hexadecimal = add(store, "a"), add(store, "b"), "0" * 32
    planted = [
        store.workspace / "thesis.tex",
        store.workspace / "model" / hexadecimal / "weights",
        store.root / "model" / "notes.txt",
        store.root / "model" / hexadecimal / "weights",
        store.root / "drafts" / hexadecimal / "draft.txt",
        entry / "part" / "notes.txt",
        tmp_path / "outside" / "entry.json",
    ]
    for path in planted:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    (store.root / "model" / ("1" * 32)).symlink_to(tmp_path / "outside")
    (forged / "link").symlink_to(tmp_path / "outside")
    files = {"../../../thesis.tex": "", str(planted[-1]): "", "link/entry.json": ""}
    manifest = {"files": files, "digest": digests.of_value(files), "seconds": 0}
    (forged / "entry.json").write_text(json.dumps(manifest))
    for _ in range(2):
        cache("prune", "--all")
    assert [path.read_text() for path in planted] == ["mine"] * len(planted)
    assert not (entry / "part" / "weights").exists()


def test_an_entry_with_a_damaged_manifest_is_pruned(store, cache):
    folder = add(store, "a")
    (folder / "entry.json").write_text("{")
    cache("prune", "--all")
    assert not folder.exists()


def test_an_entry_that_is_being_built_is_left_alone(store, cache):
    def write(folder, scratch, checkpoints):
        (folder / "weights").write_text("half")
        assert cache("prune", "--all").startswith("removed 0 of 2")

    assert list(store.build("model", "a" * 32, write).files) == ["weights"]


def test_past_its_limit_a_run_removes_what_it_did_not_use_cheapest_first(cli, store):
    folders = [add(store, name, days=1) for name in ("dear", "cheap", "middling")]
    for folder, seconds in zip(folders, (100, 1, 10), strict=True):
        entry = json.loads((folder / "entry.json").read_text())
        (folder / "entry.json").write_text(json.dumps(entry | {"seconds": seconds}))
    run = f"run -c toy:train=20:valid=5:test=1 --format jsonl --workspace {store.workspace}"
    cli(run)
    size = sum(usage.size for usage in pruning.usage(store))
    cli(f"{run} --workspace-limit {size - 1000}")
    assert [folder.exists() for folder in folders] == [True, False, True]
    cli(f"{run} --workspace-limit 0")
    assert not any(folder.exists() for folder in folders)
    assert '"cached": false' not in cli(run).stdout
    assert not list(store.root.glob("locks/*"))


def test_a_librarys_own_error_on_a_full_disk_names_the_workspace(store):
    def write(folder, scratch, checkpoints):
        np.save(folder / "array.npy", np.zeros(100_000))  # its error has no error number

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, before[1]))
    try:
        with pytest.raises(LmlabError, match=f"cannot write to the workspace {store.workspace}"):
            store.build("model", "a" * 32, write)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
