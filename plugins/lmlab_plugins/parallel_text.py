"""A folder of aligned texts, one file for each language."""

from pathlib import Path

from lmlab import InputError
from lmlab.data import format_of, is_about_data, read_lines


def read_parallel(folder: Path, encoding: str) -> tuple[dict[str, list[str]], int]:
    """By language, the rows that every language has; and how many rows only some have."""
    paths = [path for path in sorted(folder.glob("[!.]*")) if path.is_file()]
    paths = [path for path in paths if not is_about_data(path)]
    stems = [path.name.partition(".")[0] for path in paths]
    names = stems if len(set(stems)) == len(stems) else [path.name for path in paths]
    texts = []
    for path in paths:
        if (format := format_of(path)) != "text":
            raise InputError(f"{path} is {format}; parallel files must be plain text")
        texts.append(list(read_lines(path, encoding)))
    shortest = min(map(len, texts), default=0)
    for path, lines in zip(paths, texts, strict=True):
        if any(map(str.strip, lines[shortest:])):
            other = paths[[len(text) for text in texts].index(shortest)].name
            found = f"{path} has {len(lines)} lines and {other} has {shortest}"
            raise InputError(f"{found}; parallel files must be aligned")
    filled = [row for row in zip(*texts, strict=False) if any(map(str.strip, row))]
    whole = [row for row in filled if all(map(str.strip, row))]
    if len(texts) < 2 or not whole:
        raise InputError(f"parallel={folder} must be a folder with two or more texts")
    by_language = dict(zip(names, map(list, zip(*whole, strict=True)), strict=True))
    return by_language, len(filled) - len(whole)
