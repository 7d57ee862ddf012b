"""Text, tokens and users' files. The names here are public, for plugins that use files."""

from lmlab.data.cleaning import Cleaning
from lmlab.data.columns import Column, number_in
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
from lmlab.data.passages import PUNCTUATION, UNSPACED, Passage, PassageColumns, describe_gaps
from lmlab.data.streams import datasets_library
from lmlab.data.tables import Header, Table, read_table
from lmlab.data.vocabulary import Spacing

__all__ = [
    "PUNCTUATION",
    "STDIN",
    "TABLE_FORMATS",
    "TABLE_SUFFIXES",
    "UNSPACED",
    "Cleaning",
    "Column",
    "Documents",
    "Encoding",
    "Errors",
    "Header",
    "Passage",
    "PassageColumns",
    "Spacing",
    "Table",
    "create_binary",
    "datasets_library",
    "describe_gaps",
    "format_of",
    "format_suffix",
    "is_about_data",
    "is_regular",
    "name_of",
    "number_in",
    "open_binary",
    "read_blocks",
    "read_lines",
    "read_table",
]
