"""What a stage may use besides its inputs: the seed, the hardware, disk space and progress bars."""

import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lmlab.base.progress import Advance, bar
from lmlab.base.resources import available_cores, default_memory


@dataclass(frozen=True)
class Context:
    seed: int = 0
    threads: int = field(default_factory=available_cores)
    device: str = "auto"
    """`auto`, `cpu`, `cuda` or `mps`."""
    memory: int = field(default_factory=default_memory)
    """Bytes that a fit should stay within."""
    folder: Path | None = None
    """Where `scratch` is; a temporary folder if None."""
    checkpoints: Path | None = None
    """A folder, perhaps not made yet, that is kept if the fit is interrupted, and handed to
    the next fit with exactly the same inputs. None outside a workspace."""
    show_progress: bool = False
    vocabulary_size: int | None = None
    """Of the tokenizer that a fitted model is used with."""
    cleaning: Mapping[str, Any] = field(default_factory=dict)
    """In a tokenizer's fit: the options of the corpus's `Cleaning`, for any other text it reads."""
    spread: Callable[[Sequence[Callable[[], Any]]], list[Any]] | None = None
    """Where there are workers to spare: makes these picklable calls on them, and returns the
    results in order. The workers see `scratch`. A call whose worker dies is made again."""

    @property
    def scratch(self) -> Path:
        """A folder for large intermediate files, removed once the result is saved."""
        return self.folder or Path(self._temporary.name)

    @cached_property
    def _temporary(self) -> "tempfile.TemporaryDirectory[str]":
        return tempfile.TemporaryDirectory(prefix="lmlab-", ignore_cleanup_errors=True)

    def inner(self, index: int) -> "Context":
        """For one of several fits inside this one, each of which needs folders of its own."""
        checkpoints = self.checkpoints and self.checkpoints / f"inner-{index}"
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        return replace(self, folder=folder, checkpoints=checkpoints)

    @contextmanager
    def progress(self, description: str, total: float | None) -> Iterator[Advance]:
        """A bar on the terminal, for as long as the block runs; yields `advance(amount, note)`."""
        if self.show_progress and sys.stderr.isatty():
            with bar(description, total) as advance:
                yield advance
        else:
            yield lambda amount, note="": None
