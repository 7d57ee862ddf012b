"""Saved models: `model.json` names the components and holds the digest of every other file."""

import json
import os
import shutil
from pathlib import Path
from typing import Any, cast

from lmlab.arrays.stored import save_in
from lmlab.base import digests, fingerprint
from lmlab.base.context import Context
from lmlab.base.errors import InputError, LmlabError, explain
from lmlab.catalog import options
from lmlab.components.models import FittedModel, Model
from lmlab.components.tokenizer import Tokenizer
from lmlab.data.cleaning import Cleaning
from lmlab.data.text import Lexicon
from lmlab.trained.model import Config, TrainedModel
from lmlab.trained.speller import Speller

FORMAT = 1
_MANIFEST = "model.json"
_MARK = "lmlab_model_format"


def check_target(folder: Path) -> None:
    """Refuse to replace anything but an empty folder, or a model with nothing else in it."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    try:
        ours = {_MANIFEST, *_manifest(folder)["files"]}
    except (InputError, KeyError):
        raise InputError(f"{folder} exists and is not a model; choose another folder") from None
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    if others := sorted(present - ours):
        raise InputError(f"{folder} holds {others[0]}, which replacing the model would delete")


def save(model: TrainedModel, folder: Path) -> None:
    check_target(folder)
    folder = folder.resolve()
    draft, old = (folder.with_name(f".{folder.name}-{os.urandom(4).hex()}") for _ in range(2))
    draft.mkdir(parents=True)
    try:
        _write(model, draft)
        if folder.exists():
            folder.rename(old)
        draft.rename(folder)
    finally:
        if old.exists() and not folder.exists():
            old.rename(folder)
        for leftover in draft, old:
            shutil.rmtree(leftover, ignore_errors=True)


def _write(model: TrainedModel, folder: Path) -> None:
    config = model.config
    save_in(folder / "lexicon", model.lexicon)
    save_in(folder / "tokenizer", model.tokenizer)
    if config.model:
        save_in(folder / "model", model.fitted)
    if model.speller:
        save_in(folder / "speller", model.speller)
    manifest = {
        _MARK: FORMAT,
        "labels": config.labels,
        "seed": config.seed,
        "cleaning": model.cleaning.model_dump(),
        "tokenizer": options.to_json(config.tokenizer),
        "model": config.model and options.to_json(config.model),
        "versions": fingerprint.versions(),
        "files": digests.of_folder(folder),
    }
    manifest["digest"] = digests.of_value(manifest)
    (folder / _MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def _manifest(folder: Path) -> dict[str, Any]:
    if not (folder / _MANIFEST).is_file():
        raise InputError(f"{folder} is not a model folder: it has no {_MANIFEST}")
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        newer = manifest[_MARK] > FORMAT
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / _MANIFEST} is damaged, or is not lmlab's") from None
    if newer:
        found = f"{folder} has model format {manifest[_MARK]}"
        raise InputError(f"{found}, and this lmlab reads up to {FORMAT}; upgrade lmlab")
    return manifest


def load(folder: Path, context: Context) -> TrainedModel:
    manifest = _manifest(folder)
    if manifest.pop("digest", None) != digests.of_value(manifest):
        raise InputError(f"{folder / _MANIFEST} is damaged; fit the model again")
    for name, digest in manifest["files"].items():
        if not (folder / name).is_file() or digests.of_file(folder / name) != digest:
            raise InputError(f"{folder / name} is damaged or missing; fit the model again")
    try:
        model = manifest["model"] and cast(Model, options.from_json(manifest["model"]))
        tokenizer = cast(Tokenizer, options.from_json(manifest["tokenizer"]))
        config = Config(tokenizer, model, manifest["labels"], manifest["seed"])
        fitted = model.load(folder / "model") if model else FittedModel()
        fitted.use(context)
        return TrainedModel(
            config,
            Cleaning(**manifest["cleaning"]),
            Lexicon.load(folder / "lexicon"),
            config.effective_tokenizer.load(folder / "tokenizer"),
            fitted,
            Speller.load(folder / "speller") if (folder / "speller").is_dir() else None,
        )
    except LmlabError:
        raise
    except Exception as error:
        raise InputError(f"cannot load {folder}: {explain(error)}") from error
