"""Whatever happened to a run, the next one gives the numbers of a clean one."""

import os
import resource
import signal
import time

import pytest

from lmlab.workspace.store import STAGES
from small_study import Study, cached, numbers, printed, wait_for


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path)
    yield study
    study.disarm()


def is_alive(process):
    """A zombie that nobody has reaped counts as ended."""
    try:
        with open(f"/proc/{process}/stat") as file:  # noqa: PTH123
            return file.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(
    "fault, reason", [("raise", "ValueError: no luck"), ("exit", "SystemExit: 3")]
)
def test_a_cell_that_raises_fails_alone_and_is_not_stored(study, fault, reason):
    models = [f"probe:fault={fault}", "probe:k=2"]
    study.arm()
    assert [(r["status"], r["reason"]) for r in study.run(models=models)] == [
        ("failed", reason),
        ("ok", None),
    ]
    assert len(study.entries("model")) == 1
    study.disarm()
    assert cached(study.run(models=models)) == [False, True]


@pytest.mark.parametrize("damage", ["cut", "flipped", "gone", "manifest"])
def test_damaged_entries_are_noticed_and_rebuilt(study, damage):
    specs = "whitespace", "ngram"
    clean = numbers(study.run(*specs))
    for stage in STAGES:
        for folder in study.entries(stage):
            files = [path for path in folder.rglob("*.*") if path.name != "entry.json"]
            path = max(files, key=lambda path: path.stat().st_size)
            path = folder / "entry.json" if damage == "manifest" else path
            content = bytearray(path.read_bytes())
            content[-3] ^= 1
            path.unlink()
            if damage != "gone":
                path.write_bytes(content if damage == "flipped" else content[: len(content) // 2])
    again = study.run(*specs)
    assert (numbers(again), cached(again)) == (clean, [False])


def test_a_full_disk_is_explained_and_leaves_nothing_behind(study):
    clean = study.clean("char", "ngram:order=1,6")
    study.run("char", "ngram:order=1")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, before[1]))
    try:
        stored, failed = study.run("char", "ngram:order=1,6")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (stored["status"], failed["status"]) == ("ok", "failed")
    assert f"cannot write to the workspace {study.workspace}" in failed["reason"]
    assert not study.entries("drafts")
    assert numbers(study.run("char", "ngram:order=1,6")) == clean


@pytest.mark.parametrize("how, jobs", [(signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGKILL, 2)])
def test_a_stopped_run_keeps_its_cells_leaves_no_process_and_resumes(study, how, jobs):
    models = "probe:fault=off,hang"
    clean = study.clean("char", models)
    study.run("char", "probe")
    study.arm()
    process = study.start("-t", "char", "-m", models, "--jobs", str(jobs))
    worker = study.hanging()
    (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)  # Ctrl-C goes to the group
    rows = printed(process)
    wait_for(lambda: not is_alive(worker))
    if how == signal.SIGINT:
        assert (process.returncode, [row["model"] for row in rows]) == (130, ["probe:fault=off"])
    study.disarm()
    again = study.run("char", models)
    assert (numbers(again), cached(again)) == (clean, [True, False])
    assert not study.entries("drafts")


def test_two_runs_at_once_fit_each_model_once_and_agree(study):
    models = "probe:k=1..3:fault=hang"
    study.run("char", "ngram")
    study.arm()
    first, second = (study.start("-t", "char", "-m", models) for _ in range(2))
    study.hanging()
    study.disarm()
    found = [numbers(printed(process)) for process in (first, second)]
    assert sorted(k for k, _, _ in study.fits()) == [1, 2, 3]
    assert found == [study.clean("char", models)] * 2


def test_runs_killed_while_they_write_leave_no_wrong_entry(study):
    """Each is killed as soon as it is seen to be building its nth entry."""
    specs = "char", "probe:k=1..12"
    clean = study.clean(*specs)
    study.run("whitespace")
    for nth in 1, 3, 6:
        earlier, seen = set(study.workspace.glob("*/drafts/*")), set()
        process = study.start("-t", specs[0], "-m", specs[1])
        while len(seen - earlier) < nth and process.poll() is None:
            seen.update(study.workspace.glob("*/drafts/*"))
            time.sleep(0.001)
        process.kill()
        process.communicate()
    assert numbers(study.run(*specs)) == clean
