"""BPE's steps written plainly, on lists of pieces, and small random texts to try them on."""

from collections import Counter
from itertools import pairwise

from hypothesis import strategies as st

from lmlab import RESERVED, Text
from lmlab.subwords import BYTES

words = st.text("aab.ç1", min_size=1, max_size=7)
lines = st.lists(st.lists(words, min_size=1, max_size=7).map(" ".join), min_size=1, max_size=12)


def rows_of(splitter, lines):
    """Each pre-token of the lines, as a list of bytes."""
    found, _ = splitter.split(splitter.prefixed(Text.of(lines).lines))
    return [[bytes([byte]) for byte in pre_token] for pre_token in found]


def pair_counts(rows):
    return Counter(pair for row in rows for pair in pairwise(row))


def best(scores, pieces):
    """The pair with the highest score; in a tie, that of the earliest pieces."""
    return min(scores, key=lambda pair: (-scores[pair], *map(pieces.index, pair)))


def merged(rows, pair):
    result = []
    for row in rows:
        result.append([])
        for piece in row:
            if result[-1] and (result[-1][-1], piece) == pair:
                piece = result[-1].pop() + piece
            result[-1].append(piece)
    return result


def learn(rows, size, pieces=None, score=pair_counts):
    """The rows and the pieces after merging up to `size` ids."""
    pieces = list(pieces or BYTES.pieces)
    while len(pieces) + RESERVED < size and (scores := score(rows)):
        pair = best(scores, pieces)
        rows = merged(rows, pair)
        pieces.append(b"".join(pair))
    return rows, pieces


def pieces_of(fitted):
    return list(fitted.vocabulary.pieces)[RESERVED:]


def cut(fitted, lines):
    """The pieces of all the lines."""
    return list(fitted.vocabulary.pieces_of(fitted.encode(Text.of(lines))))


def flat(rows):
    return [piece for row in rows for piece in row]
