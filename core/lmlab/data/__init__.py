"""Text, tokens and users' files. The names here are public, for plugins that use files."""

from lmlab.data.cleaning import Cleaning
from lmlab.data.files import (
    STDIN,
    Encoding,
    create_binary,
    format_suffix,
    open_binary,
    read_blocks,
    read_lines,
)
from lmlab.data.streams import datasets_library
from lmlab.data.tables import TABLE_SUFFIXES, Column, read_table
from lmlab.data.vocabulary import Spacing

__all__ = [
    "STDIN",
    "TABLE_SUFFIXES",
    "Cleaning",
    "Column",
    "Encoding",
    "Spacing",
    "create_binary",
    "datasets_library",
    "format_suffix",
    "open_binary",
    "read_blocks",
    "read_lines",
    "read_table",
]
