"""Experiment files: the flags of `lmlab run` in TOML, with paths relative to the file."""

import tomllib
from pathlib import Path
from typing import Any, Literal, get_type_hints

from pydantic import TypeAdapter, ValidationError

from lmlab.base.errors import InputError, suggest
from lmlab.base.settings import SETTINGS, SweepSettings
from lmlab.catalog import plugin_files, specs
from lmlab.data.files import read_blocks
from lmlab.report import FORMATS

_SPECS = {
    "corpus": "corpus",
    "on": "corpus",
    "tokenizers": "tokenizer",
    "models": "model",
    "evaluators": "evaluator",
}
_OUTPUT: dict[str, Any] = {
    "format": Literal[FORMATS],
    "confounds": bool,
    "summary": bool,
    "report": str,
}


def read(path: Path, **overrides: Any) -> dict[str, Any]:
    """The keys that the file sets, with `overrides` in place of those of the same name."""
    try:
        found = tomllib.loads("".join(read_blocks(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not a TOML experiment file: {error}") from None
    if not found:
        raise InputError(f"{path} sets nothing")
    for key, value in found.items():
        _check(path, key, value)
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


def _check(path: Path, key: str, value: Any) -> None:
    """Only the type of a setting is checked here; the run checks its value."""
    hints = get_type_hints(SweepSettings)
    types = {name: hints[name] for name, setting in SETTINGS.items() if setting.help}
    types |= {**dict.fromkeys(_SPECS, str | list[str]), **_OUTPUT}
    if key not in types:
        raise InputError(f"{path}: there is no key '{key}'; {suggest(key, types)}")
    try:
        TypeAdapter(types[key]).validate_python(value, strict=True)
    except ValidationError as errors:
        raise InputError(
            f"{path}: {key} is not valid: {errors.errors()[0]['msg'].lower()}"
        ) from None
