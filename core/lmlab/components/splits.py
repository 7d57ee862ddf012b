"""From a corpus's streams to stored, cleaned splits."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from lmlab.arrays.interning import Interner, hash_strings
from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.components import few_documents
from lmlab.components.component import methods
from lmlab.components.corpus import Corpus
from lmlab.components.rows import Batch, Rows, batches, take
from lmlab.data.text import Text, TextWriter

NAMES = ("train", "valid", "test")


@dataclass(frozen=True, eq=False)
class Splits(Stored):
    train: Text | None = None
    valid: Text | None = None
    test: Text | None = None
    copies_left_out: dict[str, int] = field(default_factory=dict)
    """For each held-out split that lmlab cut, the repeats of its lines that were dropped."""
    parts: dict[str, int] = field(default_factory=dict)
    """Of a `CorpusOfParts`: by each part's name, which labels its lines, how many are in train."""
    alignments: dict[str, str] = field(default_factory=dict)
    """For each split whose parts all hold the same sentences, a digest that stands for those."""

    def __getitem__(self, name: str) -> Text:
        text: Text | None = getattr(self, name)
        if text is None:
            raise InputError(f"the corpus has no {name} split; add a {name} file to its folder")
        if not len(text) and self.copies_left_out:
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


def open_streams(corpus: Corpus) -> Mapping[str, Rows]:
    streams = methods(corpus).splits()
    if not streams or not streams.keys() <= set(NAMES):
        raise InputError(f"a corpus's splits are among {', '.join(NAMES)}, not {list(streams)}")
    return streams


def read(corpus: Corpus, name: str, rows: Rows, cut: bool, context: Context) -> Splits:
    """One stream as the split `name`, or with `cut` as all three: 90%, 5% and 5%."""
    limit = corpus.limit if name == "train" else None
    writer = _SplitWriter(NAMES if cut else (name,), limit, context)
    with context.progress("reading the corpus", None) as advance:
        for batch in batches(corpus, rows, context.threads):
            writer.add(batch)
            advance(1, f"{len(writer):,} lines")
            if writer.is_full and (corpus.endless or not cut):
                break
    return writer.finish()


def hold_out(train: Text, context: Context) -> Splits:
    """Train, with 5% of it moved to a new valid."""
    read = ((text.lines, text.labels) for text in train.batches())
    return deal(read, ("train", "valid", "train"), context)


def deal(read: Iterable[Batch], names: tuple[str, ...], context: Context) -> Splits:
    """90%, 5% and 5% of clean documents, to the splits of these three names."""
    writer = _SplitWriter(names, None, context)
    for batch in read:
        writer.add(batch)
    return writer.finish()


def split_numbers(keys: Strings) -> Array:
    """By the hash of each key: 0 for 90% of them, 1 for 5% and 2 for 5%."""
    return np.maximum((hash_strings(keys) % 20).astype(np.int64) - 17, 0)


class _SplitWriter:
    """Writes rows to one split, or deals them to three by the hash of each line.

    All copies of a line go the same way, so none is both trained on and scored. A held-out split
    keeps only the first, or one frequent line could make up half of it. Where documents are few,
    chance would leave a split without any, so `few_documents` decides.
    """

    def __init__(self, names: tuple[str, ...], limit: int | None, context: Context) -> None:
        self._names, self._limit = names, limit
        self._texts = {name: TextWriter(context.scratch) for name in dict.fromkeys(names)}
        self._copies = {name: 0 for name in names[1:] if name != "train"}
        self._held_out = Interner()
        self._first: list[Batch] | None = [] if len(names) > 1 else None
        """The batches so far, for as long as they hold only a few rows."""

    def __len__(self) -> int:
        return sum(map(len, self._texts.values()))

    @property
    def is_full(self) -> bool:
        return self._limit is not None and len(self._texts["train"]) == self._limit

    def add(self, batch: Batch) -> None:
        if self._first is None:
            for name, part in self._deal(batch):
                self._write(name, part)
            return
        self._first.append(batch)
        if sum(len(lines) for lines, _ in self._first) >= few_documents.FEW:
            self._deal_first()

    def finish(self) -> Splits:
        if self._first and all(labels is None for _, labels in self._first):
            documents = Strings.concatenate([lines for lines, _ in self._first])
            if few_documents.are_documents(documents):
                self._first = None
                parts = few_documents.contiguous_parts(documents, len(self._copies))
                for name, part in zip(self._texts, parts, strict=True):
                    self._write(name, (part, None))
        self._deal_first()
        texts = {name: writer.finish() for name, writer in self._texts.items()}
        for name in self._copies:
            train = texts["train"]
            if not len(texts[name]) and few_documents.are_documents(train.lines):
                spare = few_documents.spare(train.lines)
                texts["train"], texts[name] = train.take(~spare), train.take(spare)
        return Splits(texts.get("train"), texts.get("valid"), texts.get("test"), self._copies)

    def _deal_first(self) -> None:
        first, self._first = self._first or [], None
        for batch in first:
            self.add(batch)

    def _write(self, name: str, part: Batch) -> None:
        if name in self._copies:
            part = self._without_copies(name, part)
        elif self._limit and (room := self._limit - len(self._texts[name])) < len(part[0]):
            part = take(part, np.arange(room))
        self._texts[name].add(*part)

    def _deal(self, batch: Batch) -> Iterator[tuple[str, Batch]]:
        if len(self._names) == 1:
            yield self._names[0], batch
            return
        share = split_numbers(batch[0])
        for name in self._texts:
            yield name, take(batch, (np.array(self._names) == name)[share])

    def _without_copies(self, name: str, batch: Batch) -> Batch:
        """The same text under another label is no copy."""
        hashes = np.column_stack([hash_strings(column) for column in batch if column is not None])
        keys = Strings(
            hashes.view(np.uint8).ravel(), np.arange(len(hashes) + 1) * 8 * hashes.shape[1]
        )
        known = len(self._held_out)
        ids, firsts = np.unique(self._held_out.add(keys), return_index=True)
        new = firsts[ids >= known]
        self._copies[name] += len(hashes) - len(new)
        return take(batch, new)
