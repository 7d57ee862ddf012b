"""Experiment files: the flags of `lmlab run` in TOML, with paths relative to the file."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from lmlab.base.errors import InputError, suggest
from lmlab.catalog import plugin_files, specs
from lmlab.data.files import read_blocks
from lmlab.report import FORMATS

_SPECS = {
    "corpus": "corpus",
    "tokenizers": "tokenizer",
    "models": "model",
    "evaluators": "evaluator",
}


class _Keys(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)

    corpus: str | list[str] = []
    tokenizers: str | list[str] = []
    models: str | list[str] = []
    evaluators: str | list[str] = []
    plugins: list[str] = []
    split: Literal["valid", "test"] = "valid"
    seed: int = 0
    seeds: int = 1
    format: Literal[FORMATS] = "table"  # type: ignore[valid-type]
    confounds: bool = False
    report: str = ""
    jobs: int = 1
    scheduler: str = ""
    threads: int = 1
    device: str = ""
    memory: str = ""
    workspace: str = ""


def read(path: Path, **overrides: Any) -> dict[str, Any]:
    """The keys that the file sets, with `overrides` in place of those of the same name."""
    try:
        found = tomllib.loads("".join(read_blocks(path)))
        _Keys(**found)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not a TOML experiment file: {error}") from None
    except ValidationError as errors:
        first = errors.errors()[-1]
        raise InputError(
            f"{path}: {first['loc'][0]} is not valid: {first['msg'].lower()}"
        ) from None
    for key in found.keys() - _Keys.model_fields.keys():
        raise InputError(f"{path}: there is no key '{key}'; {suggest(key, _Keys.model_fields)}")
    if not found:
        raise InputError(f"{path} sets nothing")
    base = path.parent
    found = {key: value for key, value in found.items() if key not in overrides}
    for key in found.keys() & {"report", "workspace"}:
        found[key] = base / Path(found[key]).expanduser()
    if "plugins" in found:
        found["plugins"] = [base / plugin for plugin in found["plugins"]]
    plugin_files.load((found | overrides).get("plugins", ()))  # specs may name their components
    for key in [key for key in _SPECS if key in found]:
        found[key] = specs.choices(found[key], _SPECS[key], base)
    return found | overrides
