"""The layouts in which analogies are published. Each gives a, b, c, d and the section."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

from lmlab import InputError
from lmlab.data import Column, Table, format_of, is_about_data, read_lines

_BATS = "if it holds pairs of words, as BATS does, give layout=bats"


def from_rows(table: Table, columns: Sequence[Column]) -> list[list[str]]:
    """An analogy in each row of a table, or on each line below word2vec's `: section` lines."""
    path = table.path
    if path.is_dir():
        raise InputError(f"{path} is a folder; {_BATS}")
    is_text, chosen = format_of(path) == "text", any(column.given for column in columns)
    if is_text and not chosen and any(line[:1] == ":" for line in read_lines(path, table.encoding)):
        rows = list(_in_sections(path, table.encoding))
    elif table.width == 2:
        raise table.refusal("has two columns, and an analogy has four words", _BATS)
    else:
        found = table.rows(columns, ordered=True, starts_with_item=_starts_with_analogy)
        rows = [(line, [(cell or "").strip() for cell in cells]) for line, cells in found]
    for line, cells in rows:
        if len(cells) != 5 or not all(cells[:4]):
            words = sum(map(bool, cells[:-1]))
            raise InputError(f"{path}, line {line}: an analogy has four words, not {words}")
    return [cells for _, cells in rows]


def from_word_pairs(path: Path, encoding: str) -> list[list[str]]:
    """BATS (Gladkova et al. 2016): each file is a section, and any two of its lines an analogy."""
    analogies = []
    files = sorted(path.rglob("[!.]*.txt")) if path.is_dir() else [path]
    for file in [file for file in files if not is_about_data(file)]:
        pairs = []
        for line, words in _words(file, encoding):
            if len(words) != 2:
                raise InputError(f"{file}, line {line}: a pair has two words, not {len(words)}")
            pairs.append(words)
        analogies += [[*first, *second, file.stem] for first, second in permutations(pairs, 2)]
    return analogies


def _in_sections(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    section = ""
    for line, words in _words(path, encoding):
        if words[0].startswith(":"):
            section = " ".join(words)[1:].strip()
        else:
            yield line, [*words, section]


def _words(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """Of each line that is neither blank nor a comment. Only ASCII white space parts words."""
    for line, text in enumerate(read_lines(path, encoding), 1):
        words = [word.decode() for word in text.encode().split()]
        if words and words[0] != "#":
            yield line, words


def _starts_with_analogy(rows: list[list[str]]) -> bool:
    """Analogies share their words with one another, and headings don't."""
    below = {word for cells in rows[1:] for word in cells[:4]}
    return not below or len(below.intersection(rows[0][:4])) >= 2
