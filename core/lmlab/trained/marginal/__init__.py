"""The probability of text, whichever tokens spell it.

A model also gives probability to tokenizations that its tokenizer never makes, so

    P(line)   = Σ P(tokens, end), over all tokens that spell the line
    P(prefix) = Σ P(tokens), over all tokens that spell the prefix, of which the last may go on

`lattice` lists those tokens. `exact` sums over them for n-grams, and `beam` for other models.
"""

from typing import NamedTuple

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.trained.cuts import Cuts
from lmlab.trained.marginal import beam, exact
from lmlab.trained.marginal.lattice import Lattice, SortedPieces
from lmlab.trained.scoring import Scores

RUNS = 4
"""Independent runs of importance sampling, whose spread gives its error."""


class Marginals(NamedTuple):
    usual: Scores
    total: Array
    """By prediction of the usual tokens: a part of its line's log-probability."""
    variance: Array
    """By line, of that log-probability. It is 0 where the sum is exact."""


def of_lines(
    model: FittedLanguageModel, pieces: SortedPieces, usual: Scores, samples: int, seed: int
) -> Marginals:
    tokens = usual.tokens
    if pieces.vocabulary.spacing == "between" or not len(tokens):  # words have one tokenization
        return Marginals(usual, usual.total, np.zeros(len(tokens)))
    lattice = Lattice.of(pieces, usual)
    if trie := model.as_trie():
        reached, variance = exact.forward(trie, lattice)[0], np.zeros(len(tokens))
    else:
        rngs = np.random.default_rng(seed).spawn(RUNS)
        runs = np.stack([beam.sample(model, lattice, samples // RUNS, rng) for rng in rngs])
        reached = np.logaddexp.reduce(runs) - np.log(RUNS)
        with np.errstate(invalid="ignore"):
            variance = runs[:, lattice.ends].var(axis=0, ddof=1) / RUNS
    # Where the usual tokens have no probability, others may still reach the line's end.
    so_far = reached[lattice.usual_stops]
    so_far[np.isinf(so_far) & ~np.isin(lattice.usual_stops, lattice.ends)] = 0
    return Marginals(usual, _increments(so_far, tokens.prediction_offsets), variance)


def of_regions(
    model: FittedLanguageModel, pieces: SortedPieces, usual: Scores, cuts: Cuts
) -> Array:
    """The log-probability of each region of each line, and then of that line's end."""
    lattice, trie = Lattice.of(pieces, usual, cuts), model.as_trie()
    if trie and trie.rule != "back-off":  # which has no quick sum over many tokens
        reached, prefixes = exact.forward(trie, lattice)
        totals = reached[lattice.ends]
    else:
        totals, prefixes = beam.search(model, lattice)
    so_far = np.insert(prefixes[lattice.cuts], cuts.offsets[1:], totals)
    return _increments(so_far, cuts.offsets + np.arange(len(cuts.offsets)))


def _increments(so_far: Array, offsets: Array) -> Array:
    """The parts that add up to these running log-probabilities, which start anew in each row."""
    before = np.append(0, so_far[:-1])
    before[offsets[:-1]] = 0
    with np.errstate(invalid="ignore"):
        return np.where(np.isneginf(before), -np.inf, so_far - before)
