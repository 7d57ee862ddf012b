"""The stages that read a corpus. Each split is one of its own, so editing test retrains nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from lmlab.arrays.stored import Stored
from lmlab.base import digests
from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.components import splits
from lmlab.components.component import methods
from lmlab.components.corpus import Corpus
from lmlab.components.corpus_of_parts import CorpusOfParts
from lmlab.components.splits import NAMES, Splits
from lmlab.data.line_set import LineSet
from lmlab.data.text import Text
from lmlab.workspace.stage import Stage, Step, Workspace, stage_of


@dataclass(frozen=True)
class _StreamNames(Stored):
    names: list[str]


@dataclass(frozen=True, eq=False)
class Texts:
    corpus: Corpus
    holders: Mapping[str, Stage[Splits]]
    """By split, the stage that writes it. One stage writes all that it cuts from a stream."""
    context: Context
    workspace: Workspace | None = None

    @classmethod
    def read(
        cls, corpus: Corpus, cut: bool, context: Context, workspace: Workspace | None = None
    ) -> "Texts":
        """With `cut`, a corpus that has only train is split 90/5/5."""
        streams = cache(lambda: splits.open_streams(corpus))
        once = workspace.keys.unique if workspace and not methods(corpus).repeats() else None

        def stage(compute: Any, load: Any, settings: Any, files: Any = None) -> Stage[Any]:
            step = Step("text", corpus, [], compute, load, context, [settings, once], files)
            return stage_of(step, workspace)

        def reader(name: str, cut: bool) -> Stage[Splits]:
            def read(local: Context) -> Splits:
                return splits.read(corpus, name, streams()[name], cut, local)

            return stage(read, Splits.load, [name, cut], _files_behind(corpus, name))

        if isinstance(corpus, CorpusOfParts):
            whole = stage(partial(methods(corpus).read, cut), Splits.load, cut)
            held = {name: whole for name in NAMES if getattr(whole.value, name) is not None}
            return cls(corpus, held, context, workspace)
        # Even the names are stored, since opening the streams imports `datasets`.
        names = stage(
            lambda _: _StreamNames(list(streams())), _StreamNames.load, "names"
        ).value.names
        if cut and names == ["train"]:
            return cls(corpus, dict.fromkeys(NAMES, reader("train", True)), context, workspace)
        return cls(corpus, {name: reader(name, False) for name in names}, context, workspace)

    @classmethod
    def given(cls, corpus: Corpus, given: Splits, context: Context) -> "Texts":
        """Splits that are in memory already."""
        names = [name for name in NAMES if getattr(given, name) is not None]
        return cls(corpus, dict.fromkeys(names, Stage("text", lambda: given)), context)

    @cached_property
    def splits(self) -> Splits:
        holders = {name: stage.value for name, stage in self.holders.items()}
        texts: Any = {name: getattr(holder, name) for name, holder in holders.items()}
        if not any(texts.values()):
            raise InputError("the corpus has no text")
        copies = {n: h.copies_left_out[n] for n, h in holders.items() if n in h.copies_left_out}
        mixed = max(holders.values(), key=lambda holder: len(holder.parts))
        aligned = {n: h.alignments[n] for n, h in holders.items() if n in h.alignments}
        return Splits(**texts, copies_left_out=copies, parts=mixed.parts, alignments=aligned)

    def split(self, name: str) -> Stage[Text]:
        self.splits[name]  # raises if it is missing or empty
        return self._parts[name]

    @cached_property
    def with_valid(self) -> "Texts":
        """These splits, with 5% of train held out if they have no valid."""
        if "valid" in self.holders:
            return self
        held = self._from_train("held out", splits.hold_out, Splits.load)
        holders = {**self.holders, "train": held, "valid": held}
        return Texts(self.corpus, holders, self.context, self.workspace)

    @cached_property
    def training_lines(self) -> Stage[LineSet]:
        return self._from_train("lines", lambda train, _: LineSet.of(train.lines), LineSet.load)

    def digest(self, split: str) -> str:
        """Of the cleaned text of train and of one more split. Rows are ranked together by it."""
        names = [name for name in dict.fromkeys(["train", split]) if name in self.holders]
        return digests.of_value([self._digests(name) for name in names])

    def digest_of(self, split: str) -> str | None:
        """Of one split alone; `all` is the whole of a text that was not cut."""
        name = "train" if split == "all" else split
        return self._digests(name) if name in self.holders else None

    @cached_property
    def _digests(self) -> Any:
        return cache(lambda name: getattr(self.holders[name].fresh(), name).digest())

    @cached_property
    def _parts(self) -> dict[str, Stage[Text]]:
        return {name: stage.part(name, Text.load) for name, stage in self.holders.items()}

    def _from_train(self, what: str, make: Any, load: Any) -> Stage[Any]:
        train = self.split("train")

        def compute(context: Context) -> Any:
            return make(train.fresh(), context)

        step = Step("text", self.corpus, [train], compute, load, self.context, what, files=[])
        return stage_of(step, self.workspace)


def _files_behind(corpus: Corpus, name: str) -> list[Path]:
    """The corpus's files, without those that only its other splits come from."""
    by_split = methods(corpus).files_by_split()
    others = {path for paths in by_split.values() for path in paths} - set(by_split.get(name, ()))
    return [path for path in methods(corpus).files() if path not in others]
