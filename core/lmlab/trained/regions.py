"""Log-probabilities of words, and of other regions of a line.

A region's probability is that of the text through it, divided by that of the text before it. A
word is complete only once a boundary follows it, so where a word's first token carries the space
(Pimentel and Meister 2024; Oh and Schuler 2024):

    log P(word) = Σ log P(token) + log P(a boundary follows) − log P(a boundary preceded)

Where a word's last token carries the space after it, the sum needs no correction. Where tokens
cross the edges of regions, `marginal` sums over all tokens that cover the text up to each edge.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.base.errors import Unfit
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.data.text import Text
from lmlab.data.tokens import UNKNOWN, Tokens
from lmlab.data.vocabulary import Vocabulary
from lmlab.trained import marginal
from lmlab.trained.cuts import Cuts
from lmlab.trained.marginal import SortedPieces
from lmlab.trained.piece_edges import WHITE_SPACE, PieceEdges, begins_with_space
from lmlab.trained.scoring import Scores
from lmlab.trained.speller import Speller


@dataclass(frozen=True, eq=False)
class RegionScorer:
    model: FittedLanguageModel
    speller: Speller
    vocabulary: Vocabulary

    def score(self, text: Text, tokens: Tokens, cuts: Cuts, summed: bool = False) -> Array:
        """The log-probability of each region of each line and then of that line's end, for tokens
        that spell `text` exactly. With `summed`, every line is scored as if tokens crossed."""
        self._refuse_cuts_in_whole_tokens(text, tokens, cuts)
        marks_word_ends = self._marks_word_ends(text, tokens)
        crossed = self._crossed_lines(tokens, cuts, marks_word_ends)
        crossed |= summed and self.vocabulary.spacing != "between"
        by_value = np.repeat(crossed, np.diff(cuts.offsets) + 1)
        values = np.empty(len(by_value))
        if not crossed.all():
            corrected = not marks_word_ends and self.vocabulary.spacing != "between"
            plain = tokens.take(~crossed), cuts.take(~crossed), text.lines.lengths[~crossed]
            values[~by_value] = self._by_own_tokens(*plain, corrected)
        if crossed.any():
            usual = Scores.of(self.model, self.speller, tokens.take(crossed))
            values[by_value] = marginal.of_regions(
                self.model, self.pieces, usual, cuts.take(crossed)
            )
        return values

    def beginnings(self, text: Text, tokens: Tokens) -> Array:
        """The log-probability of each line's own tokens, and of a boundary after them."""
        ends = tokens.prediction_offsets[1:] - 1
        if self.vocabulary.spacing == "between" or self._marks_word_ends(text, tokens):
            total, masses = Scores.of(self.model, self.speller, tokens).total, np.ones(len(ends))
        else:
            total, masses = self._with_boundaries(tokens, ends)
        with np.errstate(divide="ignore"):
            total[ends] = np.log(masses)
        return ragged.row_sums(total, tokens.prediction_offsets)

    @cached_property
    def pieces(self) -> SortedPieces:
        return SortedPieces.of(self.vocabulary)

    def _by_own_tokens(self, tokens: Tokens, cuts: Cuts, sizes: Array, corrected: bool) -> Array:
        # A token belongs to the first region that stops after it starts; spaces after the last
        # region of a line belong to the line's end.
        origins, line = ragged.offsets_of(sizes + 1), ragged.row_of(tokens.offsets)
        starts = origins[line] + self.vocabulary.spans(tokens)[:, 0]
        region = np.searchsorted(origins[ragged.row_of(cuts.offsets)] + cuts.stops, starts, "right")
        ends = cuts.offsets[1:] + np.arange(len(tokens))
        owner = np.insert(region + line, tokens.offsets[1:], ends)
        closes_word = np.insert(cuts.closes_word, cuts.offsets[1:], False)
        if not (corrected and closes_word.any()):
            total = Scores.of(self.model, self.speller, tokens).total
            return np.bincount(owner, total, len(closes_word))

        at = 1 + np.flatnonzero((owner[1:] != owner[:-1]) & closes_word[owner[:-1]])
        total, masses = self._with_boundaries(tokens, at)
        values = np.bincount(owner, total, len(closes_word))
        with np.errstate(divide="ignore", invalid="ignore"):
            values[owner[at - 1]] += np.log(masses)
            values[owner[at]] -= np.log(masses)
        return np.where(np.isnan(values), -np.inf, values)

    def _with_boundaries(self, tokens: Tokens, at: Array) -> tuple[Array, Array]:
        """Each prediction's score with its spelling; and at some, the probability of a boundary.
        An unknown token is one where its text turned out to be."""
        predicted, masses = self.model.score_with_mass(tokens, self._edges.boundaries, at)
        total = np.array(predicted, np.float64)
        if len(tokens.unknown):
            unknown = np.flatnonzero(tokens.targets() == UNKNOWN)
            opening = np.isin(at, unknown[begins_with_space(tokens.unknown)])
            masses[opening] += np.exp(total[at[opening]])
            total[unknown] += self.speller.score(tokens.unknown)
        return total, masses

    def _marks_word_ends(self, text: Text, tokens: Tokens) -> bool:
        """Such tokens spell one more space than the line has, after its last word."""
        spelled = self.vocabulary.decode(tokens)
        longer = spelled.lengths > text.lines.lengths
        return bool((spelled.data[spelled.offsets[1:][longer] - 1] == 32).any())

    def _crossed_lines(self, tokens: Tokens, cuts: Cuts, marks_word_ends: bool) -> Array:
        """A piece that joins two words, or two characters of an unspaced script, takes probability
        from the first even where it isn't used. Others that cross a space, such as a semicolon
        with a line break, count only where they are used."""
        if self.vocabulary.spacing == "between":
            return np.zeros(len(tokens), np.bool_)
        if self._edges.joins_words:
            return np.ones(len(tokens), np.bool_)
        crossing = self._edges.crossing[marks_word_ends]
        crossed = ragged.row_sums(crossing[tokens.ids], tokens.offsets) > 0
        if self._edges.joins_characters:
            crossed |= ragged.row_sums(cuts.in_word, cuts.offsets) > 0
        return crossed

    def _refuse_cuts_in_whole_tokens(self, text: Text, tokens: Tokens, cuts: Cuts) -> None:
        """A word token, or an unknown one, has no parts to share its probability among."""
        whole = (tokens.ids == UNKNOWN) | (self.vocabulary.spacing == "between")
        if not whole.any():
            return
        origins = text.lines.offsets
        spans = self.vocabulary.spans(tokens) + origins[ragged.row_of(tokens.offsets), None]
        starts, stops = spans[whole].T
        places = origins[ragged.row_of(cuts.offsets)] + cuts.stops
        # The last byte may be the space that marks a word's end.
        pieces = self.vocabulary.pieces_of(tokens).take(whole)
        stops = stops - np.isin(pieces.data[pieces.offsets[1:] - 1], WHITE_SPACE)
        cut = np.searchsorted(places, stops) > np.searchsorted(places, starts, "right")
        if cut.any():
            token = pieces[int(cut.argmax())].decode(errors="replace")[:40]
            raise Unfit(f"a region ends inside the token {token!r}; use subwords or characters")

    @cached_property
    def _edges(self) -> PieceEdges:
        return PieceEdges(self.vocabulary.pieces)
