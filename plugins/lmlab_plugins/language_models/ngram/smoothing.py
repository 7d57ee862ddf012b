"""The smoothing methods (Chen and Goodman 1998), for a context c and its shorter context c′.

    mle           count(c, x) ÷ count(c)
    add-k         (k + count(c, x)) ÷ (k·V + count(c))
    interpolated  λ · count(c, x) ÷ count(c) + (1 − λ) · P(x | c′)
    witten-bell   (count(c, x) + types(c) · P(x | c′)) ÷ (count(c) + types(c))
    kneser-ney    (count(c, x) − D) ÷ count(c) + (Σ D ÷ count(c)) · P(x | c′)

V counts every outcome: the tokens, the end and unknown. Below its top order, Kneser-Ney counts
the distinct tokens that precede an n-gram in place of its occurrences.
"""

import numpy as np

from lmlab import START, Array, Tokens
from lmlab.trie import Smoothing, Trie
from lmlab_plugins.language_models.ngram.search import sample

MAXIMUM_LIKELIHOOD = Smoothing()
WITTEN_BELL = Smoothing(per_type=1)
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


def add_k(k: float, outcomes: int) -> Smoothing:
    return Smoothing(pseudo_count=k * outcomes)


def kneser_ney(n: Array) -> Smoothing:
    """D(c) = c − (c + 1) · Y · n[c + 1] ÷ n[c], where n[c] n-grams have the count c."""
    if not n[1:4].all():
        return Smoothing(FALLBACK_DISCOUNTS)
    y = n[1] / (n[1] + 2 * n[2])
    one, two, more = (float(c - (c + 1) * y * n[c + 1] / n[c]) for c in (1, 2, 3))
    return Smoothing((one, two, more) if min(two, more) > 0 else FALLBACK_DISCOUNTS)


def interpolation_shares(trie: Trie, valid: Tokens) -> list[float]:
    """The λ of each order that make `valid` likeliest, by expectation-maximisation."""
    stream = sample(valid).marked()
    predicted = stream != START
    seen, estimates = [], []
    for level, contexts, nodes in trie.walk(stream):
        seen.append(contexts[predicted] >= 0)
        estimates.append(np.zeros(len(seen[-1])))
        estimates[-1][nodes[predicted] >= 0] = level.weights[nodes[predicted & (nodes >= 0)]]
    shares = np.full(trie.order, 0.5)
    for _ in range(200):
        probabilities = [np.full(len(seen[0]), trie.uniform)]
        for share, mask, estimate in zip(shares, seen, estimates, strict=True):
            probabilities.append(share * estimate + (1 - share * mask) * probabilities[-1])
        # reach · probabilities[n + 1] is the posterior that order n + 1 or a lower one made x.
        reach, last = 1 / probabilities[-1], shares.copy()
        for n in reversed(range(trie.order)):
            used = last[n] * (reach * estimates[n]).sum()
            tried = (reach * probabilities[n + 1] * seen[n]).sum()
            shares[n] = (used + 0.5) / (tried + 1)  # the prior keeps every share inside (0, 1)
            reach = reach * (1 - last[n] * seen[n])
        if np.abs(shares - last).max() < 1e-4:
            break
    return shares.tolist()
