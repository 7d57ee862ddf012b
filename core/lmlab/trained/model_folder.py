"""Model folders: `model.json` names the components and holds the digest of every other file."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from lmlab.arrays.stored import Stored, save_in
from lmlab.base import digests, fingerprint
from lmlab.base.errors import InputError
from lmlab.data.cleaning import Cleaning
from lmlab.data.outputs import MODEL_MANIFEST, lies_in

FORMAT = 2
_MARK = "lmlab_model_format"
_DRAFT = ".lmlab-draft-"


def check_target(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse to replace anything but an empty folder, or a model with nothing else in it."""
    if folder.is_file():
        raise InputError(f"{folder} exists and is not a model; choose another folder")
    if used := [path for path in inputs if lies_in(path, folder)]:
        raise InputError(f"{folder} holds {used[0]}, an input of this model; choose another folder")
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    if not (present := {name for name in names if not name.startswith(_DRAFT)}):
        return
    try:
        ours = {MODEL_MANIFEST, *_manifest(folder)["files"]}
    except (InputError, KeyError):
        raise InputError(f"{folder} exists and is not a model; choose another folder") from None
    if others := sorted(present - ours):
        raise InputError(f"{folder} holds {others[0]}, which replacing the model would delete")


def write(folder: Path, parts: Mapping[str, Stored | None], facts: Mapping[str, Any]) -> None:
    """Save each part as a subfolder, and the facts in the manifest.

    Only the folder's content is replaced, so it keeps its mode, and a shell may stand in it.
    """
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    draft = Path(mkdtemp(prefix=_DRAFT, dir=folder))
    new, old = draft / "new", draft / "old"
    try:
        new.mkdir()
        old.mkdir()
        for name, part in parts.items():
            if part is not None:
                save_in(new / name, part)
        files = digests.of_folder(new)
        manifest = {_MARK: FORMAT, **facts, "versions": fingerprint.versions(), "files": files}
        manifest["digest"] = digests.of_value(manifest)
        (new / MODEL_MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        moves = [(path, old / path.name) for path in folder.iterdir() if path.name != draft.name]
        _move_all_or_none(moves + [(path, folder / path.name) for path in new.iterdir()])
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if not existed and not any(folder.iterdir()):
            folder.rmdir()


def _move_all_or_none(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            done.append((source, source.rename(target)))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of a folder whose files are all as they were written."""
    manifest = _manifest(folder)
    if manifest.pop("digest", None) != digests.of_value(manifest):
        raise InputError(f"{folder / MODEL_MANIFEST} is damaged; fit the model again")
    for name, digest in manifest["files"].items():
        if not (folder / name).is_file() or digests.of_file(folder / name) != digest:
            raise InputError(f"{folder / name} is damaged or missing; fit the model again")
    if manifest[_MARK] == 1:
        manifest["cleaning"] = Cleaning.of_format_1(manifest["cleaning"]).model_dump()
    return manifest


def _manifest(folder: Path) -> dict[str, Any]:
    path = folder / MODEL_MANIFEST
    if not path.is_file():
        raise InputError(f"{folder} is not a model folder: it has no {MODEL_MANIFEST}")
    try:
        manifest = json.loads(path.read_bytes())
        newer = manifest[_MARK] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or is not lmlab's") from None
    if newer:
        found = f"{folder} has model format {manifest[_MARK]}"
        raise InputError(f"{found}, and this lmlab reads up to {FORMAT}; upgrade lmlab")
    return manifest
