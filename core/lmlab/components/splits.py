"""From a corpus's streams to stored, cleaned splits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lmlab.arrays.interning import hash_strings
from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.components.corpus import Corpus
from lmlab.data.cleaning import Cleaning
from lmlab.data.text import Text, TextWriter

NAMES = ("train", "valid", "test")
Lone = Literal["split", "whole"]
"""What becomes of a corpus that has only `train`: 90/5/5, or all of it stays `train`."""

Batch = tuple[Strings, Strings | None]  # lines and labels
_BLOCK = 1 << 20


@dataclass(frozen=True, eq=False)
class Splits(Stored):
    train: Text | None
    valid: Text | None
    test: Text | None
    by_hash: bool
    """Whether lmlab cut the splits out of one stream."""
    in_train: dict[str, int]
    """For valid and test, how many of its lines also occur in train."""

    def __getitem__(self, name: str) -> Text:
        text: Text | None = getattr(self, name)
        if text is None:
            raise InputError(f"the corpus has no {name} split; add a {name} file to its folder")
        if not len(text) and self.by_hash:
            remedy = "give more lines, or a folder with train, valid and test files"
            raise InputError(
                f"the corpus is too small for its {name} split to get a line; {remedy}"
            )
        if not len(text):
            raise InputError(f"the corpus's {name} split has no text; add lines to it")
        return text

    @property
    def labelled(self) -> bool:
        return any(text.labels is not None for text in (self.train, self.valid, self.test) if text)

    @property
    def default(self) -> str:
        """The split to evaluate on."""
        return "test" if self.valid is None and self.test is not None else "valid"


def read(corpus: Corpus, lone: Lone, context: Context) -> Splits:
    streams = corpus.splits()
    if not streams or not streams.keys() <= set(NAMES):
        raise InputError(f"a corpus's splits are among {', '.join(NAMES)}, not {list(streams)}")
    by_hash = list(streams) == ["train"] and lone == "split"
    writers = {name: TextWriter(context.scratch) for name in (NAMES if by_hash else streams)}

    def write(name: str, batch: Batch) -> None:
        room = corpus.limit - len(writers[name]) if corpus.limit and name == "train" else None
        if room is not None and room < len(batch[0]):
            batch = _rows(batch, np.arange(room))
        writers[name].add(*batch)

    with context.progress("reading the corpus", None) as advance:
        for name, rows in streams.items():
            for batch in _read_ahead(_batches(rows, corpus.cleaning), context.threads):
                for target, part in _route(batch, NAMES) if by_hash else [(name, batch)]:
                    write(target, part)
                advance(1, f"{sum(map(len, writers.values())):,} lines")
                full = name == "train" and len(writers[name]) == corpus.limit
                if full and (corpus.endless or not by_hash):
                    break
    if not any(map(len, writers.values())):
        raise InputError("the corpus has no text")
    return _finish({name: writer.finish() for name, writer in writers.items()}, by_hash)


def hold_out(splits: Splits, context: Context) -> Splits:
    """The same splits, with 5% of train moved to a new valid."""
    writers = {name: TextWriter(context.scratch) for name in ("train", "valid")}
    for text in splits["train"].batches():
        for name, part in _route((text.lines, text.labels), ("train", "valid", "train")):
            writers[name].add(*part)
    texts = {name: writer.finish() for name, writer in writers.items()}
    return _finish({**texts, "test": splits.test}, by_hash=True)


def _finish(texts: dict[str, Any], by_hash: bool) -> Splits:
    in_train = {}
    if train := texts.get("train"):
        known = np.sort(hash_strings(train.lines))
        for name in filter(texts.get, NAMES[1:]):
            hashes = hash_strings(texts[name].lines)
            nearest = known[np.searchsorted(known, hashes) % len(known)]
            in_train[name] = int(np.count_nonzero(nearest == hashes))
    return Splits(texts.get("train"), texts.get("valid"), texts.get("test"), by_hash, in_train)


def _route(batch: Batch, names: tuple[str, str, str]) -> Iterator[tuple[str, Batch]]:
    """90%, 5% and 5% by the hash of each line, so that duplicates never straddle splits."""
    share = np.maximum((hash_strings(batch[0]) % 20).astype(np.int64) - 17, 0)
    for name in dict.fromkeys(names):
        yield name, _rows(batch, (np.array(names) == name)[share])


def _rows(batch: Batch, rows: Array) -> Batch:
    lines, labels = batch
    return lines.take(rows), None if labels is None else labels.take(rows)


def _read_ahead(batches: Iterator[Batch], threads: int) -> Iterator[Batch]:
    """Decompress and clean the next batches while the last one is split into words."""
    if threads == 1:
        yield from batches
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(1)
    try:
        batch = next(batches, None)
        while batch is not None:
            coming = pool.submit(next, batches, None)
            yield batch
            batch = coming.result()
    finally:
        pool.shutdown(wait=False)


def _batches(rows: Iterable[dict[str, Any]], cleaning: Cleaning) -> Iterator[Batch]:
    texts: list[str] = []
    labels: list[str] = []
    size = 0

    def cleaned() -> Batch:
        if not labels:
            lines = cleaning.clean_block("\n".join(texts))
            return Strings(lines.data, np.append(0, lines.offsets[1:][lines.lengths > 0])), None
        if len(labels) != len(texts):
            raise InputError("either all rows of a split have a label or none")
        # A labelled row stays even if its text is empty: it must still get a prediction.
        batch = cleaning.clean_each(texts), Cleaning().clean_each(labels)
        return _rows(batch, batch[0].lengths + batch[1].lengths > 0)

    for row in rows:
        text = row.get("text", 0)
        if not isinstance(text, str | None):
            raise InputError(f"each row of a corpus needs a string 'text'; one has {list(row)}")
        texts.append(text or "")
        if "label" in row:
            labels.append("" if row["label"] is None else str(row["label"]))
        size += len(texts[-1]) + 1
        if size >= _BLOCK:
            yield cleaned()
            texts, labels, size = [], [], 0
    if texts:
        yield cleaned()
