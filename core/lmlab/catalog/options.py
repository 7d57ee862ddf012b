"""Components as data: their options for rows and keys, their specs, and their saved form."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from lmlab.base.errors import InputError, suggest
from lmlab.catalog import registry
from lmlab.components.component import Component, map_options
from lmlab.components.mixture import Mixture

Options = TypeVar("Options", bound=BaseModel)


def build(cls: type[Options], name: str, values: dict[str, Any]) -> Options:
    """The component with these options, or an error that names the option at fault."""
    if unknown := [option for option in values if option not in cls.model_fields]:
        advice = suggest(unknown[0], cls.model_fields)
        raise InputError(f"{name} has no option '{unknown[0]}'; {advice}")
    if cls.__abstractmethods__:
        raise InputError(f"{name} lacks the method {', '.join(sorted(cls.__abstractmethods__))}")
    try:
        return cls(**values)
    except ValidationError as errors:
        error = errors.errors()[0]
        message = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if not error["loc"]:
            raise InputError(f"{name}: {message}") from None
        option = str(error["loc"][0])
        if error["type"] == "missing":
            raise InputError(
                f"{name} needs the option '{option}', as in {name}:{option}=…"
            ) from None
        raise InputError(f"{name}:{option}={values.get(option)} is not valid: {message}") from None


def values(component: Component, nested: Callable[[Component], Any]) -> dict[str, Any]:
    """Every option as JSON, with `nested` applied to the components among them."""

    def plain(value: Any) -> Any:
        return nested(value) if isinstance(value, Component) else to_jsonable_python(value)

    return map_options(component, plain)


def resolved(component: Component) -> dict[str, Any]:
    """Every option, defaults too, for a result row."""
    return values(component, lambda inner: {name_of(inner): resolved(inner)})


def name_of(component: Component) -> str:
    if isinstance(component, Mixture):
        return "+".join(map(name_of, component.models))
    return registry.spec_name(registry.entry_of(type(component)))


def spec_of(component: Component) -> str:
    """The spec that gives `component`, with only the options that were set."""
    if isinstance(component, Mixture):
        return "+".join(map(spec_of, component.models))
    given = values(component, spec_of).items()
    options = [
        f":{key}={quoted(value)}" for key, value in given if key in component.model_fields_set
    ]
    return name_of(component) + "".join(options)


def quoted(value: Any) -> str:
    """A value as a spec holds it."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    risky = isinstance(value, str) and re.search(r'^"|\+|:\w+=|^none$|^$', text)
    return '"' + text.replace('"', '""') + '"' if risky else text


def to_json(component: Component) -> dict[str, Any]:
    if isinstance(component, Mixture):
        return {"mixture": list(map(to_json, component.models))}
    entry = registry.entry_of(type(component))
    names = {"package": entry.package, "kind": entry.record.kind, "name": entry.record.name}
    return {**names, "options": values(component, lambda inner: {"component": to_json(inner)})}


def from_json(saved: dict[str, Any]) -> Component:
    """Only a registered component can be named, so a saved model can import nothing else."""
    if "mixture" in saved:
        return build(Mixture, "a mixture", {"models": tuple(map(from_json, saved["mixture"]))})
    package, name = saved["package"], saved["name"]
    found = registry.matches(f"{package}/{name}", registry.FLAGS[saved["kind"]])
    if not found:
        local = package == registry.LOCAL
        remedy = "pass its file with --plugin" if local else f"install the package {package}"
        raise InputError(f"this model needs the {saved['kind']} '{name}'; {remedy}")

    def restored(value: Any) -> Any:
        if isinstance(value, dict) and list(value) == ["component"]:
            return from_json(value["component"])
        if isinstance(value, dict):
            return {key: restored(item) for key, item in value.items()}
        return list(map(restored, value)) if isinstance(value, list) else value

    return build(found[0].load(), name, {k: restored(v) for k, v in saved["options"].items()})
