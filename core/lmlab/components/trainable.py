"""What tokenizers and models share: loading what was fitted, and sharing fits in a sweep."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from lmlab.arrays.stored import returned_class
from lmlab.base.errors import LmlabError
from lmlab.components.component import Component, methods, options_of_type

T = TypeVar("T", bound=Component)


def load_fitted(component: Any, base: type[Component], folder: Path) -> Any:
    """Load what `component.fit` returned. Its return annotation names the class. Where it names
    none, the fit is taken to be that of the one `base` among the component's options."""
    if cls := returned_class(component.fit):
        return cls.load(folder)
    nested: list[Any] = options_of_type(component, base)
    if len(nested) != 1:
        name = type(component).__name__
        raise LmlabError(f"annotate what {name}.fit returns, or give {name} a load(folder) method")
    return methods(nested[0]).load(folder)


def source_of(component: T, sweep: Sequence[Component]) -> T | None:
    """The component whose fit this one's is derived from in this sweep, if there is one.

    A subclass may fit differently from its base. So one that only inherits `source` neither
    derives its fit nor is offered to others.
    """
    if not _declares_source(type(component)):
        return None
    alike = [other for other in sweep if _is_tokenizer(other) == _is_tokenizer(component)]
    offered = [other for other in alike if not _inherits_source(type(other))]
    found: T | None = methods(component).source(offered)  # type: ignore[attr-defined]
    return found


def _is_tokenizer(component: Component) -> bool:
    return type(component).kind == "tokenizer"


def _declares_source(cls: type) -> bool:
    return "source" in vars(cls)


@cache
def _inherits_source(cls: type) -> bool:
    # `Tokenizer` and `Model` each have one, which shares nothing.
    return not _declares_source(cls) and sum(map(_declares_source, cls.__mro__)) > 1
