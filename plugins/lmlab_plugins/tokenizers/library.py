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

_REPEATS = 256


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
        lines, counted = iter(text), within_words and text.single_spaced
        if counted:
            lines = _repeated_pre_tokens(tokenizer.pre_tokenizer, text.lexicon, symbols)
        elif symbols:
            lines = _rewritten_pre_tokens(tokenizer.pre_tokenizer, text, symbols)
        if counted or symbols:
            tokenizer.normalizer = None
            tokenizer.pre_tokenizer = pre_tokenizers.CharDelimiterSplit("\n")
        _interruptibly(lambda: tokenizer.train_from_iterator(lines, trainer))
    return {**definition, "model": json.loads(tokenizer.to_str())["model"]}


def _rewritten_pre_tokens(
    pre_tokenizer: Any, text: Text, symbols: Mapping[int, str]
) -> Iterator[str]:
    for line in text:
        chunks = pre_tokenizer.pre_tokenize_str(f" {line}")
        yield "\n".join(chunk.translate(symbols) for chunk, _ in chunks)


def _repeated_pre_tokens(
    pre_tokenizer: Any, lexicon: Lexicon, symbols: Mapping[int, str] | None
) -> Iterator[str]:
    """Trainers take no counts, but repeating a pre-token costs less than finding it again."""
    counts = iter(lexicon.counts.tolist())
    for start, stop in ragged.row_ranges(lexicon.types.offsets, 1 << 12):
        words = lexicon.types.slice(start, stop).prefixed(b" ").data.tobytes().decode()
        chunks = [chunk for chunk, _ in pre_tokenizer.pre_tokenize_str(words)]
        rare, count = [], 0
        for chunk in chunks:
            count = next(counts) if chunk[0] == chunks[0][0] else count  # a space begins a word
            if symbols:
                chunk = chunk.translate(symbols)
            if count >= _REPEATS:
                yield from repeat(f"{chunk}\n" * _REPEATS, count // _REPEATS)
            rare.append(f"{chunk}\n" * (count % _REPEATS))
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
