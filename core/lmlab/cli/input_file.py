"""The FILE of `score` and `embed`: plain text, or a table as in `stimuli.csv:text=sentence`."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from lmlab.base.errors import InputError
from lmlab.catalog import options, specs
from lmlab.data.columns import Column
from lmlab.data.files import Encoding
from lmlab.data.formats import TABLE_FORMATS, format_of
from lmlab.data.passages import WORD, PassageColumns
from lmlab.data.tables import Header, Table
from lmlab.data.text import Text
from lmlab.trained.model import TrainedModel
from lmlab.trained.reading import TEXT


class Batch(NamedTuple):
    text: Text
    others: list[list[str]]
    """The table's other columns, with a cell for each line of the text."""


class InputFile(PassageColumns, extra="forbid"):
    path: Path
    text: str | None = None
    format: Literal["text", "csv", "tsv", "jsonl", "parquet"] | None = None
    encoding: Encoding = "utf-8"
    header: Header = None

    @classmethod
    def parse(cls, spec: str, encoding: str) -> "InputFile":
        name, given = (spec, {}) if Path(spec).exists() else specs.split(spec)
        values = {option: specs.unquoted(text) for option, text in given.items()}
        return options.build(cls, name, {"encoding": encoding, **values, "path": Path(name)})

    @cached_property
    def table(self) -> Table | None:
        """None for plain text."""
        format = self.format or format_of(self.path)
        if format not in TABLE_FORMATS:
            if not self.model_fields_set & {"text", "header", *PassageColumns.model_fields}:
                return None
            if self.format:
                raise InputError(
                    "with format=text the file has no columns; leave their options out"
                )
        return Table(self.path, self.encoding, self.header, format, spaces=False)

    @cached_property
    def has_regions(self) -> bool:
        """Whether it has a word or region in each row, not a whole text."""
        table, given = self.table, self.model_fields_set & PassageColumns.model_fields.keys()
        if given and self.text:
            raise InputError(f"give either text= or {min(given)}=, not both")
        if given or self.text or not table or not table.head:
            return bool(given)
        choices = "give text=N if each row is a whole text, or word=N if it is a word or region"
        choices += ", where N is a column's heading or its number from 1"
        has_text = table.has([Column(TEXT)])
        if has_text and table.has(self.columns()):
            raise table.refusal("has both a column of texts and one of words", choices)
        if not has_text and not table.has([Column(WORD)]):
            raise table.refusal("has no column 'text' or 'word'", f"{choices}; or format=text")
        return not has_text

    def read(self, model: TrainedModel) -> tuple[list[str], Iterator[Batch]]:
        """The headings of the other columns, and the clean lines or documents in batches."""
        if not self.table:
            plain = model.reading.read_text(self.path, self.encoding, model.cleaning)
            return [], (Batch(Text.of(lines), []) for lines in plain)
        headings, batches = model.reading.read_table(self.table, self.text, model.cleaning)
        return headings, (Batch(Text.of(lines), others) for lines, others in batches)


def distinct(own: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """The user's headings, with `input_` before each that is taken already."""
    taken, renamed = set(own), []
    for number, heading in enumerate(theirs, 1):
        heading = heading or f"column_{number}"
        while heading in taken:
            heading = f"input_{heading}"
        taken.add(heading)
        renamed.append(heading)
    return renamed
