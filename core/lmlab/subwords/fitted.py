"""A fitted subword tokenizer: pieces of bytes, a way to split text, and a way to cut the parts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Any, Literal

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.base.errors import LmlabError, Unfit
from lmlab.components.tokenizer import FittedTokenizer
from lmlab.data.text import Text
from lmlab.data.tokens import RESERVED, UNKNOWN, Tokens
from lmlab.data.vocabulary import Vocabulary
from lmlab.subwords import definitions
from lmlab.subwords.alphabet import BYTES, Alphabet
from lmlab.subwords.distinct import ByPreToken, for_batches_of
from lmlab.subwords.library import Definition
from lmlab.subwords.matching import Matcher
from lmlab.subwords.merging import Merges
from lmlab.subwords.notation import Notation, names_of
from lmlab.subwords.splitting import Splitter

Cut = Literal["merges", "longest", "fewest"]
Merge = tuple[bytes, bytes]


@dataclass(eq=False)
class Subwords(FittedTokenizer):
    """Lossless on any text. An id is the one in `definition` plus `RESERVED`."""

    vocabulary: Vocabulary
    definition: Definition
    """As in a `tokenizer.json`."""
    cut: Cut | None = field(default=None, kw_only=True)
    """In place of the way of the definition's model."""

    @classmethod
    def of_merges(
        cls, merges: Iterable[Merge], splitter: Splitter, size: int, alphabet: Alphabet = BYTES
    ) -> "Subwords":
        """The first merges, as many as give `size` ids."""
        ids = {piece: index for index, piece in enumerate(alphabet.pieces)}
        pairs = []
        for left, right in merges:
            if len(ids) + RESERVED >= size:
                break
            if left not in ids or right not in ids:
                raise LmlabError(f"the merge of {left!r} and {right!r} comes before its parts")
            pairs.append((ids[left], ids[right]))
            ids.setdefault(left + right, len(ids))
        pieces = Strings.of(ids)
        names = alphabet.names(pieces)
        model: dict[str, Any] = {"type": "BPE", "vocab": definitions.numbered(names)}
        model["merges"] = [[names[left], names[right]] for left, right in pairs]
        model["byte_fallback"] = not alphabet.byte_level
        definition = definitions.define(model, splitter, alphabet.byte_level)
        return Subwords(Vocabulary.of(pieces, "prefix"), definition)

    @classmethod
    def of_pieces(
        cls, pieces: Iterable[bytes] | Mapping[bytes, float], splitter: Splitter, size: int
    ) -> "Subwords":
        """All bytes and the first other pieces, as many as give `size` ids. With scores they are
        cut by the best sum, in which a byte that has none gets the lowest; otherwise by length."""
        kept = dict.fromkeys(chain(BYTES.pieces, filter(None, pieces)))
        strings = Strings.of(islice(kept, size - RESERVED))
        model = definitions.longest_match(names_of(strings))
        if isinstance(pieces, Mapping):
            lowest = min(pieces.values(), default=0)
            # The library reads up to 15 digits exactly, and a last digit may decide a tie.
            scores = [float(f"{pieces.get(piece, lowest):.15g}") for piece in strings]
            model = definitions.best_sum(names_of(strings), scores)
        return Subwords(Vocabulary.of(strings, "prefix"), definitions.define(model, splitter))

    def encode(self, text: Text) -> Tokens:
        return self.pre_tokens(text).encode(text)

    def pre_tokens(self, text: Text) -> ByPreToken:
        return for_batches_of(
            text, self, lambda text: ByPreToken(self.splitter, self.encode_pre_tokens, text)
        )

    def encode_pre_tokens(self, pre_tokens: Strings) -> Tokens:
        """One row of tokens for each."""
        kind = self.definition["model"]["type"]
        if self.cut == "fewest":
            return self._matcher.fewest(pre_tokens)
        if self.cut == "longest" or kind == "WordPiece":
            return self._matcher.longest(pre_tokens)
        if kind == "Unigram":
            return self._matcher.likeliest(pre_tokens, self._scores)
        return self.merge(pre_tokens)

    def merge(self, pre_tokens: Strings) -> Tokens:
        merged = self.merges.apply(self.alphabet.symbols(pre_tokens, self.vocabulary))
        if not self.definition["model"].get("ignore_merges"):
            return merged
        whole = Tokens(self.vocabulary.ids_of(pre_tokens), np.arange(len(pre_tokens) + 1))
        rows = np.arange(len(whole)) + len(whole) * (whole.ids != UNKNOWN)
        return Tokens.concatenate([merged, whole]).take(rows)

    def listed_merges(self) -> list[Merge]:
        pieces = list(self.vocabulary.pieces)
        return [(pieces[left], pieces[right]) for left, right, _ in self.merge_ids.tolist()]

    def as_definition(self) -> Definition:
        """A `tokenizer.json` that cuts as this does. Raises `Unfit` if there is none."""
        if self.cut in (None, "merges"):
            return self.definition
        if not self.alphabet.byte_level:
            raise Unfit(f"a tokenizer.json can have cut={self.cut} only over an alphabet of bytes")
        names = names_of(self.vocabulary.pieces)[RESERVED:]
        if self.cut == "longest":
            return {**self.definition, "model": definitions.longest_match(names)}
        return {**self.definition, "model": definitions.best_sum(names, [-1.0] * len(names))}

    @cached_property
    def splitter(self) -> Splitter:
        if not (found := definitions.splitter_of(self.definition)):
            raise LmlabError("this tokenizer's definition is damaged")
        return found

    @cached_property
    def alphabet(self) -> Alphabet:
        if Notation.of(self.definition).byte_level:
            return BYTES
        made = len({left + right for left, right in self.definition["model"]["merges"]})
        return Alphabet(list(self.vocabulary.pieces)[RESERVED : len(self.vocabulary) - made], False)

    @cached_property
    def merge_ids(self) -> Array:
        """Rows of (left, right, merged)."""
        ids, merges = self.definition["model"]["vocab"], self.definition["model"]["merges"]
        found = [ids[name] for left, right in merges for name in (left, right, left + right)]
        return np.array(found, np.int32).reshape(-1, 3) + RESERVED

    @cached_property
    def merges(self) -> Merges:
        return Merges(self.merge_ids)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.vocabulary.pieces)

    @cached_property
    def _scores(self) -> Array:
        return np.array([0.0] * RESERVED + [s for _, s in self.definition["model"]["vocab"]])
