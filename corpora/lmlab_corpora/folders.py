"""Which files of a folder belong to which split."""

import glob
import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from lmlab import InputError
from lmlab.data import TABLE_SUFFIXES, format_suffix, is_about_data
from lmlab_corpora.split_names import WORDS, split_in

_TEXT_SUFFIXES = {
    *TABLE_SUFFIXES,
    *("", ".txt", ".text", ".raw", ".tokens", ".tok", ".src", ".tgt", ".conllu", ".conll"),
    *(f".{word}" for words in WORDS.values() for word in words),
}
_NUMBER_OR_LANGUAGE = re.compile(r"\.(\d+|[a-z]{2})")  # train.003, train.en
_NO_LANGUAGE = re.compile(r"\.(py|sh|md|js|ts|rb|pl|rs|go|cc|cs|jl|hs|kt|pt|pb|db|so|ft|lm)")

_NUMBER = re.compile(r"(?<![v\d])\d+(?![a-z\d])", re.I)  # not the 10 of `10M` or the 2 of `v2`
_OF_TOTAL = re.compile(r"-of-\d+(-[0-9a-f]+)?")  # train-00000-of-00002-9f86d081.parquet


def files_by_split(folder: Path, named: Mapping[str, str | None]) -> dict[str, list[Path]]:
    """`named` holds the user's choice for each split: a file, a subfolder or a glob."""
    chosen = {split: _chosen(folder, split, name) for split, name in named.items() if name}
    taken = [file for files in chosen.values() for file in files]
    if len(set(taken)) < len(taken):
        raise InputError(f"{'= and '.join(chosen)}= must not share a file of {folder}")
    ambiguous = {}
    for split in [split for split in WORDS if split not in chosen]:
        entries = [path for path in _visible(folder) if split_in(path.name) == split]
        free = {path: sorted(set(_text_files(path)).difference(taken)) for path in entries}
        names = [path.name for path, files in free.items() if files]
        chosen[split] = [file for files in free.values() for file in files]
        if len(names) > 1 and not _are_shards(names):
            ambiguous[split] = names
    if ambiguous:
        split, (first, second, *_) = next(iter(ambiguous.items()))
        example = ":".join(f"{split}={names[0]}" for split, names in ambiguous.items())
        raise InputError(
            f"{folder} has both {first} and {second} for {split}; "
            f"choose one, as in {example}, or give a glob there to join several"
        )
    if not any(chosen.values()):
        raise InputError(
            f"{folder} has no train, valid or test file that is text or a table; name them, as in "
            f"train=FILE:valid=FILE, or read many as one text with a glob: '{folder / '*.txt'}', "
            f"or as languages or domains with mix:path={folder}"
        )
    return {split: chosen[split] for split in WORDS if chosen[split]}


def with_text(folder: Path) -> list[Path]:
    """Its files that are text or tables, and its subfolders that hold some."""
    return [path for path in _visible(folder) if _text_files(path)]


def left_out(folder: Path, read: set[Path]) -> list[Path]:
    """The other visible files. A subfolder of which nothing is read stands for all its files."""
    entered = {folder, *(parent for file in read for parent in file.parents)}

    def below(path: Path) -> list[Path]:
        if path in entered:
            return [file for inner in _visible(path) for file in below(inner)]
        return [] if path in read else [path]

    return below(folder)


def matches(pattern: str, folder: Path = Path()) -> list[Path]:
    """What a glob matches. A name that exists, such as `d[1].txt`, is no glob."""
    if (folder / pattern).exists():
        return [folder / pattern]
    found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
    return [folder / name for name in sorted(found)]


def _chosen(folder: Path, split: str, name: str) -> list[Path]:
    """A file that the user names is read whatever its suffix."""
    paths = matches(name, folder)
    files = [file for path in paths for file in (_text_files(path) if path.is_dir() else [path])]
    if not files:
        raise InputError(f"{split}={name} matches no file in {folder}")
    return list(dict.fromkeys(files))


def _visible(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~"))]


def _text_files(path: Path) -> list[Path]:
    if path.is_dir():
        return [file for inner in _visible(path) for file in _text_files(inner)]
    suffix = format_suffix(path)
    is_text = suffix in _TEXT_SUFFIXES or (
        _NUMBER_OR_LANGUAGE.fullmatch(suffix) and not _NO_LANGUAGE.fullmatch(suffix)
    )
    return [path] if is_text and not is_about_data(path) else []


def _are_shards(names: list[str]) -> bool:
    """Shards differ only in a number that counts up or is padded, unlike sizes such as 10, 100."""
    names = [_OF_TOTAL.sub("", name) for name in names]
    if len({_NUMBER.sub("0", name) for name in names}) > 1:
        return False
    varying = [
        each for each in zip(*map(_NUMBER.findall, names), strict=True) if len(set(each)) > 1
    ]
    if len(varying) != 1:
        return False
    padded = any(len(number) > 1 and number.startswith("0") for number in varying[0])
    return padded or all(b == a + 1 for a, b in pairwise(sorted(map(int, varying[0]))))
