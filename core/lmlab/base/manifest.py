"""What a plugin package declares. Manifests are loaded by every command, so this stays light."""

from dataclasses import dataclass
from typing import Literal

import pluggy

API_VERSION = 1

Kind = Literal["corpus", "tokenizer", "representation", "language-model", "evaluator", "exporter"]

hookimpl = pluggy.HookimplMarker("lmlab")


@dataclass(frozen=True)
class Record:
    """One component that a package offers. `target` is `module:Class`, imported on first use."""

    kind: Kind
    name: str
    target: str
    summary: str
    api: int = API_VERSION
    """The version of the plugin API that the component was written for."""
    role: Literal["default", "path", "hub"] | None = None
    """Used when its flag is left out, or when `-c` is a path; or suggested for an unknown name,
    since it takes one from the Hub as `name=`. Only built-ins can take a role."""


@pluggy.HookspecMarker("lmlab")
def lmlab_components() -> list[Record]:
    """The hook that a manifest implements: the records of its package's components."""
    raise NotImplementedError
