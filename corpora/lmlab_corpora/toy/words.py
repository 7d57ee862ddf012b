"""The toy language's stems: a few English ones, then a long tail of made-up ones."""

from itertools import product

CLASSES = ("animal", "person")
PREPOSITIONS = ("near", "behind", "beside", "with", "above", "under")
ADJECTIVES = (
    *("old", "small", "wild", "brown", "swift", "hungry"),
    *("young", "wise", "proud", "rich", "kind", "tall"),
)
"""The first half go mostly with animals, the second with persons."""

COMMON_NOUNS = (
    ("dog", "cat", "bird", "horse", "goat", "rabbit"),
    ("king", "queen", "farmer", "doctor", "poet", "sailor"),
)
COMMON_VERBS = (
    ("run", "sleep", "jump", "eat", "hide", "swim"),
    ("speak", "read", "sing", "write", "smile", "work"),
)


def _made_up(first: int, count: int) -> tuple[str, ...]:
    """Stems such as `bamok`. None ends in s, so adding s never makes another stem."""
    stems = [
        "".join(letters) for letters in product("bdfgklmnpt", "aeiou", "lmnrv", "aiou", "dkpt")
    ]
    # The stride has no factor in common with their number, so no stem comes twice.
    return tuple(stems[index * 1237 % len(stems)] for index in range(first, first + count))


NOUNS = (COMMON_NOUNS[0] + _made_up(0, 400), COMMON_NOUNS[1] + _made_up(400, 400))
VERBS = (COMMON_VERBS[0] + _made_up(800, 150), COMMON_VERBS[1] + _made_up(950, 150))
"""By class, from the most to the least frequent."""


def noun(stem: str, plural: bool) -> str:
    return f"{stem}s" if plural else stem


def verb(stem: str, plural: bool) -> str:
    return stem if plural else f"{stem}s"
