"""What components of every kind promise."""

import json
from dataclasses import replace
from functools import cache
from typing import Any

from lmlab.catalog import options, registry, specs
from lmlab.components.component import family, methods
from lmlab.components.mixture import Mixture
from lmlab.testing import second_process
from lmlab.testing.promise import Broken, Inapplicable, given, promise, require, require_same
from lmlab.testing.subject import Subject

_IMPORTS = """
import sys, lmlab.base.manifest, lmlab
before = set(sys.modules)
__import__(sys.argv[1])
names = {name.partition(".")[0] for name in sys.modules.keys() - before}
print("\\n", *sorted(names - {*sys.stdlib_module_names, "lmlab", sys.argv[1].partition(".")[0]}))
"""


@promise("let options be numbers, booleans, text, Literal choices, paths, components or tuples")
def options_round_trip(subject: Subject) -> None:
    """Its options survive being written as a spec, and as the JSON of a saved model."""
    component = subject.component
    wanted = options.resolved(component)
    spec = options.spec_of(component.model_copy(update=dict(component)))  # with the defaults too
    if not isinstance(component, Mixture):
        spec = f"{registry.entry_of(type(component)).package}/{spec}"
    with given(f"reading {spec}"):
        read = [
            choice.component for choice in specs.expand(spec, registry.FLAGS[type(component).kind])
        ]
        require(len(read) == 1, f"it stands for {len(read)} components")
        read.append(options.from_json(json.loads(json.dumps(options.to_json(component)))))
        for found in map(options.resolved, read):
            for name, value in wanted.items():
                require(found[name] == value, f"{name}={value!r} became {found[name]!r}")


@promise("import only Record and hookimpl there and in its __init__.py; name classes by target")
def light_manifest(subject: Subject) -> None:
    """Its manifest, which every command loads, imports nothing beyond the standard library."""
    packages = {registry.package_of(type(member)) for member in family(subject.component)}
    manifests = [plugin.module for plugin in registry.plugins() if plugin.package in packages]
    if not manifests:
        raise Inapplicable("it is in no package")
    for module in manifests:
        require(not (heavy := _imported_by(module)), f"importing {module} imports {heavy}")


@cache
def _imported_by(module: str) -> str:
    done = second_process.python(_IMPORTS, module)
    require(done.returncode == 0, f"importing {module} fails: {done.stderr[-200:].strip()}")
    return ", ".join(name for name in done.stdout.splitlines()[-1].split() if name[0] != "_")


def _require_same_results(ours: dict[str, Any], theirs: dict[str, Any] | str, how: str) -> None:
    if isinstance(theirs, str):
        raise Broken(f"{how}: {theirs}")
    require(ours.keys() == theirs.keys(), f"{how}: {sorted(ours.keys() ^ theirs.keys())} differ")
    for what, value in ours.items():
        require_same(value, theirs[what], f"{what}, here and {how}")


@promise(
    "draw all randomness from context.seed (a corpus: from an option); sort sets; avoid hash()"
)
def seed_repeats(subject: Subject) -> None:
    """The same seed gives the same results in another process."""
    if type(subject.component).kind == "corpus" and not methods(subject.component).repeats():
        raise Inapplicable("its repeats() is False, so it is read again in every run")
    ours = second_process.observe(subject)
    _require_same_results(ours, subject.elsewhere["repeated"], "in another process")


@promise("set `deterministic: ClassVar[bool] = False`, or else one stored result serves all seeds")
def deterministic(subject: Subject) -> None:
    """If it is declared deterministic, the seed changes nothing."""
    if not all(member.deterministic for member in family(subject.component)):
        raise Inapplicable("it is not declared so")
    theirs = second_process.observe(replace(subject, seed=subject.seed + 1))
    _require_same_results(second_process.observe(subject), theirs, "with another seed")


@promise(
    "make the fitted class a dataclass whose fields hold all that it learned, as arrays or JSON "
    "values, and annotate fit with it; loaded arrays are read-only"
)
def save_and_load(subject: Subject) -> None:
    """Results are the same after saving, without pickle, and loading in another process."""
    for file in filter(lambda path: path.is_file(), (subject.folder / "saved").rglob("*")):
        with file.open("rb") as opened:
            head = opened.read(256)
        # Protocols 4 and 5 open with a frame; torch.save writes a zip file that holds data.pkl.
        pickled = head[:3] in (b"\x80\x04\x95", b"\x80\x05\x95") or b"/data.pkl" in head
        require(not pickled, f"{file.name} is a pickle, and loading one can run any code")
    ours = second_process.observe(subject)
    _require_same_results(ours, subject.elsewhere["loaded"], "after loading")
