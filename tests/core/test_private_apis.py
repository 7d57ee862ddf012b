"""Where lmlab has to use a library's private API, these tests notice when that API changes.

torch's dispatch mode is covered by the FLOP count in `neural/test_fair_defaults.py`.
"""

import os

import numpy as np
import pytest

import lmlab
from lmlab.arrays import prefetch
from lmlab.arrays.kernels import lean_kernel
from lmlab.study.backends import on_joblib


def test_a_stream_needs_neither_a_picklable_function_nor_a_cache_folder(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    with (tmp_path / "open.txt").open("w") as unpicklable:
        stream = lmlab.stream(lambda: iter([{"text": unpicklable.mode}]))
        assert isinstance(stream, datasets.IterableDataset)
        assert list(stream) == list(stream) == [{"text": "w"}]
    assert not (tmp_path / "cache").exists()


@pytest.mark.skipif(os.name == "nt", reason="it asks for a process with signal 0")
def test_joblibs_workers_end_with_the_run():
    workers = {pid for _, pid in on_joblib({0: os.getpid, 1: os.getpid}, 2, 1)}
    assert workers and os.getpid() not in workers
    for pid in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@lmlab.kernel
def total(values):
    found = 0
    for index in range(len(values)):
        prefetch(values, index + 10**9)
        found += values[index]
    return found


def test_prefetching_any_index_changes_nothing():
    assert total(np.arange(5)) == 10


def test_a_lean_kernel_counts_no_references():
    with pytest.raises(Exception, match="NRT"):
        lean_kernel(lambda size: np.zeros(size))(3)


def test_onednn_multiplies_as_torch_does():
    import torch

    from lmlab.neural import linear, products

    assert products._onednn() or not torch.backends.mkldnn.is_available()
    inputs, weight, bias = torch.randn(3, 40, 9)[:, 1:], torch.randn(9, 5).T, torch.randn(5)
    with torch.no_grad():
        for added in bias, None:
            expected = torch.nn.functional.linear(inputs, weight, added)
            assert torch.allclose(linear(inputs, weight, added), expected, atol=1e-5)
