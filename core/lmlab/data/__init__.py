"""Text, tokens and users' files. The names here are public, for plugins that use files."""

from lmlab.data.cleaning import Cleaning
from lmlab.data.columns import Column
from lmlab.data.decoding import Errors
from lmlab.data.documents import Documents
from lmlab.data.files import (
    STDIN,
    Encoding,
    create_binary,
    format_suffix,
    is_regular,
    name_of,
    open_binary,
    read_blocks,
    read_lines,
)
from lmlab.data.formats import TABLE_FORMATS, TABLE_SUFFIXES, format_of, is_about_data
from lmlab.data.streams import datasets_library
from lmlab.data.tables import Header, Table, read_table
from lmlab.data.vocabulary import Spacing

__all__ = [
    "STDIN",
    "TABLE_FORMATS",
    "TABLE_SUFFIXES",
    "Cleaning",
    "Column",
    "Documents",
    "Encoding",
    "Errors",
    "Header",
    "Spacing",
    "Table",
    "create_binary",
    "datasets_library",
    "format_of",
    "format_suffix",
    "is_about_data",
    "is_regular",
    "name_of",
    "open_binary",
    "read_blocks",
    "read_lines",
    "read_table",
]
