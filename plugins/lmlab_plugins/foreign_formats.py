"""Model files that users take for ARPA or word2vec files, and what to do about each."""

from pathlib import Path

from lmlab import InputError
from lmlab.data import open_binary

_IRSTLM = "convert it with IRSTLM's `compile-lm --text=yes`"
# By the bytes that each begins with: what it is, and what to do.
_FORMATS = {
    b"mmap lm http://kheafield.com": (
        "a KenLM binary model",
        "give the ARPA file it was built from",
    ),
    b"iARPA": ("in IRSTLM's iARPA format, whose probabilities are not final", _IRSTLM),
    b"qARPA": ("in IRSTLM's qARPA format, whose probabilities are quantised", _IRSTLM),
    b"blmt ": ("an IRSTLM binary model", _IRSTLM),
    b"SRILM_BINARY_NGRAM": ("an SRILM binary model", "convert it with `ngram -write-lm`"),
    b"\xba\x16\x4f\x2f": ("a fastText binary model", "give its .vec file to vectors:path="),
    b"PK\x03\x04": ("a zip archive", "unpack it first"),
}


def refuse_foreign(path: Path) -> None:
    with open_binary(path) as file:
        head = file.read(100).lstrip()
    for signature, (name, advice) in _FORMATS.items():
        if head.startswith(signature):
            raise InputError(f"{path} is {name}; {advice}")
