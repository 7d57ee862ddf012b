"""Every call into the `tokenizers` library. Other modules see only a tokenizer's definition:
the content of a `tokenizer.json`."""

import json
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, repeat
from typing import Any

import numpy as np

from lmlab import Array, Context, InputError, Lexicon, Strings, Text, ragged

Definition = dict[str, Any]

NEVER_IN_TEXT = "\r"
"""Cleaning turns it into a line feed."""
_BLANK = " \t\n\v\f\r"
_REPEATS = _CHUNKS_A_LINE = 256


@cache
def byte_symbols() -> list[str]:
    """The printable character that stands for each byte in a byte-level vocabulary."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = iter(range(256, 512))
    return [chr(byte if byte in printable else next(others)) for byte in range(256)]


def parse(text: str, source: str) -> Definition:
    """The definition in today's form, whichever version of the library wrote it."""
    from tokenizers import Tokenizer

    try:
        return json.loads(Tokenizer.from_str(text).to_str())
    except BaseException as error:  # the library raises plain Exception, and panics
        if isinstance(error, KeyboardInterrupt):
            raise
        raise InputError(f"{source} is not a tokenizer.json: {error}") from None


def train(
    definition: Definition,
    text: Text,
    context: Context,
    size: int,
    alphabet: Sequence[str],
    within_words: bool = True,
    symbols: Mapping[int, str] | None = None,
) -> Definition:
    """Train a BPE or Unigram definition's model to about `size` pieces. `symbols` is a table for
    `str.translate`, which rewrites each pre-token before the trainer sees it."""
    from tokenizers import Tokenizer, pre_tokenizers, trainers

    tokenizer = Tokenizer.from_str(json.dumps(definition))
    kind = definition["model"]["type"]
    make = trainers.BpeTrainer if kind == "BPE" else trainers.UnigramTrainer
    trainer = make(vocab_size=size, initial_alphabet=list(alphabet), show_progress=False)
    with context.progress(f"training {kind}", None), _threads(context.threads):
        lines = iter(text)
        if within_words:
            lines = _repeated_pre_tokens(tokenizer.pre_tokenizer, text.chunk_counts(), symbols)
            tokenizer.normalizer = None
            tokenizer.pre_tokenizer = pre_tokenizers.CharDelimiterSplit(NEVER_IN_TEXT)
        _interruptibly(lambda: tokenizer.train_from_iterator(lines, trainer))
    return {**definition, "model": json.loads(tokenizer.to_str())["model"]}


def as_lines(chunks: Strings) -> Strings:
    """The same bytes in longer lines, on which the library is several times faster. Only a word
    with a space before it goes on a line: any other chunk might merge with the one before."""
    padded, starts = np.append(chunks.data, np.full(2, 32, np.uint8)), chunks.offsets[:-1]
    is_blank = np.isin(padded[starts + 1], list(_BLANK.encode())) | (chunks.lengths < 2)
    begins_line = (padded[starts] != 32) | is_blank
    begins_line[::_CHUNKS_A_LINE] = True
    return Strings(chunks.data, np.append(starts[begins_line], len(chunks.data)))


def _repeated_pre_tokens(
    pre_tokenizer: Any, chunks: Lexicon, symbols: Mapping[int, str] | None
) -> Iterator[str]:
    """Trainers take no counts, but repeating a pre-token costs less than finding it again."""
    counts, rare = iter(chunks.counts.tolist()), []
    for line in as_lines(chunks.types):
        text = line.decode()
        for pre_token, (start, _) in pre_tokenizer.pre_tokenize_str(text):
            if start == 0 or (text[start] == " " and text[start : start + 2].strip(_BLANK)):
                count = next(counts)  # a chunk begins here
            ended = (pre_token.translate(symbols) if symbols else pre_token) + NEVER_IN_TEXT
            if count >= _REPEATS:
                yield from repeat(ended * _REPEATS, count // _REPEATS)
            rare.append(ended * (count % _REPEATS))
        if len(rare) >= _CHUNKS_A_LINE:
            yield "".join(rare)
            rare.clear()
    yield "".join(rare)


class Encoder:
    """Lines to the library's ids, with no special token added or matched."""

    def __init__(self, definition: Definition) -> None:
        from tokenizers import Tokenizer

        plain = {**definition, "padding": None, "truncation": None, "post_processor": None}
        self._tokenizer = Tokenizer.from_str(json.dumps(plain))
        self._tokenizer.encode_special_tokens = True

    def ids(self, lines: Strings) -> tuple[Array, Array]:
        """The ids, and their offsets by line."""
        return self._column(self._tokenizer.encode_batch_fast, lines, "ids")

    def chunks(self, lines: Strings) -> Array:
        """For each token, the number within its line of the pre-token that it is part of."""
        return self._column(self._tokenizer.encode_batch, lines, "word_ids")[0]

    def spans(self, lines: Strings) -> Array:
        """(tokens, 2): the byte range of each token in its line."""
        found = [e.offsets for e in self._tokenizer.encode_batch(lines.texts(), False, False)]
        characters = np.array(list(chain.from_iterable(found)), np.int64).reshape(-1, 2)
        firsts = np.append(np.flatnonzero(lines.character_starts()), len(lines.data))
        origins = np.repeat(lines.offsets[:-1], list(map(len, found)))[:, None]
        return firsts[np.searchsorted(firsts, origins) + characters] - origins

    def _column(self, encode: Callable[..., Any], lines: Strings, name: str) -> tuple[Array, Array]:
        values = [np.empty(0, np.int32)]
        lengths: list[int] = []
        for start, stop in ragged.row_ranges(lines.offsets, 1 << 20):
            rows = [
                getattr(e, name) for e in encode(lines.slice(start, stop).texts(), False, False)
            ]
            values.append(np.fromiter(chain.from_iterable(rows), np.int32))
            lengths += map(len, rows)
        return np.concatenate(values), ragged.offsets_of(lengths)


@contextmanager
def _threads(threads: int) -> Iterator[None]:
    """The library's pool has a fixed size, so it is either used or not."""
    name = "TOKENIZERS_PARALLELISM"
    ours = threads == 1 and name not in os.environ
    if ours:
        os.environ[name] = "false"
    try:
        yield
    finally:
        if ours:
            del os.environ[name]


def _interruptibly(work: Callable[[], None]) -> None:
    """Ctrl-C can't stop the library, but it can stop the wait for it."""
    errors: list[BaseException] = []

    def guarded() -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    thread.join()
    if errors:
        raise RuntimeError(f"tokenizers failed: {errors[0]}") from errors[0]
