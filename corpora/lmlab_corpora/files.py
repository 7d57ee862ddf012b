"""Local text files and tables.

They are read with Python's own `open`, `csv` and `json`, and streamed through a generator:
`datasets`' loaders open a connection, take names as globs and rewrite cells such as `007`.
"""

import glob
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

import lmlab
from lmlab import Corpus, InputError
from lmlab.data import (
    STDIN,
    TABLE_SUFFIXES,
    Column,
    Encoding,
    format_suffix,
    read_blocks,
    read_table,
)

_SPLITS = {
    "train": "train",
    "valid": "valid",
    "validation": "valid",
    "val": "valid",
    "dev": "valid",
    "test": "test",
}


class Files(Corpus):
    """A file, a glob, `-` for stdin, or a folder with train, valid and test files.

    Text files hold one sentence or document a line. CSV, TSV, JSONL and Parquet files are read
    as tables. Any of them may be compressed with gzip, bzip2 or xz.
    """

    path: Path = Field(description="A file, a glob, a folder, or - for stdin.")
    encoding: Encoding = "utf-8"
    text: str | None = Field(None, description="A table's text column: a name, or a number from 1.")
    label: str | None = Field(None, description="A table's label column, likewise.")

    def splits(self) -> Mapping[str, Any]:
        return {
            split: lmlab.stream(partial(self._rows, paths))
            for split, paths in self._sources().items()
        }

    def files(self) -> list[Path]:
        return [path for path in self._paths() if _is_regular(path)]

    def files_by_split(self) -> Mapping[str, Sequence[Path]]:
        return self._sources()

    def repeats(self) -> bool:
        return all(map(_is_regular, self._paths()))

    def _rows(self, paths: list[Path]) -> Iterator[dict[str, Any]]:
        columns = [
            Column(("text", "sentence"), given=self.text),
            Column(("label", "labels"), required=False, given=self.label),
        ]
        for path in paths:
            if self.text or self.label or format_suffix(path) in TABLE_SUFFIXES:
                labelled = False
                for _, (text, label) in read_table(path, columns, self.encoding):
                    labelled |= label is not None
                    yield {"text": text, "label": label} if labelled else {"text": text}
            else:
                yield from ({"text": block} for block in read_blocks(path, self.encoding))

    def _paths(self) -> list[Path]:
        return [path for paths in self._sources().values() for path in paths]

    def _sources(self) -> dict[str, list[Path]]:
        if self.path != STDIN and self.path.is_dir():
            return _in_folder(self.path)
        if self.path == STDIN or self.path.exists():  # a name such as d[1].txt is no glob
            return {"train": [self.path]}
        matches = map(Path, sorted(glob.glob(str(self.path), recursive=True)))  # noqa: PTH207
        if found := [path for path in matches if path.is_file()]:
            return {"train": found}
        raise InputError(f"no such file or folder: {self.path}")


def _is_regular(path: Path) -> bool:
    """Whether it can be read twice, unlike stdin or a pipe."""
    return path != STDIN and path.is_file()


def _in_folder(folder: Path) -> dict[str, list[Path]]:
    """Files named like `train.txt`, `ptb.train.txt.gz` or `train-00001.parquet`, by split."""
    found: dict[str, list[Path]] = {}
    for path in _visible(folder):
        named = {_SPLITS.get(word) for word in re.split("[^a-z]+", path.name.lower())}
        if len(splits := [split for split in named if split]) == 1:
            found.setdefault(splits[0], []).append(path)
    if not found:
        raise InputError(
            f"{folder} has no train, valid or test file; to read all of its files as one text, "
            f"give a glob such as '{folder / '*.txt'}'"
        )
    for split, paths in found.items():
        shards = {re.sub(r"\d+", "0", path.name): path.name for path in paths}
        if len(shards) > 1:
            first, second, *_ = shards.values()
            raise InputError(f"{folder} has both {first} and {second} for {split}; move one away")
    return {
        split: [file for path in found[split] for file in _files_below(path)]
        for split in ("train", "valid", "test")
        if split in found
    }


def _visible(folder: Path) -> list[Path]:
    return [p for p in sorted(folder.iterdir()) if not re.search(r"^[.~]|~$|\.bak$", p.name)]


def _files_below(path: Path) -> list[Path]:
    return [f for inner in _visible(path) for f in _files_below(inner)] if path.is_dir() else [path]
