"""The workspace: a content-addressed store with one folder for each finished stage.

An entry is built aside under its key's lock and renamed into place, so it is whole or absent.
Its `entry.json` holds the digest of each file, so damage is noticed and the entry rebuilt.
"""

import errno
import json
import os
import re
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
_MANIFEST = "entry.json"


def default_workspace() -> Path:
    if chosen := os.environ.get("LMLAB_WORKSPACE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("lmlab")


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
            entry = cls(folder, **json.loads((folder / _MANIFEST).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        return entry if entry.digest == digests.of_value(entry.files) else None

    def is_whole(self) -> bool:
        try:
            return all(digests.of_file(self.folder / n) == d for n, d in self.files.items())
        except OSError:
            return False


@dataclass(frozen=True)
class Usage:
    stage: str
    folder: Path
    size: int
    last_used: float


class Store:
    def __init__(self, workspace: str | Path | None = None) -> None:
        self.workspace = Path(workspace or default_workspace()).expanduser().absolute()
        self.root = self.workspace / "lmlab-store"

    def check_writable(self) -> None:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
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
        draft, checkpoints = (self.root / name / key for name in UNFINISHED)
        with self._explained(), self._lock(key):
            if (entry := self.peek(stage, key)) and entry.is_whole():
                return entry
            for stale in folder, draft:
                shutil.rmtree(stale, ignore_errors=True)
            result, scratch = draft / "result", draft / "scratch"
            try:
                for needed in result, scratch, folder.parent:
                    needed.mkdir(parents=True, exist_ok=True)
                began = time.perf_counter()
                write(result, scratch, checkpoints)
                files = digests.of_folder(result)
                seconds = round(time.perf_counter() - began, 4)
                facts: Any = {"files": files, "digest": digests.of_value(files), "seconds": seconds}
                (result / _MANIFEST).write_text(json.dumps(facts), encoding="utf-8")
                result.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            shutil.rmtree(checkpoints, ignore_errors=True)
            return Entry(folder, **facts)

    def usage(self) -> Iterator[Usage]:
        """Everything that lmlab wrote here."""
        for stage in (*STAGES, *UNFINISHED):
            for folder in sorted((self.root / stage).glob("*")):
                if not re.fullmatch("[0-9a-f]{32}", folder.name) or folder.is_symlink():
                    continue
                with suppress(OSError):  # another run may be removing it
                    if files := self._written(stage, folder):
                        size = sum(path.lstat().st_size for path in files)
                        yield Usage(stage, folder, size, folder.stat().st_mtime)

    def remove(self, usage: Usage) -> bool:
        """Delete an entry, unless it is being built. Files that others put into it are left."""
        try:
            with self._lock(usage.folder.name, timeout=0):
                for path in self._written(usage.stage, usage.folder):
                    path.unlink(missing_ok=True)
                for parent, _, _ in os.walk(usage.folder, topdown=False):
                    with suppress(OSError):
                        Path(parent).rmdir()
        except TimeoutError:
            return False
        return True

    def _written(self, stage: str, folder: Path) -> list[Path]:
        """lmlab's files in a folder. The manifest is last, so a cut-off removal can be redone."""
        present = [Path(parent, name) for parent, _, names in os.walk(folder) for name in names]
        manifest = folder / _MANIFEST
        if entry := Entry.read(folder):
            listed = {folder / name for name in entry.files}
            return [*(path for path in present if path in listed), manifest]
        # With no list of files, the key's lock is the proof that lmlab made the folder.
        made_here = (self.root / "locks" / folder.name).exists()
        if made_here and (stage in UNFINISHED or manifest in present):
            return sorted(present, key=manifest.__eq__)
        return []

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
                raise
            problem = f"cannot write to the workspace {self.workspace}: {error.strerror}"
            remedy = "make room with lmlab cache prune, or choose another with --workspace"
            raise LmlabError(f"{problem}; {remedy}") from error

    def _lock(self, key: str, timeout: float = -1) -> Any:
        from filelock import FileLock

        (self.root / "locks").mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "locks" / key, timeout=timeout)
