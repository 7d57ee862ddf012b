"""`lmlab cache` frees what it is asked to, and deletes only what lmlab wrote."""

import json
import os
import time

import pytest

from lmlab.base import digests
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
