"""The shape of the code, and of its public API."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib import import_module, metadata
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = {"lmlab": "core", "lmlab_plugins": "plugins", "lmlab_corpora": "corpora"}


def test_few_modules_lie_loose():
    assert len(list((ROOT / "core/lmlab").glob("*.py"))) <= 5


def test_there_is_no_import_circle_even_inside_functions():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) > 200  # a circle raises


def test_no_model_imports_an_evaluator():
    graph = grimp.build_graph("lmlab_plugins", cache_dir=None)
    for models in "language_models", "representations":
        assert not graph.chain_exists(f"lmlab_plugins.{models}", "lmlab_plugins.evaluators", True)


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    lines = project["dependencies"] + extras["hf"] + extras["cluster"]
    declared = {canonical(re.match(r"[\w.-]+", line)[0]) for line in lines}
    imported = set()
    for package, folder in PACKAGES.items():
        for path in (ROOT / folder / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    names = (
                        [node.module]
                        if isinstance(node, ast.ImportFrom)
                        else [a.name for a in node.names]
                    )
                    imported |= {name.partition(".")[0] for name in names}
    owners = metadata.packages_distributions()
    outside = (imported - {*PACKAGES, *sys.stdlib_module_names}) & owners.keys()
    assert "numpy" in outside
    assert [name for name in outside if not declared & set(map(canonical, owners[name]))] == []


def canonical(name):
    return re.sub("[-_.]", "-", name).lower()


@pytest.mark.parametrize(
    "module",
    ["lmlab", "lmlab.arrays", "lmlab.data", "lmlab.neural", "lmlab.subwords", "lmlab.trie"],
)
def test_every_public_name_exists_and_is_in_the_manual(module):
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    found = import_module(module)
    assert all(hasattr(found, name) for name in found.__all__)
    assert [name for name in found.__all__ if not re.search(rf"[`.]{name}\b", manual)] == []
