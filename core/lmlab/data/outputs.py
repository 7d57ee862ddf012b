"""Writing users' files: never over an input, and never leaving half of one."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from lmlab.base.errors import InputError

MODEL_MANIFEST = "model.json"


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a file that can't be written, or whose writing would destroy one of `inputs`."""
    if path.is_dir() or not path.parent.is_dir():
        cause = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise InputError(f"cannot write {path}: {cause}")
    for source in inputs:
        is_model = (source / MODEL_MANIFEST).is_file()
        if (path.is_file() or is_model) and lies_in(path, source):
            where = f"lies in {source}, which is" if source.is_dir() else "is"
            raise InputError(f"{path} {where} an input of this command; choose another name")
    with suppress(OSError):  # as in `lmlab run -c - --report a.txt < a.txt`
        if path.is_file() and os.path.samestat(path.stat(), os.fstat(0)):
            raise InputError(f"{path} is this command's standard input; choose another name")


def lies_in(path: Path, place: Path) -> bool:
    """Whether `path` is `place` or is below it, under any of their names."""
    path = path.resolve()
    return place.exists() and any(p.exists() and p.samefile(place) for p in (path, *path.parents))


@contextmanager
def replacing(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A path to write to, which takes the place of the file `path` if the block succeeds."""
    check_output(path, inputs)
    if path.exists() and not path.is_file():  # a pipe or a device can't be replaced
        yield path
        return
    path = path.resolve()
    draft = path.with_name(f".{os.urandom(4).hex()}-{path.name}")
    before = path.stat() if path.exists() else None
    try:
        if before:
            draft.touch(0o600)  # nobody else may open it before it has the old file's mode
        yield draft
        if before:
            with suppress(OSError, AttributeError):  # not allowed, or on Windows
                os.chown(draft, -1, before.st_gid)
            draft.chmod(stat.S_IMODE(before.st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def adding_to(folder: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """An empty folder, whose files are moved into `folder` if the block succeeds."""
    inputs = list(inputs)
    if not folder.is_dir():
        if folder.exists():
            raise InputError(f"cannot write the folder {folder}: it is a file")
        check_output(folder, inputs)
    if (folder / MODEL_MANIFEST).is_file():
        raise InputError(f"{folder} is a model folder; choose another folder")
    with TemporaryDirectory(
        prefix=".lmlab-", dir=folder if folder.is_dir() else folder.parent
    ) as draft:
        yield Path(draft)
        folder.mkdir(exist_ok=True)
        written = sorted(Path(draft).iterdir())
        for path in written:
            check_output(folder / path.name, inputs)
        for path in written:
            with replacing(folder / path.name) as target:
                shutil.copyfile(path, target)
