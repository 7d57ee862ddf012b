"""Opening users' files."""

import bz2
import codecs
import gzip
import io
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

STDIN = Path("-")
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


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
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}") from None


def read_blocks(path: Path, encoding: str = "utf-8", size: int = 1 << 20) -> Iterator[str]:
    """The text of a file in blocks of whole lines, with no BOM and `\\n` for every line end."""
    name = "standard input" if path == STDIN else path
    advice = f"{name} is not {encoding} text; name its encoding, such as encoding=cp1252 or utf-16"
    with open_binary(path) as binary:
        file = io.TextIOWrapper(binary, encoding)
        try:
            block = file.read(size).removeprefix("\ufeff")
            if block.count("\0") * 10 > len(block):  # UTF-16 Latin text is valid UTF-8
                raise InputError(advice)
            while block:
                rest = "" if block[-1] == "\n" else file.readline(MAX_LINE_BYTES)
                if len(rest) == MAX_LINE_BYTES:
                    limit = f"the limit of {MAX_LINE_BYTES >> 20} MB"
                    raise InputError(f"{name} has a line that is longer than {limit}")
                yield block + rest
                block = file.read(size)
        except UnicodeError:
            raise InputError(advice) from None
        finally:
            file.detach()  # or closing it would close standard input


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    for block in read_blocks(path, encoding):
        yield from block.removesuffix("\n").split("\n")


def create_binary(path: Path) -> IO[bytes]:
    """A new file that is compressed according to its name."""
    return _OPENERS.get(path.suffix.lower(), open)(path, "wb")
