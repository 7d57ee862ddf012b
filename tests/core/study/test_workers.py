"""One job, several jobs and a real Dask cluster on loopback give the same rows."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

import pytest

import lmlab
from lmlab.base.context import available_cores
from lmlab.base.digests import of_folder
from lmlab.study import backends
from lmlab.trie import counting
from small_study import Study, numbers, wait_for

SPECS = ["whitespace", "bpe:vocab_size=280,300"], ["ngram:order=3", "noisy"]


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path)
    yield study
    study.disarm()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address. Workers import a module `skewed` that differs from the client's."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    (folder / "skewed.py").write_text(skewed(order=2))
    address = folder / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", address]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder]
    paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *common],
            env={**os.environ, "PYTHONPATH": paths},
            stderr=subprocess.DEVNULL,
        )
        for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        wait_for(lambda: address.exists() and address.read_text().endswith("}"))
        scheduler = json.loads(address.read_text())["address"]
        with distributed.Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield scheduler
    finally:
        for process in processes:
            process.kill()
            process.wait()


def skewed(order):
    base = "from lmlab.catalog import registry\nBase = registry.find('ngram', 'model').load()\n"
    return f"{base}class Skewed(Base):\n    order: int = {order}\n"


def test_two_jobs_give_the_rows_of_one_and_share_the_cores(study):
    rows = study.run(*SPECS, seeds=2, jobs=2)
    assert {row["status"] for row in rows} == {"ok"}
    assert os.getpid() not in {process for _, process, _ in study.fits()}
    assert numbers(rows) == study.clean(*SPECS, seeds=2)
    (row,) = study.run(*(specs[0] for specs in SPECS), jobs=2, threads=None)
    assert row["provenance"]["threads"] == max(1, available_cores() // 2)


def test_a_cell_that_kills_its_process_fails_alone(study):
    study.run()
    study.arm()
    died, lived = study.run(models="probe:k=2:fault=die,off", jobs=2)
    assert (died["status"], lived["status"]) == ("failed", "ok")
    assert "process died" in died["reason"]


def test_a_cluster_gives_the_rows_of_one_job(study, cluster):
    rows = study.run(*SPECS, seeds=2, scheduler=cluster)
    assert os.getpid() not in {process for _, process, _ in study.fits()}
    assert numbers(rows) == study.clean(*SPECS, seeds=2)


@pytest.mark.parametrize("where", ["jobs", "scheduler"])
def test_one_large_count_is_spread_over_the_workers(request, tmp_path, monkeypatch, where):
    workers = {"jobs": 2} if where == "jobs" else {"scheduler": request.getfixturevalue("cluster")}
    cell = "toy:train=2000", "char", "ngram:order=4"
    lmlab.fit(*cell, workspace=tmp_path / "alone").save(tmp_path / "expected")
    for module in "lmlab.study.workers", "lmlab.trie.counting":
        monkeypatch.setattr(f"{module}._WORTH_SPREADING", 50_000)
    spread, in_shards = [], counting.count_in_shards
    monkeypatch.setattr(
        counting,
        "count_in_shards",
        lambda *how: spread.append(bool(how[-1].spread)) or in_shards(*how),
    )
    monkeypatch.setattr("lmlab.study.backends.count_dask_workers", lambda _: 2)
    lmlab.fit(*cell, workspace=tmp_path / "fit", **workers).save(tmp_path / "found")
    assert of_folder(tmp_path / "found") == of_folder(tmp_path / "expected")
    rows = [
        lmlab.run(*cell, "perplexity", workspace=tmp_path / str(len(how)), **how).rows
        for how in ({}, workers)
    ]
    assert numbers(rows[0]) == numbers(rows[1])
    assert spread == [True] * 2


def test_a_fetched_result_is_not_kept_to_be_computed_again(cluster):
    from distributed import Client

    results = backends.on_dask(dict.fromkeys(range(4), os.getpid), cluster)
    with Client(cluster, set_as_default=False) as client, closing(results):
        assert len(list(islice(results, 4))) == 4
        wait_for(lambda: sum(map(len, client.has_what().values())) <= 1)


def test_a_worker_with_other_code_is_an_error(study, cluster, monkeypatch):
    (study.folder / "skewed.py").write_text(skewed(order=4))
    monkeypatch.syspath_prepend(study.folder)
    from skewed import Skewed

    with pytest.raises(lmlab.LmlabError, match=r"a worker has different code .* for Skewed"):
        study.run(models=Skewed(), scheduler=cluster)
    assert not study.entries("model")


def test_a_worker_killed_on_the_way_changes_no_number(study, cluster):
    """It leaves one worker, which is enough for the other tests in any order."""
    models = ["probe:fault=hang", "noisy:k=1..3"]
    clean = study.clean("char", models)
    study.arm()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(study.run, "char", models, scheduler=cluster)
        try:
            os.kill(study.hanging(), signal.SIGKILL)
        finally:
            study.disarm()
        assert numbers(running.result(120)) == clean
