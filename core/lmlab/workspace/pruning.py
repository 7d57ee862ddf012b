"""What the workspace holds, and making room in it. Only files that lmlab wrote are deleted."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lmlab.workspace.store import MANIFEST, MARK, STAGES, UNFINISHED, Entry, Store


@dataclass(frozen=True)
class Usage:
    stage: str
    folder: Path
    size: int
    """A file that several entries share counts for each in part."""
    last_used: float


def usage(store: Store) -> Iterator[Usage]:
    """Everything that lmlab wrote here."""
    for stage in (*STAGES, *UNFINISHED):
        for folder in sorted((store.root / stage).glob("*")):
            if not re.fullmatch("[0-9a-f]{32}", folder.name) or folder.is_symlink():
                continue
            with suppress(OSError):  # another run may be removing it
                if files := list(map(os.lstat, _written(folder))):
                    size = sum(file.st_size // file.st_nlink for file in files)
                    yield Usage(stage, folder, size, folder.stat().st_mtime)


def remove(store: Store, entry: Usage) -> bool:
    """Delete an entry, unless it is being built. Files that others put into it are left."""
    try:
        with store.locked(entry.folder.name, timeout=0):
            for path in _written(entry.folder):
                Path(path).unlink(missing_ok=True)
            for parent, _, _ in os.walk(entry.folder, topdown=False):
                with suppress(OSError):
                    Path(parent).rmdir()
    except (TimeoutError, PermissionError):  # in a shared workspace it may be another user's
        return False
    return True


def keep_within(store: Store, limit: int, unused_since: float) -> None:
    """Bring the workspace down to `limit` bytes, as far as entries unused since then allow.
    Those that are cheapest to build again, for each byte, go first."""
    entries = list(usage(store))
    if (excess := sum(entry.size for entry in entries) - limit) <= 0:
        return
    for entry in sorted((e for e in entries if e.last_used < unused_since), key=_worth):
        if excess > 0 and remove(store, entry):
            excess -= entry.size


def _worth(found: Usage) -> float:
    """Seconds of work for each byte. A checkpoint holds an unknown amount, so it goes last."""
    if found.stage == "checkpoints":
        return float("inf")
    entry = Entry.read(found.folder)
    return entry.seconds / max(found.size, 1) if entry else 0


def _written(folder: Path) -> list[str]:
    """lmlab's files in a folder. Its own two come last, so a cut-off removal can be redone."""
    present = [f"{parent}{os.sep}{name}" for parent, _, names in os.walk(folder) for name in names]
    own = [str(folder / name) for name in (MANIFEST, MARK) if (folder / name).is_file()]
    if entry := Entry.read(folder):
        listed = {os.path.normpath(f"{folder}{os.sep}{name}") for name in entry.files}
        return [path for path in present if path in listed] + own
    return [path for path in present if path not in own] + own if (folder / MARK).exists() else []
