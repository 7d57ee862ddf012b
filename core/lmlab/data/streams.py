"""Streams of rows, through the `datasets` library."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from datasets import IterableDataset


@contextmanager
def datasets_library() -> Iterator[Any]:
    """The `datasets` module. Streams that are made in the block don't import torch.

    The library imports torch for every new stream, which costs seconds. Its public switch,
    `USE_TORCH=0`, would last for the life of the process, and so reach the user's own code.
    """
    import datasets

    before = datasets.config.TORCH_AVAILABLE
    datasets.config.TORCH_AVAILABLE = before and "torch" in sys.modules
    try:
        yield datasets
    finally:
        datasets.config.TORCH_AVAILABLE = before


def stream(rows: Callable[[], Iterator[dict[str, Any]]]) -> "IterableDataset":
    """A split from a function that yields its rows. It opens no connection."""
    with datasets_library() as datasets:
        # The public `from_generator` would pickle the function, and needs a writable cache folder.
        examples = datasets.iterable_dataset.ExamplesIterable(lambda: enumerate(rows()), {})
        return datasets.IterableDataset(examples)
