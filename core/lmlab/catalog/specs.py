"""Specs such as `bpe:vocab_size=1000,8000`, and the components that they sweep over."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, cast, get_args, get_origin

from lmlab.base.errors import InputError
from lmlab.base.settings import MAX_CELLS
from lmlab.catalog import options, registry
from lmlab.components.component import Component, family, methods
from lmlab.components.corpus import Corpus
from lmlab.components.mixture import Mixture
from lmlab.components.models import LanguageModel
from lmlab.data.files import STDIN

Spec = str | Path | Component

_QUOTED = r'(?<==)"(?:[^"]|"")*"(?=$|:|\+)'
_OPTION = re.compile(rf"{_QUOTED}|:([A-Za-z_][\w-]*)=")
_SIZE = re.compile(r"(\d{1,20}(?:\.\d{1,20})?(?:e\+?\d{1,2})?)([kKMGT]?)")
_PLUS = re.compile(rf"{_QUOTED}|\+([A-Za-z][\w./-]*)(?=$|:|\+)")


@dataclass(frozen=True)
class Choice:
    """One alternative for a flag."""

    label: str
    """Its spec, with only the options that the user gave."""
    component: Any


Specs = Spec | Choice | Sequence[Spec | Choice] | None


def choices(given: Specs, flag: str, base: Path = Path()) -> list[Choice]:
    """The distinct components that these specs stand for, each of them checked."""
    found: list[Choice] = []
    listed: Any = given if isinstance(given, list | tuple) else [] if given is None else [given]
    for spec in listed:
        found += [spec] if isinstance(spec, Choice) else expand(spec, flag, base)
        check_size(len(found), f"the list of {flag} specs")
    distinct: dict[str, Choice] = {}
    for choice in found:
        distinct.setdefault(f"{id(type(choice.component))} {choice.component!r}", choice)
    for choice in distinct.values():
        for member in family(choice.component):
            methods(member).check()
    return list(distinct.values())


def defaults(flag: str) -> list[Choice]:
    entries = registry.with_role("default", flag)
    return [Choice(e.record.name, options.build(e.load(), e.record.name, {})) for e in entries]


def one(given: Specs, flag: str, taker: str = "this") -> Choice:
    """The only component that `given` stands for, or the default if nothing is given."""
    first, *others = choices(given, flag) or defaults(flag)
    if others:
        raise InputError(f"{taker} takes one {flag}, not {len(others) + 1}; sweep with run")
    return first


def expand(spec: Spec, flag: str, base: Path = Path()) -> list[Choice]:
    """Every component that `spec` stands for. Relative paths in it start from `base`."""
    if isinstance(spec, Component):
        if registry.FLAGS[type(spec).kind] != flag:
            raise InputError(
                f"{type(spec).__name__} is a {type(spec).kind}, where a {flag} is needed"
            )
        return [Choice(options.spec_of(spec), spec)]
    if isinstance(spec, Path) and flag == "corpus":
        return [Choice(str(spec), corpus_at(base / spec))]
    if not isinstance(spec, str):
        raise InputError(f"a {flag} is a spec or a component object, not {spec!r}")
    parts = _mixed(spec) if flag == "model" else [spec]
    if len(parts) == 1:
        return _expand_one(spec, flag, base)
    mixtures = []
    for chosen in _combinations(spec, [_expand_one(part, flag, base) for part in parts]):
        for choice in chosen:
            if not isinstance(choice.component, LanguageModel):
                raise InputError(f"only language models can be mixed, and {choice.label} isn't one")
        models = tuple(choice.component for choice in chosen)
        mixtures.append(Choice("+".join(choice.label for choice in chosen), Mixture(models=models)))
    return mixtures


def corpus_at(path: Path, **values: Any) -> Corpus:
    """The corpus that `-c PATH` stands for."""
    (entry,) = registry.with_role("path", "corpus")
    return cast(Corpus, options.build(entry.load(), entry.record.name, {"path": path, **values}))


def _mixed(spec: str) -> list[str]:
    plus = [match for match in _PLUS.finditer(spec) if match[1]]
    first = _OPTION.search(spec)
    # Before any option, a "+" can be nothing else, so a misspelt name gets its own error.
    cuts = [
        match.start()
        for match in plus
        if not first or match.start() < first.start() or registry.matches(match[1], "model")
    ]
    return [spec[start + 1 : stop] for start, stop in zip([-1, *cuts], [*cuts, None], strict=True)]


def split(spec: str) -> tuple[str, dict[str, str]]:
    """A spec's name, and the text of each option as it was typed."""
    marks = [match for match in _OPTION.finditer(spec) if match[1]]
    stops = [*(mark.start() for mark in marks), len(spec)]
    name, given = spec[: stops[0]], {}
    for mark, stop in zip(marks, stops[1:], strict=True):
        if (option := mark[1].replace("-", "_")) in given:
            raise InputError(f"{spec} gives '{option}' twice; sweep with {option}=a,b")
        given[option] = spec[mark.end() : stop]
    return name, given


def unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if len(text) > 1 and text[0] == text[-1] == '"' else text


