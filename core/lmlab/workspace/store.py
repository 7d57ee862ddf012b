"""The workspace: a content-addressed store with one folder for each finished stage.

An entry is built aside under its key's lock and renamed into place, so it is whole or absent.
Its `entry.json` holds the digest of each file, so damage is noticed and the entry rebuilt.
"""

import errno
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lmlab.base import digests
from lmlab.base.errors import InputError, LmlabError

STAGES = ("text", "tokenizer", "tokens", "speller", "model", "evaluation")
UNFINISHED = ("drafts", "checkpoints")
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
MANIFEST = "entry.json"
MARK = ".made-by-lmlab"
"""An empty file that lets pruning take a folder whose manifest is missing or damaged."""


@dataclass(frozen=True)
class Entry:
    folder: Path
    files: dict[str, str]
    digest: str
    """Of the content. Later stages are keyed by it, since some trainers don't repeat."""
    seconds: float

    @classmethod
    def read(cls, folder: Path) -> "Entry | None":
        """None if the manifest is missing or damaged."""
        try:
            entry = cls(folder, **json.loads((folder / MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        return entry if entry.digest == digests.of_value(entry.files) else None

    def is_whole(self) -> bool:
        try:
            return all(digests.of_file(self.folder / n) == d for n, d in self.files.items())
        except OSError:
            return False

    def part(self, name: str) -> "Entry":
        """One subfolder, with a digest of its own."""
        inside = {n: d for n, d in self.files.items() if n.startswith(f"{name}/")}
        files = {n.removeprefix(f"{name}/"): digest for n, digest in inside.items()}
        return Entry(self.folder / name, files, digests.of_value(files), 0.0)


class Store:
    def __init__(self, workspace: str | Path | None = None) -> None:
        named = workspace or os.environ.get("LMLAB_WORKSPACE")
        self.is_private = not named
        """The default workspace holds copies of its user's corpora, so nobody else may enter."""
        self.workspace = Path(named or _cache_folder()).expanduser().absolute()
        self.root = self.workspace / "lmlab-store"

    def create(self) -> None:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            if self.is_private and self.root.stat().st_mode & 0o077:
                self.root.chmod(0o700)
        except OSError as error:
            problem = f"cannot use the workspace {self.workspace}: {error.strerror}"
            raise InputError(f"{problem}; choose another with --workspace") from None

    def peek(self, stage: str, key: str) -> Entry | None:
        """The entry as its manifest describes it, without reading its files."""
        if entry := Entry.read(self.root / stage / key):
            with suppress(OSError):
                os.utime(entry.folder)  # pruning goes by last use
        return entry

    def build(self, stage: str, key: str, write: Callable[[Path, Path, Path], None]) -> Entry:
        """The whole entry, made by `write(folder, scratch, checkpoints)` unless another has."""
        folder = self.root / stage / key
        draft, kept = (self.root / name / key for name in UNFINISHED)
        result, scratch, checkpoints = draft / "result", draft / "scratch", kept / "state"
        with self.explained(), self.locked(key):
            if (entry := self.peek(stage, key)) and entry.is_whole():
                return entry
            for stale in folder, draft:
                shutil.rmtree(stale, ignore_errors=True)
            try:
                for needed in draft, kept:
                    needed.mkdir(parents=True, exist_ok=True)
                    (needed / MARK).touch()
                for needed in result, scratch, folder.parent:
                    needed.mkdir(exist_ok=True)
                began = time.perf_counter()
                try:
                    write(result, scratch, checkpoints)
                except Exception as error:
                    _blame_a_full_disk(error, scratch)
                    raise
                files = digests.of_folder(result)
                seconds = round(time.perf_counter() - began, 4)
                facts: Any = {"files": files, "digest": digests.of_value(files), "seconds": seconds}
                (result / MANIFEST).write_text(json.dumps(facts), encoding="utf-8")
                (result / MARK).touch()
                result.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
                if folder.exists() or not checkpoints.exists():
                    shutil.rmtree(kept, ignore_errors=True)
            return Entry(folder, **facts)

    @contextmanager
    def locked(self, key: str, timeout: float = -1) -> Iterator[None]:
        """The lock's file exists only while it is held, or if its holder was killed."""
        from filelock import FileLock

        path = self.root / "locks" / key
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path, timeout=timeout):
            try:
                yield
            finally:
                with suppress(OSError):  # Windows refuses, and there the library deletes it
                    path.unlink()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            problem = f"cannot write to the workspace {self.workspace}: {error.strerror}"
            remedy = "make room with lmlab cache prune, or choose another with --workspace"
            raise LmlabError(f"{problem}; {remedy}") from error


def _blame_a_full_disk(error: Exception, folder: Path) -> None:
    """numpy and safetensors report a failed write without its error number. So after any error
    from a library, try a write of our own, which raises if there is no room."""
    if isinstance(error, LmlabError):
        return
    largest = max((p.stat().st_size for p in folder.parent.rglob("*") if p.is_file()), default=0)
    with (folder / "probe").open("wb") as file:
        file.seek(largest)
        file.write(bytes(1 << 20))


def _cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("lmlab")
