"""A stage: one step of a cell, as a pure function of its component and its inputs, done once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from lmlab.arrays.stored import Stored
from lmlab.base import digests
from lmlab.base.context import Context
from lmlab.components.component import Component
from lmlab.workspace.keys import Keys
from lmlab.workspace.store import Entry, Store

T = TypeVar("T", bound=Stored)


@dataclass(frozen=True)
class Step(Generic[T]):
    """What a stage does, and all that its result depends on."""

    name: str
    component: Component
    """Whose options, code and files decide the result."""
    inputs: Sequence["Stage[Any]"]
    compute: Callable[[Context], T]
    load: Callable[[Path], T]
    context: Context
    settings: Any = None
    """JSON for whatever else decides it."""
    files: Sequence[Path] | None = None
    """The component's files that matter here, if not all of them."""


class Stage(Generic[T]):
    """A result in memory. Its subclasses keep theirs in the workspace."""

    def __init__(self, name: str, compute: Callable[[], T]) -> None:
        self.name, self._compute = name, compute
        self.built = False
        """Whether this run did the work."""

    @cached_property
    def value(self) -> T:
        self.built = True
        return self._compute()

    def fresh(self) -> T:
        """The result for one user alone, if it can be had: its mapped pages then leave memory when
        that user is done, and what a plugin changes in place reaches no other cell."""
        return self.value

    def stored(self) -> Entry | None:
        """The entry if there seems to be one. It builds nothing and reads only manifests."""
        return None

    def entry(self) -> Entry:
        """The entry, checked, and built along with its inputs if need be."""
        raise NotImplementedError("a stage in memory has no entry")

    def part(self, field: str, load: Callable[[Path], Any]) -> "Stage[Any]":
        """One field of the result, as a stage whose users don't depend on the other fields."""
        return Stage(self.name, lambda: getattr(self.value, field))


class _OnDisk(Stage[T]):
    def __init__(self, name: str, load: Callable[[Path], T]) -> None:
        super().__init__(name, self.fresh)
        self._load = load

    @cached_property
    def value(self) -> T:
        """Always loaded from the store, so a first run and a later one can't differ."""
        return self.fresh()

    def fresh(self) -> T:
        return self._load(self.entry().folder)

    def part(self, field: str, load: Callable[[Path], Any]) -> "Stage[Any]":
        return _Part(self, field, load)


class _Part(_OnDisk[T]):
    def __init__(self, whole: Stage[Any], field: str, load: Callable[[Path], T]) -> None:
        super().__init__(whole.name, load)
        self._whole, self._field = whole, field

    def stored(self) -> Entry | None:
        entry = self._whole.stored()
        return entry and entry.part(self._field)

    def entry(self) -> Entry:
        return self._whole.entry().part(self._field)


class StoredStage(_OnDisk[T]):
    def __init__(self, step: Step[T], store: Store, keys: Keys) -> None:
        super().__init__(step.name, step.load)
        self._step, self._store, self._keys = step, store, keys
        self._entry: Entry | None = None
        self._failure: Exception | None = None

    def stored(self) -> Entry | None:
        if self._entry:
            return self._entry
        upstream = [stage.stored() for stage in self._step.inputs]
        return self._store.peek(self.name, self._key(upstream)) if all(upstream) else None

    def entry(self) -> Entry:
        if self._failure:
            raise self._failure
        if not self._entry:
            entry = self.stored()
            if not (entry and entry.is_whole()):
                key = self._key([stage.entry() for stage in self._step.inputs])
                try:
                    entry = self._store.build(self.name, key, self._write)
                except Exception as error:
                    self._failure = error
                    raise
            self._entry = entry
        return self._entry

    @cached_property
    def _identity(self) -> Any:
        return [
            self.name,
            self._keys.of(self._step.component, self._step.files),
            self._step.settings,
        ]

    def _key(self, upstream: Sequence[Entry | None]) -> str:
        return digests.of_value([self._identity, [entry.digest for entry in upstream if entry]])

    def _write(self, folder: Path, scratch: Path, checkpoints: Path) -> None:
        step, self.built = self._step, True
        result = step.compute(replace(step.context, folder=scratch, checkpoints=checkpoints))
        self._keys.check_unchanged(step.component, step.files)
        result.save(folder)


@dataclass(frozen=True)
class Workspace:
    """Where a run keeps its stages."""

    store: Store
    keys: Keys


def stage_of(step: Step[T], workspace: Workspace | None) -> Stage[T]:
    """Without a workspace, the result is computed in memory and never saved."""
    if workspace:
        return StoredStage(step, workspace.store, workspace.keys)
    return Stage(step.name, lambda: step.compute(step.context.inner(0)))


def randomness(component: Component, context: Context) -> list[Any] | None:
    """The settings that a fit depends on, unless its component is deterministic."""
    return None if component.deterministic else [context.seed, context.threads, context.device]
