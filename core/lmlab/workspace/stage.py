"""One step of a cell, as a pure function of its recipe and its inputs, done at most once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from lmlab.base import digests
from lmlab.base.context import Context
from lmlab.workspace.store import Entry, Store

T = TypeVar("T")


@dataclass(eq=False)
class Stage(Generic[T]):
    store: Store
    context: Context
    name: str
    recipe: Any
    """JSON that covers everything but the inputs on which the result depends."""
    inputs: Sequence["Stage[Any]"]
    build: Callable[[Path, Context], None]
    """Writes the result into a folder."""
    load: Callable[[Path], T]
    built: bool = field(default=False, init=False)
    _entry: Entry | None = field(default=None, init=False)
    _failure: Exception | None = field(default=None, init=False)

    def stored(self) -> Entry | None:
        """The entry if there seems to be one. It builds nothing and reads only manifests."""
        if self._entry:
            return self._entry
        upstream = [stage.stored() for stage in self.inputs]
        return self.store.peek(self.name, self._key(upstream)) if all(upstream) else None

    def entry(self) -> Entry:
        """The entry, checked, and built along with its inputs if need be."""
        if self._failure:
            raise self._failure
        if not self._entry:
            entry = self.stored()
            if not (entry and entry.is_whole()):
                key = self._key([stage.entry() for stage in self.inputs])
                try:
                    entry = self.store.build(self.name, key, self._write)
                except Exception as error:
                    self._failure = error
                    raise
            self._entry = entry
        return self._entry

    @cached_property
    def value(self) -> T:
        """Always loaded from the store, so a first run and a later one can't differ."""
        return self.fresh()

    def fresh(self) -> T:
        """A copy for one plugin alone, so that what it changes in place reaches no other cell."""
        return self.load(self.entry().folder)

    def _key(self, upstream: Sequence[Entry | None]) -> str:
        return digests.of_value([self.name, self.recipe, [e.digest for e in upstream if e]])

    def _write(self, folder: Path, scratch: Path, checkpoints: Path) -> None:
        self.built = True
        self.build(folder, replace(self.context, folder=scratch, checkpoints=checkpoints))
