"""Hugging Face data sets, streamed from the Hub or from a local data set folder."""

import heapq
import random
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

import lmlab
from lmlab import Corpus, InputError
from lmlab.data import Documents, datasets_library
from lmlab_corpora.labels import Row, without_hidden_labels
from lmlab_corpora.split_names import WORDS, split_in


class Hub(Corpus):
    """A Hugging Face data set. It is streamed again in each run, since it may have changed;
    the later stages are reused if its text has not."""

    endless: ClassVar[bool] = True

    name: str = Field(description="Its name on the Hub, or a local data set folder.")
    config: str | None = Field(None, description="Which of its configurations.")
    revision: str | None = Field(None, description="A branch, tag or commit.")
    column: str = Field("text", description="The text column.")
    label: str | None = Field(None, description="The label column, if the labels are wanted.")
    train: str | None = Field(None, description="The data set's name for the split to train on.")
    valid: str | None = Field(None, description="Likewise for valid.")
    test: str | None = Field(None, description="Likewise for test.")
    held_out_limit: int | None = Field(
        None, ge=1, description="Use a fixed random sample of this many rows of valid and of test."
    )

    def splits(self) -> Mapping[str, Any]:
        name = str(Path(self.name).expanduser()) if self.name[:1] == "~" else self.name
        with datasets_library() as datasets:
            try:
                found = datasets.load_dataset(
                    name, self.config, revision=self.revision, streaming=True
                )
            except (OSError, ValueError, RuntimeError, datasets.exceptions.DatasetsError) as error:
                raise InputError(f"cannot open the data set {self.name}: {error}") from None
        return {
            split: lmlab.stream(partial(self._split_rows, found[name], split))
            for split, name in self._split_names(list(found)).items()
        }

    def default_documents(self) -> Documents:
        return "rows"

    def _split_names(self, names: list[str]) -> dict[str, str]:
        """The data set's own name for each of our splits."""
        options = {"train": self.train, "valid": self.valid, "test": self.test}
        given = [name for name in options.values() if name]
        has = f"{self.name} has the splits {', '.join(names)}"
        if not set(given) <= set(names) or len(set(given)) < len(given):
            raise InputError(f"{has}; train=, valid= and test= must each name another of them")
        chosen = {}
        for split, words in WORDS.items():
            usual = (word for word in words if word in names and word not in given)
            if name := options[split] or next(usual, None):
                chosen[split] = name
        unused = [name for name in names if name not in chosen.values()]
        missing = WORDS.keys() - chosen.keys() - ({"test"} if self.valid else set())
        # Held-out text must not be cut from train while the data set's own goes unused.
        only_train = list(chosen) == ["train"] and unused and not self.train
        if not chosen or only_train or missing.intersection(map(split_in, unused)):
            raise InputError(f"{has}; say which is which with train=, valid= and test=")
        return chosen

    def _split_rows(self, rows: Any, split: str) -> Iterator[Row]:
        found = without_hidden_labels(self._rows(rows))
        if split == "train" or self.held_out_limit is None:
            return found
        return _sample(found, self.held_out_limit)

    def _rows(self, rows: Any) -> Iterator[Row]:
        names = getattr((rows.features or {}).get(self.label), "names", None)
        for row in rows:
            for option, column in ("column", self.column), ("label", self.label):
                if column and column not in row:
                    missing = f"{self.name} has no column '{column}' among {list(row)}"
                    raise InputError(f"{missing}; name one of them with {option}=")
            if self.label is None:
                yield {"text": row[self.column]}
                continue
            label = row[self.label]
            if names and label is not None:  # a hidden label is -1
                label = names[label] if label >= 0 else None
            yield {"text": row[self.column], "label": label}


def _sample(rows: Iterable[Row], size: int) -> Iterator[Row]:
    """The same rows in every run, in their order. The first rows would not do: many data sets are
    sorted by label or by source."""
    draw = random.Random(0).random
    kept = heapq.nsmallest(size, enumerate(rows), key=lambda _: draw())
    return (row for _, row in sorted(kept))
