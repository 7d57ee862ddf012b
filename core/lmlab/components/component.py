"""The base of every corpus, tokenizer, model, evaluator and exporter: a frozen set of options."""

import dataclasses
import inspect
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from pydantic import BaseModel, ConfigDict
from pydantic_core import PydanticUndefined

from lmlab.base import fingerprint
from lmlab.base.errors import InputError
from lmlab.base.manifest import Kind

T = TypeVar("T")

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class _ComponentType(ModelMetaclass):
    """Lets an option have the name of an inherited method, such as `source` or `files`."""

    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        # Otherwise pydantic keeps this frame's variables on the class, which can't be pickled then.
        keywords["__pydantic_reset_parent_namespace__"] = False
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Field name .* shadows an attribute in parent")
            made: Any = super().__new__(cls, *arguments, **keywords)
        for name, field in made.model_fields.items():
            if inspect.isfunction(field.default) and field.default is getattr(made, name, None):
                field.default = PydanticUndefined  # pydantic took the method for a default
        return made


class Component(BaseModel, metaclass=_ComponentType):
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
        return options_of_type(self, Path)

    def check(self) -> None:
        """Raise `InputError` for anything that can be found wrong before training starts."""
        for path in methods(self).files():
            if not path.exists():
                raise InputError(f"no such file or folder: {path}")


class _Methods:
    def __init__(self, component: Component) -> None:
        self._component = component

    def __getattr__(self, name: str) -> Any:
        found = inspect.getattr_static(type(self._component), name)
        return found.__get__(self._component) if hasattr(found, "__get__") else found


def methods(component: T) -> T:
    """The component's methods, even those that an option of the same name hides.

    The core calls every optional method through this, so plugins may name their options freely.
    """
    return cast(T, _Methods(cast(Component, component)))


def map_options(component: Component, convert: Callable[[Any], Any]) -> dict[str, Any]:
    """Every option as lists and dicts, with `convert` applied to each value inside them.

    A component among the options counts as one value.
    """

    def visit(value: Any) -> Any:
        if isinstance(value, BaseModel) and not isinstance(value, Component):
            value = dict(value)
        if dataclasses.is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, Mapping):
            return {str(key): visit(item) for key, item in value.items()}
        if isinstance(value, set | frozenset):
            value = sorted(value, key=repr)
        return list(map(visit, value)) if isinstance(value, list | tuple) else convert(value)

    # An unused option that the core adds, as a tokenizer's `corpus`, leaves rows and folders alone.
    fields = type(component).model_fields
    added = {name for name, field in fields.items() if field.exclude and field.default is None}
    values = {name: getattr(component, name) for name in fields}
    return {name: visit(v) for name, v in values.items() if v is not None or name not in added}


def options_of_type(component: Component, cls: type[T]) -> list[T]:
    """The values of this type among the options, those in lists and dicts too."""
    values: list[Any] = []
    map_options(component, values.append)
    return [value for value in values if isinstance(value, cls)]


def family(component: Component) -> Iterator[Component]:
    """The component, and all those that are nested in its options."""
    yield component
    for nested in options_of_type(component, Component):
        yield from family(nested)
