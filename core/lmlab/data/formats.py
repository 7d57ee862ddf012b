"""What a file's suffix says about its format. Nothing here looks inside a file."""

from pathlib import Path

from lmlab.base.errors import InputError
from lmlab.data.files import format_suffix

_TABLES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
}
_FORMATS = {**_TABLES, ".conllu": "conllu", ".conll": "conllu"}
TABLE_SUFFIXES = tuple(_TABLES)
TABLE_FORMATS = frozenset(_TABLES.values())

_UNPACK = "unpack it first"
_EXPORT = "save it as text or CSV first"
_NOT_DATA = "give a text file or a table"
_BINARY = (  # suffixes, what they stand for, and what to do
    (".zip", "a ZIP archive", _UNPACK),
    (".tar .tgz .tbz2 .txz", "a tar archive", _UNPACK),
    (".7z", "a 7-Zip archive", _UNPACK),
    (".rar", "a RAR archive", _UNPACK),
    (".lz4 .br .lzma .z", "compressed in a way that lmlab can't read", _UNPACK),
    (".xlsx .xls .xlsm", "an Excel workbook", _EXPORT),
    (".docx .doc", "a Word document", _EXPORT),
    (".odt .ods", "an OpenDocument file", _EXPORT),
    (".rtf", "an RTF document", _EXPORT),
    (".pdf", "a PDF document", _EXPORT),
    (".epub", "an EPUB book", _EXPORT),
    (".sqlite .db", "a database", _EXPORT),
    (".arrow .feather", "an Arrow file", "save it as Parquet first"),
    (".klm .binary .trie", "a KenLM binary model", _NOT_DATA),
    (".ftz", "a quantized fastText model", _NOT_DATA),
    (".bin", "a binary file, such as a KenLM, fastText or word2vec model", _NOT_DATA),
    (".safetensors .gguf .onnx .pth .ckpt", "a network's weights", _NOT_DATA),
    (".npy .npz", "a NumPy file", _NOT_DATA),
    (".pkl .pickle", "a Python pickle", _NOT_DATA),
)


def format_of(path: Path) -> str:
    """`csv`, `tsv`, `jsonl`, `parquet`, `conllu` or else `text`. A binary format is an error."""
    suffix = format_suffix(path)
    for suffixes, name, remedy in _BINARY:
        if suffix in suffixes.split():
            raise InputError(f"by its suffix, {path} is {name}; {remedy}")
    return _FORMATS.get(suffix, "text")


def is_about_data(path: Path) -> bool:
    """Whether it is a README or a licence, which come with data sets and are no part of them."""
    return path.name.upper().startswith(("README", "LICENSE", "LICENCE"))
