"""Opening users' files."""

import bz2
import codecs
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Annotated, Any

from pydantic import AfterValidator, Field

from lmlab.base.errors import InputError
from lmlab.data.cleaning import MAX_LINE_BYTES
from lmlab.data.decoding import Errors, decode

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STDIN = Path("-")
_OPENERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"'{name}' is not a text encoding") from None
    return codecs.lookup(name).name


Encoding = Annotated[
    str, AfterValidator(_known_encoding), Field(description="The file's text encoding.")
]
"""The type of an `encoding` option."""


def format_suffix(path: Path) -> str:
    """`.csv` for both `a.csv` and `a.CSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, decompressed according to its name; `-` is standard input."""
    try:
        with ExitStack() as stack:
            opener = _OPENERS.get(path.suffix.lower(), open)
            yield sys.stdin.buffer if path == STDIN else stack.enter_context(opener(path, "rb"))
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}") from None


def read_blocks(
    path: Path, encoding: str = "utf-8", size: int = 1 << 20, errors: Errors | None = None
) -> Iterator[str]:
    """The text of a file in blocks of whole lines, with no BOM and `\\n` for every line end."""
    name = name_of(path)
    unfinished: list[str] = []  # the pieces of a line whose end is still to come
    with open_binary(path) as file:
        for text in decode(file, name, encoding, errors, size):
            end = text.rfind("\n") + 1
            if end:
                yield "".join([*unfinished, text[:end]])
                unfinished.clear()
            unfinished.append(text[end:])
            if sum(map(len, unfinished)) > MAX_LINE_BYTES:
                limit = f"the limit of {MAX_LINE_BYTES >> 20} MB"
                raise InputError(f"{name} has a line that is longer than {limit}")
    if last := "".join(unfinished):
        yield last


def read_lines(path: Path, encoding: str = "utf-8", errors: Errors | None = None) -> Iterator[str]:
    for block in read_blocks(path, encoding, errors=errors):
        yield from block.removesuffix("\n").split("\n")


def name_of(path: Path) -> str:
    """What a message calls the file."""
    return "standard input" if path == STDIN else str(path)


def is_regular(path: Path) -> bool:
    """Whether it can be read twice, unlike standard input or a pipe."""
    return path != STDIN and path.is_file()


def create_binary(path: Path) -> IO[bytes]:
    """A new file that is compressed according to its name."""
    return _OPENERS.get(path.suffix.lower(), open)(path, "wb")
