"""The package that `lmlab new-plugin` writes, from the templates beside this file."""

import keyword
import re
from importlib import metadata, resources
from pathlib import Path
from string import Template

from lmlab.base.errors import InputError
from lmlab.base.manifest import API_VERSION, Kind
from lmlab.catalog import registry

_COMMANDS: dict[Kind, str] = {
    "corpus": "lmlab run -c $name -t char -t whitespace",
    "tokenizer": "lmlab run -t $name -t char",
    "representation": "lmlab run -m $name -m cbow",
    "language-model": "lmlab run -m $name -m ngram",
    "evaluator": "lmlab run -t char -t whitespace -e $name",
    "exporter": "lmlab fit -o model\nlmlab export model --to $name -o exported.txt",
}
"""How each README tries the new component."""


def create(name: str, kind: Kind, parent: Path = Path()) -> Path:
    """Write the folder `name`: an installable package with one working component of that name."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f"{name!r} is no name: use letters and digits, joined by '-' or '_'")
    words = re.split("[-_]", name.lower())
    module = "_".join(words if words[0] == "lmlab" else ["lmlab", *words])
    _refuse_taken(name, kind, module)
    folder = parent / name
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"{folder} exists already; choose another name, or remove it")
    cls = "".join(map(str.capitalize, words))
    values = {
        "name": name,
        "kind": kind,
        "module": module,
        "cls": f"{cls}Component" if keyword.iskeyword(cls) or cls == "Field" else cls,
        "api": API_VERSION,
        "commands": Template(_COMMANDS[kind]).substitute(name=name),
    }
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{module}/__init__.py": "manifest.py",
        f"src/{module}/component.py": f"{kind}.py",
        f"tests/test_{module}.py": "test.py",
    }
    for target, source in files.items():
        template = resources.files(__name__) / "templates" / f"{source}.tmpl"
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        text = Template(template.read_text(encoding="utf-8")).substitute(values)
        (folder / target).write_text(text, encoding="utf-8")
    return folder


def _refuse_taken(name: str, kind: Kind, module: str) -> None:
    """Installing the package must not hide a component, or replace another package's files."""
    if name == registry.LOCAL:
        raise InputError(
            f"'{name}' stands for the components that are in no package; choose another"
        )
    for entry in registry.matches(name, registry.FLAGS[kind]):
        if entry.package != name:
            raise InputError(f"{entry.package} has a {entry.record.kind} '{name}'; choose another")
    owners = {p.package for p in registry.plugins() if p.module.partition(".")[0] == module}
    for other in metadata.distributions(name=name):
        if other.name == registry.OWN or other.name not in owners:
            raise InputError(f"'{name}' would replace the package {other.name}; choose another")
    if others := sorted(owners - {name}):
        raise InputError(f"the package {others[0]} has the module {module}; choose another name")
