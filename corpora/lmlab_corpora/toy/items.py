"""The toy language's own test items, in the columns that each evaluator reads."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, permutations

import numpy as np

from lmlab_corpora.toy import grammar, words

MOST_MODIFIERS = 4
ITEMS = 400  # for each number of modifiers

Rows = Iterator[Sequence[str]]


def agreement(train: Collection[str]) -> Rows:
    """A sentence, the same with the wrong verb form, its modifiers, and how many words after the
    subject the verb comes. Half of the subjects are plural."""
    rng = np.random.default_rng(0)

    def pick(choices: Sequence[str]) -> str:
        return choices[int(rng.random() * len(choices))]

    def phrase(kind: int, plural: bool) -> list[str]:
        adjective = [pick(words.ADJECTIVES)] if rng.random() < grammar.HAS_ADJECTIVE else []
        return ["the", *adjective, words.noun(pick(words.COMMON_NOUNS[kind]), plural)]

    def coin() -> bool:
        return bool(rng.random() < 0.5)

    for modifiers in range(MOST_MODIFIERS + 1):
        made: set[str] = set()
        while len(made) < ITEMS:
            kind, plural = int(coin()), bool(len(made) % 2)
            subject, between = phrase(kind, plural), []
            for _ in range(modifiers):
                between += [pick(words.PREPOSITIONS), *phrase(int(coin()), coin())]
            stem = pick(words.COMMON_VERBS[kind])
            good, bad = (
                " ".join([*subject, *between, words.verb(stem, number)])
                for number in (plural, not plural)
            )
            if good not in made and not (modifiers and good in train):
                made.add(good)
                yield good, bad, str(modifiers), str(len(between) + 1)


def morphology() -> Rows:
    """Each noun and verb form, and its morphemes."""
    for stems in (*words.NOUNS, *words.VERBS):
        for stem in stems:
            yield stem, stem
            yield f"{stem}s", f"{stem} @@s"


def similarity() -> Rows:
    """Two common words, and 2 for the same part of speech and class, 1 for the same part of
    speech alone, or else 0."""
    half = len(words.ADJECTIVES) // 2
    adjectives = words.ADJECTIVES[:half], words.ADJECTIVES[half:]
    tagged = [
        (word, part, kind)
        for part, classes in enumerate([words.COMMON_NOUNS, words.COMMON_VERBS, adjectives])
        for kind, members in enumerate(classes)
        for word in members
    ]
    for (first, part, kind), (second, other_part, other_kind) in combinations(tagged, 2):
        yield first, second, str((part == other_part) * (1 + (kind == other_kind)))


def analogy() -> Rows:
    """dog is to dogs as king is to kings."""
    for first, second in permutations([*words.COMMON_NOUNS[0], *words.COMMON_NOUNS[1]], 2):
        yield first, f"{first}s", second, f"{second}s", "plural"
