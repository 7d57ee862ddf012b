"""A small aligned text in three languages and two scripts. Each line starts with its row."""

import random

_LETTERS = {"ell": "αβγδεο", "eng": "abcdeo", "fin": "aikltä"}


def translations(rows, words=8):
    rng = random.Random(0)
    sentences = [rng.choices(range(60), k=rng.randint(1, 2 * words)) for _ in range(rows)]
    parts = {}
    for name, letters in _LETTERS.items():
        lexicon = ["".join(rng.choices(letters, k=rng.randint(2, 6))) for _ in range(60)]
        parts[name] = [
            " ".join([str(n), *(lexicon[w] for w in s)]) for n, s in enumerate(sentences)
        ]
    return parts


def write(folder, parts):
    """One file for each part. Returns the spec that mixes them."""
    folder.mkdir(exist_ok=True)
    for name, lines in parts.items():
        (folder / f"{name}.txt").write_bytes("".join(f"{line}\n" for line in lines).encode())
    return f"mix:path={folder}"
