"""The base of every corpus, tokenizer, model and evaluator: a frozen set of options."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from lmlab.base import fingerprint
from lmlab.base.errors import InputError
from lmlab.base.manifest import Kind


class Component(BaseModel):
    """Fields are options. Help, validation and cache keys all come from them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    kind: ClassVar[Kind]
    deterministic: ClassVar[bool] = False
    """True if neither seed, threads nor device change the result, so one fit serves them all."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        fingerprint.remember_source(cls)

    def files(self) -> list[Path]:
        """The files and folders that it reads. Their content is part of the cache key."""
        return [value for _, value in self if isinstance(value, Path)]

    def check(self) -> None:
        """Raise `InputError` for anything that can be found wrong before training starts."""
        for path in self.files():
            if not path.exists():
                raise InputError(f"no such file or folder: {path}")

    def family(self) -> Iterator["Component"]:
        """This component and all those nested in its options."""
        yield self
        for _, value in self:
            for item in value if isinstance(value, tuple) else (value,):
                if isinstance(item, Component):
                    yield from item.family()
