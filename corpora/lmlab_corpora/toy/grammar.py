"""The toy grammar, as one automaton that both writes the corpus and is the oracle:

    sentence = the [adjective] noun (preposition the [adjective] noun)* verb

The verb has the number of the first noun and, mostly, its class. The other nouns are drawn
independently, so they only distract.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from lmlab import END, RESERVED, Array
from lmlab_corpora.toy import words

ANOTHER_MODIFIER = 0.5
HAS_ADJECTIVE = 0.5
OWN_CLASS = 0.9  # of a subject's verbs, and of a noun's adjectives
FAVOURITE = 0.5  # of a noun's adjectives, the share of its own favourite
NUMBERS = (False, True)
BEGIN, DEAD = 0, 1
"""The first state, and the one that follows an impossible word."""


def _zipf(size: int) -> Array:
    weights = np.arange(2.0, size + 2) ** -1.4
    return weights / weights.sum()


class Automaton:
    def __init__(self) -> None:
        nouns = [words.noun(s, n) for stems in words.NOUNS for s in stems for n in NUMBERS]
        verbs = [words.verb(s, n) for stems in words.VERBS for s in stems for n in NUMBERS]
        self.words = ["the", *words.PREPOSITIONS, *words.ADJECTIVES, *nouns, *verbs]
        self._ids = {word: index for index, word in enumerate(self.words, RESERVED)}
        self._nouns = np.array([self._ids[word] for word in nouns])
        self._verbs = np.array([self._ids[word] for word in verbs]).reshape(2, -1, 2)
        self._size = RESERVED + len(self.words)
        self._rows: list[tuple[Array, Array]] = []
        begin, dead, after_verb = self._state(), self._state(), self._state()
        self._arcs(dead, np.arange(1, self._size), 1 / (self._size - 1), DEAD)
        self._arcs(after_verb, END, 1, DEAD)
        # One state for each class and number of the subject, which must be remembered.
        subjects = np.array([[self._subject(c, n, after_verb) for n in NUMBERS] for c in (0, 1)])
        by_noun = np.repeat(subjects, len(words.NOUNS[0]), axis=0).ravel()
        self._noun_phrase(begin, by_noun)
        self.subjects = subjects
        """[class, plural]: the state after the subject."""
        self.probabilities, self.following = map(np.stack, zip(*self._rows, strict=True))
        """[state, id]: the probability of the id, and the state after it."""

    def _state(self) -> int:
        self._rows.append((np.zeros(self._size), np.full(self._size, DEAD)))
        return len(self._rows) - 1

    def _arcs(self, state: int, ids: Array | int, weights: Array | float, to: Array | int) -> None:
        probabilities, following = self._rows[state]
        probabilities[ids], following[ids] = weights, to

    def _subject(self, kind: int, plural: bool, after_verb: int) -> int:
        state, after_preposition = self._state(), self._state()
        prepositions = np.array([self._ids[word] for word in words.PREPOSITIONS])
        weights = ANOTHER_MODIFIER * _zipf(len(prepositions))
        self._arcs(state, prepositions, weights, after_preposition)
        self._noun_phrase(after_preposition, state)
        for other, verbs in enumerate(self._verbs[:, :, int(plural)]):
            share = (1 - ANOTHER_MODIFIER) * (OWN_CLASS if other == kind else 1 - OWN_CLASS)
            self._arcs(state, verbs, share * _zipf(len(verbs)), after_verb)
        return state

    def _noun_phrase(self, state: int, after_noun: Array | int) -> None:
        after_the = self._state()
        self._arcs(state, self._ids["the"], 1, after_the)
        nouns, adjectives = _nouns_and_adjectives()
        self._arcs(after_the, self._nouns, (1 - HAS_ADJECTIVE) * nouns, after_noun)
        for adjective, joint in zip(words.ADJECTIVES, (nouns[:, None] * adjectives).T, strict=True):
            after = self._state()
            self._arcs(after_the, self._ids[adjective], HAS_ADJECTIVE * joint.sum(), after)
            self._arcs(after, self._nouns, joint / joint.sum(), after_noun)

    def sample(self, count: int, random: Callable[[int], Array]) -> tuple[list[str], list[str]]:
        """Sentences, and the class of each one's subject."""
        # State s owns the interval from s to s + 1, so one search serves all sentences.
        cumulative = np.cumsum(self.probabilities, axis=1)
        bounds = (cumulative / cumulative[:, -1:] + np.arange(len(cumulative))[:, None]).ravel()
        sentences: list[list[str]] = [[] for _ in range(count)]
        persons = np.zeros(count, np.int64)
        active, states = np.arange(count), np.full(count, BEGIN)
        while len(active):
            draws = states + random(len(active)) * (1 - 1e-12)
            ids = np.searchsorted(bounds, draws, "right") % self._size
            going = ids != END
            active, states = active[going], self.following[states, ids][going]
            persons[active] |= np.isin(states, self.subjects[1])
            for sentence, word in zip(active.tolist(), ids[going].tolist(), strict=True):
                sentences[sentence].append(self.words[word - RESERVED])
        return list(map(" ".join, sentences)), [words.CLASSES[kind] for kind in persons]


@cache
def _nouns_and_adjectives() -> tuple[Array, Array]:
    """P(noun), and [noun, adjective]: P(adjective | noun). Nouns go by class, stem and number."""
    stems, half = len(words.NOUNS[0]), len(words.ADJECTIVES) // 2
    kind, stem, _ = np.indices((2, stems, 2)).reshape(3, -1)
    adjective = np.arange(2 * half)
    by_class = np.where(adjective // half == kind[:, None], OWN_CLASS, 1 - OWN_CLASS) / half
    favourite = adjective == (kind * half + stem % half)[:, None]
    return _zipf(stems)[stem] / 4, FAVOURITE * favourite + (1 - FAVOURITE) * by_class


automaton = cache(Automaton)