def _expand_one(spec: str, flag: str, base: Path) -> list[Choice]:
    name, given = split(spec)
    head, colon, rest = name.partition(":")
    if colon and registry.matches(head, flag):
        raise InputError(f"'{rest}' in {spec} is not an option; write {head}:option=value")
    fixed: dict[str, Any] = {}
    if flag == "corpus" and _is_path(name, base):
        (entry,) = registry.with_role("path", flag)
        fixed["path"] = _path(name, base)
    else:
        _refuse_slips(spec, name, flag)
        entry = registry.find(name, flag)
    cls = entry.load()
    _refuse_unquoted(cls, name, given)
    sweeps = [_values(cls, option, text, base) for option, text in given.items()]
    choices = []
    for chosen in _combinations(spec, sweeps):
        pairs = list(zip(given, chosen, strict=True))
        label = name + "".join(f":{option}={text}" for option, (text, _) in pairs)
        values = {**fixed, **{option: value for option, (_, value) in pairs}}
        choices.append(Choice(label, options.build(cls, entry.record.name, values)))
    return choices


def _refuse_slips(spec: str, name: str, flag: str) -> None:
    """Say what was probably meant by a name that no component of this flag has."""
    if registry.matches(name, flag):
        return
    short = f"-{flag[0]}"
    names = [part for part in re.split(r"[,\s]+", name) if part]
    if len(names) > 1 and all(registry.matches(part, flag) for part in names):
        repeated = " ".join(f"{short} {part}" for part in names)
        raise InputError(f"'{spec}' names several {flag}s; repeat the flag, as in {repeated}")
    if others := registry.matches(name):
        kind = others[0].record.kind
        raise InputError(f"'{name}' is no {flag}; write {registry.typed_flag(kind)} {name}")
    hubs = registry.with_role("hub", flag)
    if hubs and not get_close_matches(name, [e.record.name for e in registry.entries(flag)]):
        hint = f"for one from the Hugging Face Hub, write {short} {hubs[0].record.name}:name={name}"
        raise InputError(f"{registry.unknown(name, flag)}; {hint}")


def _refuse_unquoted(cls: type[Component], name: str, given: dict[str, str]) -> None:
    """As in `bpe:corpus=mix:path=DIR`, where `path` is meant for the inner spec."""
    for (option, text), (inner, value) in pairwise(given.items()):
        is_own = get_close_matches(inner, cls.model_fields, cutoff=0.8)  # or a slip for one
        if _nested_class(cls, option) and not is_own and not text.startswith('"'):
            quoted = f"'{name}:{option}=\"{text}:{inner}={value}\"'"
            raise InputError(f"{name} has no option '{inner}'; if {text} has, write {quoted}")


def _nested_class(cls: type[Component], option: str) -> type[Component] | None:
    """The kind of component that the option takes, if it takes one."""
    field = cls.model_fields.get(option)
    types = _alternatives(field.annotation) if field else ()
    return next((t for t in types if isinstance(t, type) and issubclass(t, Component)), None)


def _is_path(name: str, base: Path) -> bool:
    if registry.matches(name, "corpus"):
        return False
    if not re.fullmatch(r"[A-Za-z][\w-]*", name) or (base / name).exists():
        return bool(name)
    raise InputError(f"no such file or folder: {name}, and {registry.unknown(name, 'corpus')}")


def _path(text: str, base: Path) -> Path:
    return STDIN if text == str(STDIN) else base / Path(text).expanduser()


def _combinations(spec: str, sweeps: Sequence[Sequence[Any]]) -> Iterator[tuple[Any, ...]]:
    check_size(math.prod(map(len, sweeps)), spec)
    return product(*sweeps)


def check_size(cells: int, what: str) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{what} makes {cells:,} cells, and the limit is {MAX_CELLS:,}")


def _values(cls: type[Component], option: str, text: str, base: Path) -> list[tuple[str, Any]]:
    """Each value that `text` sweeps over: as its label shows it, and as the class takes it."""
    field = cls.model_fields.get(option)
    types = list(_alternatives(field.annotation)) if field else []
    whole = unquoted(text)
    if text == "none" and NoneType in types:
        return [(text, None)]
    if nested := _nested_class(cls, option):
        choices = expand(whole, registry.FLAGS[nested.kind], base)
        return [(options.quoted(choice.label), choice.component) for choice in choices]
    if Path in types:
        if not whole:
            raise InputError(f"{option}= needs a path")
        return [(text, _path(whole, base))]
    if listed := next((t for t in types if get_origin(t) in (tuple, list)), None):
        members = whole.split(",") if whole else []
        are_paths = Path in get_args(listed)
        return [(text, [_path(member, base) for member in members] if are_paths else members)]
    if whole != text or str in types or not types:
        return [(text, whole)]
    literals = {str(v).lower(): v for t in types if get_origin(t) is Literal for v in get_args(t)}
    if NoneType in types:
        literals.setdefault("none", None)
    items: list[str] = []
    for item in map(str.strip, text.split(",")):
        if int in types and (span := re.fullmatch(r"(-?\d{1,30})\.\.(-?\d{1,30})", item)):
            first, last = int(span[1]), int(span[2])
            if last < first:
                raise InputError(f"{option}={item} is an empty range; write {last}..{first}")
            check_size(len(items) + last - first + 1, f"{option}={item}")
            items += map(str, range(first, last + 1))
        else:
            items.append(item)
    found = [literals.get(item.lower(), _whole(item) if int in types else item) for item in items]
    return list(zip(items, found, strict=True))


def _whole(text: str) -> int | str:
    """The number in `600k`, `1.5M` or `2e12`. Other text is left for the option to judge."""
    if not (match := _SIZE.fullmatch(text)):
        return text
    number = Fraction(match[1]) * 1000 ** " KMGT".index(match[2].upper() or " ")
    return int(number) if number.denominator == 1 else text


def _alternatives(annotation: Any) -> Iterator[Any]:
    if get_origin(annotation) is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        for member in get_args(annotation):
            yield from _alternatives(member)
    else:
        yield annotation
