"""Every call into the `tokenizers` library. Other modules see only a tokenizer's definition:
the content of a `tokenizer.json`."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import cache
from itertools import chain, repeat
from typing import Any

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.base.environment import environment_variable
from lmlab.base.errors import InputError

Definition = dict[str, Any]

NEVER_IN_TEXT = "\r"
"""Cleaning turns it into a line feed."""
_REPEATS = _PRE_TOKENS_A_LINE = 256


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


def check_pattern(pattern: str) -> None:
    from tokenizers import Regex

    try:
        Regex(pattern)
    except Exception as error:
        raise ValueError(f"pattern= is not a regular expression: {error}") from None


def without(pattern: str, text: str) -> str:
    from tokenizers import Regex, normalizers

    return normalizers.Replace(Regex(pattern), "").normalize_str(text)


def starts(pattern: str, lines: Strings) -> Array:
    """Where in `lines.data` the pattern's matches start, and the gaps between them."""
    from tokenizers import Regex, pre_tokenizers

    split = pre_tokenizers.Split(Regex(pattern), "isolated").pre_tokenize_str
    characters = np.fromiter((len(part) for line in lines.texts() for part, _ in split(line)), int)
    return np.flatnonzero(lines.character_starts())[ragged.offsets_of(characters)[:-1]]


def train_bpe(
    names: Sequence[str], counts: Array, size: int, alphabet: Sequence[str], context: Context
) -> list[list[str]]:
    """The merges that make `size` pieces of pre-tokens that occur so often."""
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.CharDelimiterSplit(NEVER_IN_TEXT)
    how: Any = {"vocab_size": size, "initial_alphabet": list(alphabet), "show_progress": False}
    lines, trainer = _repeated(names, counts), trainers.BpeTrainer(**how)
    # The library's pool has a fixed size, so it is either used or not.
    alone = context.threads == 1 and "TOKENIZERS_PARALLELISM" not in os.environ
    threads = environment_variable("TOKENIZERS_PARALLELISM", "false") if alone else nullcontext()
    with context.progress("training BPE", None), threads:
        _interruptibly(lambda: tokenizer.train_from_iterator(lines, trainer))
    return json.loads(tokenizer.to_str())["model"]["merges"]


def _repeated(names: Iterable[str], counts: Array) -> Iterator[str]:
    """The trainer takes no counts, but repeating a pre-token costs less than finding it again."""
    rare = []
    for name, count in zip(names, counts.tolist(), strict=True):
        ended = name + NEVER_IN_TEXT
        if count >= _REPEATS:
            yield from repeat(ended * _REPEATS, count // _REPEATS)
        rare.append(ended * (count % _REPEATS))
        if len(rare) == _PRE_TOKENS_A_LINE:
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

    def model_ids(self, names: Sequence[str]) -> Array:
        """The ids of these pre-tokens, one after another, where the definition has only a model."""
        size = _PRE_TOKENS_A_LINE  # the library is several times faster on long lines
        ids = [np.empty(0, np.int32)]
        for first in range(0, len(names), size * size):
            part = names[first : first + size * size]
            lines = [part[start : start + size] for start in range(0, len(part), size)]
            found = self._tokenizer.encode_batch_fast(lines, True, False)
            ids.append(np.fromiter(chain.from_iterable(line.ids for line in found), np.int32))
        return np.concatenate(ids)

    def normalized(self, text: str) -> str:
        normalizer = self._tokenizer.normalizer
        return normalizer.normalize_str(text) if normalizer else text

    def pre_tokens(self, lines: Strings) -> Array:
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
