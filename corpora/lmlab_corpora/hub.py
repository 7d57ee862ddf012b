"""Hugging Face data sets, streamed from the Hub or from a local data set folder."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

import lmlab
from lmlab import Corpus, InputError
from lmlab.data import datasets_library

_SPLITS = {"train": ("train",), "valid": ("validation", "valid", "dev"), "test": ("test",)}


class Hub(Corpus):
    """A Hugging Face data set. It is streamed again in each run, since it may have changed;
    the later stages are reused if its text has not."""

    endless: ClassVar[bool] = True

    name: str = Field(description="Its name on the Hub, or a local data set folder.")
    config: str | None = Field(None, description="Which of its configurations.")
    revision: str | None = Field(None, description="A branch, tag or commit.")
    column: str = Field("text", description="The text column.")
    label: str | None = Field(None, description="The label column, if the labels are wanted.")
    held_out_limit: int | None = Field(
        None, ge=1, description="Use only this many rows of valid and of test."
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
        streams = {
            split: lmlab.stream(partial(self._rows, found[name], split))
            for split, names in _SPLITS.items()
            for name in reversed(names)
            if name in found
        }
        if not streams:
            raise InputError(f"{self.name} has no train, validation or test split: {list(found)}")
        return streams

    def _rows(self, rows: Any, split: str) -> Iterator[dict[str, Any]]:
        names = getattr((rows.features or {}).get(self.label), "names", None)
        for row in islice(rows, None if split == "train" else self.held_out_limit):
            for column in filter(None, (self.column, self.label)):
                if column not in row:
                    raise InputError(f"{self.name} has no column '{column}' among {list(row)}")
            if self.label is None:
                yield {"text": row[self.column]}
                continue
            label = row[self.label]
            if names and label is not None:  # a hidden label is -1
                label = names[label] if label >= 0 else None
            yield {"text": row[self.column], "label": label}
