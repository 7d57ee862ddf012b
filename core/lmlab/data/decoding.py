"""From bytes to text, and what to tell the user when that fails."""

import codecs
import io
from collections.abc import Iterator
from typing import IO, Literal

import numpy as np

from lmlab.base.errors import InputError

Errors = Literal["strict", "replace"]

_NULS = (
    "it has NUL characters, so it is a binary file, unless it was saved as UTF-16; "
    "then give encoding=utf-16"
)
_NO_BOM = "it has no byte order mark; name the byte order, as in encoding=utf-16-le"


def decode(
    file: IO[bytes], name: str, encoding: str, errors: Errors | None, size: int
) -> Iterator[str]:
    """The text, in pieces of about `size` bytes, with no BOM and `\\n` for every line end.

    `errors` is None where the user has no such option, so that no message offers it.
    """
    characters = codecs.getincrementaldecoder(encoding)(errors or "strict")
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    refused = f"{name} is not {encoding} text"
    line, first, only_ascii = 1, True, True
    while True:
        data = file.read(size)
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            cause = _bad_bytes(error, line, only_ascii, offer_replace=errors is not None)
            raise InputError(f"{refused}: {cause}") from None
        except UnicodeError:  # before Python 3.13, this is how a missing BOM is reported
            raise InputError(f"{refused}: {_NO_BOM}") from None
        if first and _has_many_nuls(text):
            raise InputError(f"{refused}: {_NULS}")
        yield text.removeprefix("\ufeff") if first else text
        if not data:
            return
        if encoding == "utf-8" and decoder.newlines == "\n":  # counting bytes is far quicker
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))
        else:
            line += text.count("\n")
        first, only_ascii = False, only_ascii and text.isascii()


def _has_many_nuls(text: str) -> bool:
    """Random bytes have one in 256, while a large corpus may hold a stray one."""
    return text.count("\0") > 1 + min(len(text) // 50, 8) + len(text) // 1000


def _bad_bytes(error: UnicodeDecodeError, line: int, only_ascii: bool, offer_replace: bool) -> str:
    """`line` and `only_ascii` describe the text before the piece that failed."""
    if "BOM" in error.reason:
        return _NO_BOM
    piece = error.object.decode("utf-8", "replace")
    if _has_many_nuls(piece) and error.encoding == "utf-8":
        return _NULS
    before = error.object[: error.start].decode(error.encoding, "replace")
    line += before.count("\n") + before.count("\r") - before.count("\r\n")
    found = f"line {line} has the byte 0x{error.object[error.start]:02X}"
    repair = "correct the line"
    if offer_replace:
        repair += ", or give errors=replace to read each bad byte as U+FFFD"
    bad = piece.count("\ufffd")
    good = len(piece) - len(piece.encode("ascii", "ignore")) - bad
    if error.encoding == "utf-8" and (good > bad or not only_ascii):
        return f"{found}, though the text around it is UTF-8; {repair}"  # cp1252 would garble it
    other = "name it, as in encoding=cp1252"
    return f"{found}; if the whole file has another encoding, {other}; otherwise {repair}"
