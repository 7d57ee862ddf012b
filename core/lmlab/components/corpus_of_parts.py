"""The interface of a corpus that is made of others, such as one for each language."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from lmlab.base.context import Context
from lmlab.base.errors import InputError, suggest
from lmlab.components import mixing, part_splits
from lmlab.components.component import methods
from lmlab.components.corpus import Corpus
from lmlab.components.splits import NAMES, Splits
from lmlab.data.documents import Documents
from lmlab.data.streams import stream


class CorpusOfParts(Corpus):
    """Write `parts`. The core splits and samples them, labels each line with its part's name, and
    gives scores for each part as well as for the whole."""

    alpha: float = Field(
        1.0,
        ge=0,
        le=1,
        description="A part's share of train follows its number of lines to this power: 1 takes "
        "every line, and 0 as many from each part as the smallest has.",
    )
    seed: int = Field(0, ge=0, description="Decides which lines alpha leaves out.")
    aligned: bool | None = Field(
        None,
        description="Whether the parts are translations, line by line. By default they are if "
        "they have equally many lines.",
    )
    only: tuple[str, ...] = Field((), description="Use these parts, split as they are among all.")

    @abstractmethod
    def parts(self) -> Mapping[str, Corpus]:
        """By name. They are cleaned as this corpus says, and their own labels are not read."""

    def read(self, cut: bool, context: Context) -> Splits:
        """With `cut`, parts that have only train are split 90/5/5."""
        cleaning = methods(self).cleaning.model_dump()
        parts = {n: part.model_copy(update=cleaning) for n, part in methods(self).parts().items()}
        found = part_splits.read(parts, list(self._used()), self.aligned, cut, context)
        return mixing.mix(found, self.alpha, self.seed, self.limit, context)

    def splits(self) -> Mapping[str, Any]:
        context = Context()
        found = methods(self).read(True, context)

        def rows(name: str, keeps_the_files: Context) -> Iterator[dict[str, Any]]:
            for batch in found[name].batches():
                for text, part in zip(batch, batch.labels.texts(), strict=True):  # type: ignore[union-attr]
                    yield {"text": text, "label": part}

        return {n: stream(partial(rows, n, context)) for n in NAMES if getattr(found, n)}

    def check(self) -> None:
        names = methods(self).parts()
        if unknown := [name for name in self.only if name not in names]:
            raise InputError(f"there is no part '{unknown[0]}'; {suggest(unknown[0], names)}")
        super().check()

    def files(self) -> list[Path]:
        """Also those that `only` leaves out, since all parts decide where aligned ones split."""
        return [path for part in methods(self).parts().values() for path in methods(part).files()]

    def files_by_split(self) -> Mapping[str, Sequence[Path]]:
        found: dict[str, list[Path]] = {}
        for part in self._used().values():
            for split, paths in methods(part).files_by_split().items():
                found.setdefault(split, []).extend(paths)
        return found

    def files_left_out(self) -> Sequence[Path]:
        return [path for part in self._used().values() for path in methods(part).files_left_out()]

    def default_documents(self) -> Documents:
        units = {methods(part).default_documents() for part in self._used().values()}
        return units.pop() if len(units) == 1 else "rows"

    def repeats(self) -> bool:
        return all(methods(part).repeats() for part in methods(self).parts().values())

    def _used(self) -> dict[str, Corpus]:
        parts = methods(self).parts().items()
        return {name: part for name, part in parts if name in self.only or not self.only}
