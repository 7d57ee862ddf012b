"""Several languages or domains as one corpus."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import Field

from lmlab import Corpus, CorpusOfParts, InputError
from lmlab_corpora import folders
from lmlab_corpora.files import FileOptions, Files
from lmlab_corpora.split_names import split_in


class Mix(CorpusOfParts, FileOptions):
    """A folder with one file or corpus folder for each language or domain.

    Scores are given for each part as well as in all. Aligned files are split at the same rows, so
    no translation of a test sentence is in train. A line's label is the name of its part.
    """

    path: Path = Field(description="The folder, or a glob that matches the parts.")

    def parts(self) -> Mapping[str, Corpus]:
        paths = self._paths()
        options = {name: getattr(self, name) for name in [*FileOptions.model_fields, "documents"]}
        named = zip(_names(paths), paths, strict=True)
        return {name: Files(path=path, **options) for name, path in named}

    def files_left_out(self) -> Sequence[Path]:
        others = folders.left_out(self.path, set(self._paths())) if self.path.is_dir() else []
        return [*others, *super().files_left_out()]

    def _paths(self) -> list[Path]:
        if self.path.is_file():
            raise InputError(f"mix takes a folder with a file for each part, not {self.path}")
        is_folder = self.path.is_dir()
        paths = folders.with_text(self.path) if is_folder else folders.matches(str(self.path))
        if not paths:
            problem = "no text file or table in" if is_folder else "no such file or folder:"
            raise InputError(f"{problem} {self.path}")
        by_split = {split: path.name for path in paths if (split := split_in(path.name))}
        if len(by_split) > 1:
            first, second, *_ = by_split.values()
            raise InputError(
                f"{first} and {second} in {self.path} are splits, not parts; give each part a "
                "folder of its own, with its train, valid and test files"
            )
        return paths


def _names(paths: Sequence[Path]) -> list[str]:
    """The first piece that tells them apart: `eng` for `eng.txt`, `news.eng` or `eng/news.txt`."""
    pieces = [[*path.name.split("."), *reversed(path.parent.parts)] for path in paths]
    telling = (names for names in zip(*pieces, strict=False) if len(set(names)) == len(paths))
    whole = [path.name for path in paths]
    names = next(telling, whole if len(set(whole)) == len(paths) else list(map(str, paths)))
    return [os.fsencode(name).decode(errors="backslashreplace") for name in names]
