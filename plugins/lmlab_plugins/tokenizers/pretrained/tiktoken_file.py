"""A `.tiktoken` file: on each line a piece in Base64, and its rank.

The file has no merges. tiktoken joins whichever two neighbours make the piece of the lowest rank,
which is BPE with a merge for every way to make each piece of two others.
"""

import base64
from pathlib import Path

from lmlab import InputError, Strings
from lmlab.data import read_lines
from lmlab.subwords import Definition, Splitter, definitions, notation


def read(path: Path, splitter: Splitter) -> Definition:
    ranks = _ranks(path)
    names = notation.names_of(Strings.of(ranks))
    vocab = dict(zip(names, ranks.values(), strict=True))
    merges = [
        [name[:cut], name[cut:]]
        for name in sorted(vocab, key=vocab.__getitem__)
        for cut in range(1, len(name))
        if name[:cut] in vocab and name[cut:] in vocab
    ]
    model = {"type": "BPE", "vocab": vocab, "merges": merges, "ignore_merges": True}
    return definitions.define(model, splitter)


def _ranks(path: Path) -> dict[bytes, int]:
    ranks: dict[bytes, int] = {}
    taken = set()
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            encoded, digits = line.split()
            piece, rank = base64.b64decode(encoded, validate=True), int(digits)
        except ValueError:
            raise InputError(
                f"{path}, line {number}: this is not a piece in Base64 and its rank"
            ) from None
        if piece in ranks or rank in taken or not 0 <= rank < 1 << 22:
            raise InputError(
                f"{path}, line {number}: a piece or a rank is repeated or out of range"
            )
        ranks[piece] = rank
        taken.add(rank)
    if missing := [byte for byte in range(256) if bytes([byte]) not in ranks]:
        raise InputError(f"{path} has no piece for the byte {missing[0]:#04x}, so it is incomplete")
    return ranks
