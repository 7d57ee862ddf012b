"""`new-plugin`, `pip install`, `check` and `run` with no edit; and lmlab's own archives."""

import contextlib
import json
import runpy
import shlex
import tarfile
import zipfile
from pathlib import Path
from typing import get_args

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from installing import install, visible
from lmlab.base.manifest import Kind

NAMES = {f"my-{kind}": kind for kind in get_args(Kind)}


@pytest.fixture(scope="module")
def projects(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scaffolds")
    with contextlib.chdir(folder):
        for name, kind in NAMES.items():
            cli(f"new-plugin {name} --kind {kind}")
    with visible(install([folder / name for name in NAMES], folder / "site")):
        yield folder


def test_each_kind_passes_its_checks(cli, projects):
    printed = cli("check", *NAMES).stdout
    assert all(f"{name} ({kind})" in printed for name, kind in NAMES.items())
    assert " 0 failed" in printed


def test_the_exporter_writes_a_saved_model(cli, projects, tmp_path):
    cli("fit -c toy:train=300 -o", tmp_path / "model")
    cli("export --to my-exporter -o", tmp_path / "ids.tsv", tmp_path / "model")
    assert (tmp_path / "ids.tsv").read_text().splitlines()[2:4] == ["2\t<unk>", "3\tthe"]


@pytest.mark.parametrize("name", [name for name, kind in NAMES.items() if kind != "exporter"])
def test_the_run_in_each_readme_works(cli, projects, name):
    lines = (projects / name / "README.md").read_text().splitlines()
    (command,) = [line for line in lines if line.startswith("lmlab run")]
    small = [] if " -c " in command else ["-c", "toy:train=300:valid=50:test=1"]
    printed = cli("run --format jsonl --threads 1", *shlex.split(command)[2:], *small).stdout
    rows = [json.loads(line) for line in printed.splitlines()]
    assert {row["status"] for row in rows} == {"ok"}
    assert any(name in row.values() for row in rows)


def test_the_generated_test_passes(projects):
    tests = runpy.run_path(projects / "my-tokenizer/tests/test_lmlab_my_tokenizer.py")
    tests["test_it_keeps_the_promises_of_its_kind"]()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("../up", "is no name"),
        ("a.b", "is no name"),
        ("bpe", "lmlab has a tokenizer 'bpe'"),
        ("numpy", "would replace the package numpy"),
        ("plugins", "has the module lmlab_plugins"),
        ("local", "in no package"),
        ("taken", "exists already"),
    ],
)
def test_a_name_that_would_do_harm_is_refused(cli, tmp_path, monkeypatch, name, message):
    monkeypatch.chdir(tmp_path)
    Path("taken").write_text("mine")
    assert message in cli(f"new-plugin {name} --kind tokenizer", code=2).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", ["none", "field", "Tok_2"])
def test_an_awkward_name_still_gives_a_class(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    cli(f"new-plugin {name} --kind language-model")
    (package,) = (tmp_path / name / "src").iterdir()
    (record,) = runpy.run_path(package / "__init__.py")["lmlab_components"]()
    cls = runpy.run_path(package / "component.py")[record.target.partition(":")[2]]
    assert (record.name, cls().k) == (name, 1)


def test_a_wheel_from_the_source_archive_is_whole_and_adds_only_lmlab_names(tmp_path):
    root = Path(__file__).parents[3]
    with tarfile.open(next(SdistBuilder(str(root)).build(directory=str(tmp_path)))) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    builder = WheelBuilder(str(source))
    with zipfile.ZipFile(next(builder.build(directory=str(tmp_path), versions=["standard"]))) as z:
        names = set(z.namelist())
    assert all(name.startswith("lmlab") for name in names)
    for package in "core/lmlab", "plugins/lmlab_plugins", "corpora/lmlab_corpora":
        files = [p for p in (root / package).rglob("*.*") if "__pycache__" not in p.parts]
        assert {p.relative_to((root / package).parent).as_posix() for p in files} <= names
        assert f"{Path(package).name}/py.typed" in names
