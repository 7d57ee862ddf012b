"""Parity-aware BPE (Foroutan et al. 2025): each merge serves the language that is now worst off.

    language = argmax over languages of (its tokens for each line of the parallel text)
    pair     = the most frequent one in that language's text

The merge is then applied to all languages.
"""

import heapq
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from lmlab import Array, Context, InputError, Lexicon, Strings, Text
from lmlab.arrays import Interner, hash_strings
from lmlab.data import Cleaning, Encoding
from lmlab.subwords import BYTES, MergeLoop, Subwords, SubwordTokenizer
from lmlab_plugins.parallel_text import read_parallel

_LEAST_SHARED = 0.01  # fewer lines than this share may be in both texts by chance


class ParityBpe(SubwordTokenizer):
    """BPE that evens out what the same content costs in each language. Lossless on any text."""

    deterministic: ClassVar[bool] = True

    parallel: Path | None = Field(
        None,
        description="A folder of aligned texts, one for each language; by default the corpus's "
        "own parts, which must then be aligned.",
    )
    encoding: Encoding = "utf-8"

    def check(self) -> None:
        super().check()
        if self.parallel:
            read_parallel(self.parallel, self.encoding)

    def fit(self, train: Text, context: Context) -> Subwords:
        splitter = self.splitter()
        languages = []
        for own, parallel in self._texts(train, context):
            learning = _Replaying(splitter.count(own))
            measuring = learning if parallel is own else _Replaying(splitter.count(parallel))
            languages.append((learning, measuring, len(parallel)))
        steps = _fairest(languages, self.vocab_size)
        if (made := BYTES.size + len(steps)) < self.vocab_size:
            rest = _Replaying(splitter.count(train)).after(steps).run(made, self.vocab_size)
            steps = np.concatenate([steps, rest])
        found = Subwords.of_merges(BYTES.merges(steps), splitter, self.vocab_size)
        return Subwords(found.vocabulary, found.definition, cut=self.cut)

    def _texts(self, train: Text, context: Context) -> list[tuple[Text, Text]]:
        """For each language, the text to count its pairs in, and the one to measure it on."""
        parts = _parts(train)
        if not self.parallel:
            if len(parts) < 2:
                raise InputError(
                    "parity-bpe needs to know the languages: give it parallel=DIR, "
                    "or use a corpus with parts, as in -c mix:path=DIR"
                )
            return [(part, part) for part in parts.values()]
        cleaning = Cleaning(**context.cleaning)
        by_language, _ = read_parallel(self.parallel, self.encoding)
        lines = {name: cleaning.clean_each(rows) for name, rows in by_language.items()}
        if parts.keys() & lines.keys() and (missing := sorted(parts.keys() - lines.keys())):
            raise InputError(f"parallel={self.parallel} has no file for the part '{missing[0]}'")
        texts = _without_held_out(lines, train)
        if parts.keys() & lines.keys():
            return [(part, texts.get(name, part)) for name, part in parts.items()]
        return [(text, text) for text in texts.values()]


def _parts(train: Text) -> dict[str, Text]:
    if train.labels is None:
        return {}
    names = Interner()
    which = names.add(train.labels)
    found = sorted((name, index) for index, name in enumerate(names.strings().texts()) if name)
    return {name: train.take(which == index) for name, index in found}


def _without_held_out(lines: dict[str, Strings], train: Text) -> dict[str, Text]:
    """Where the corpus was cut from these same files, their other lines are its valid and test."""
    hashes = hash_strings(Strings.concatenate(list(lines.values())))
    seen = np.isin(hashes, hash_strings(train.lines)).reshape(len(lines), -1)
    if seen.mean(axis=1).max() < _LEAST_SHARED:
        seen[:] = True
    kept = zip(lines.items(), seen, strict=True)
    return {name: Text.of(rows.take(mask)) for (name, rows), mask in kept if mask.any()}


class _Replaying:
    """A merge loop that catches up with the merges only when it is asked for."""

    def __init__(self, pre_tokens: Lexicon) -> None:
        self._loop, self._done = MergeLoop(BYTES.symbols(pre_tokens.types), pre_tokens.counts), 0

    def after(self, steps: Array) -> MergeLoop:
        if self._done < len(steps):
            self._loop.replay(steps[self._done :])
            self._done = len(steps)
        return self._loop


def _fairest(languages: list[tuple[_Replaying, _Replaying, int]], size: int) -> Array:
    """The steps, until no language has a pair that occurs twice. A language's cost only falls, so
    one that was measured some merges ago is an upper bound."""
    steps, done = np.empty((size - BYTES.size, 4), np.int32), 0
    costliest = [(-np.inf, index) for index in range(len(languages))]
    while costliest and done < len(steps):
        bound, index = costliest[0]
        learning, measuring, lines = languages[index]
        if (cost := measuring.after(steps[:done]).tokens / lines) < -bound:
            heapq.heapreplace(costliest, (-cost, index))
            continue
        left, right, count = learning.after(steps[:done]).pop()
        if count < 2:
            heapq.heappop(costliest)
            continue
        steps[done] = MergeLoop.MERGE, left, right, BYTES.size + done
        done += 1
    return steps[:done]
