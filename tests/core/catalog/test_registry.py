"""Broken, slow, clashing and outdated plugins, all really installed side by side."""

import json
import subprocess
import sys

import pytest

import lmlab
from installing import install, visible, write_package
from lmlab.testing import check

MANIFEST = """
from lmlab import Record
from lmlab import hookimpl
{before}

@hookimpl
def {hook}:
    return [Record("tokenizer", "{name}", __name__ + ".cut:Cut", {summary!r}, api={api})]
"""
CUT = """
import lmlab

class Cut(lmlab.Segmenter):
    def segment(self, word, learned):
        return [word[:2], word[2:]]
"""
PACKAGES = {
    "p-good": {"summary": "\x1b[31m[red]"},
    "p-raises": {"before": "raise RuntimeError('no licence key')"},
    "p-exits": {"before": "raise SystemExit(3)"},
    "p-sleeps": {"before": "import time; time.sleep(0.6)"},
    "p-prints": {"before": "print('hello')"},
    "p-heavy": {"before": "import xxhash"},
    "p-argument": {"hook": "lmlab_components(surprise)"},
    "p-misspelt": {"hook": "lmlab_component()"},
    "p-outdated": {"api": 0},
    "p-future": {"api": 2},
    "p-clashes": {"name": "char"},
    "p-unloadable": {"cut": "import not_installed"},
}
CAUSES = {
    "p-raises": "RuntimeError: no licence key",
    "p-exits": "SystemExit: 3",
    "p-sleeps": "takes over",
    "p-argument": "surprise",
    "p-misspelt": "lmlab_component'",
    "p-outdated": "upgrade the plugin",
    "p-future": "upgrade lmlab",
    "p-clashes": "write p-clashes/char",
}
SMALL = "toy:train=200:valid=50:test=1"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, projects = tmp_path_factory.mktemp("packages"), []
    for package, changes in PACKAGES.items():
        fields = {"before": "", "hook": "lmlab_components()", "summary": "", "api": 1}
        manifest = MANIFEST.format(**{**fields, "name": package, **changes})
        projects.append(write_package(folder, package, manifest, cut=changes.get("cut", CUT)))
    return install(projects, folder / "site")


@pytest.fixture(scope="class")
def installed(site):
    with visible(site):
        yield


def fresh(*arguments):
    """What a new process prints, and the modules that it imports."""
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
    command = [sys.executable, "-c", code + "from lmlab.cli import main; main()", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, set(done.stderr.split())


@pytest.mark.usefixtures("installed")
class TestSideBySide:
    def test_list_names_each_package_and_cause_and_imports_nothing_heavy(self):
        printed, modules = fresh("list", "--json")
        packages = {entry["package"]: entry for entry in json.loads(printed)["packages"]}
        assert {packages[name]["version"] for name in PACKAGES} == {"1.2.3"}
        for name in PACKAGES:
            assert CAUSES.get(name, "") in packages[name]["problem"]
            assert bool(packages[name]["problem"]) == (name in CAUSES), packages[name]
        assert not modules & {"numpy", "pydantic", "rich", "torch", "p_good.cut"}

    def test_help_loads_no_plugin(self):
        printed, modules = fresh("--help")
        assert "new-plugin" in printed
        assert not modules & {"numpy", "lmlab_plugins", "p_good", "p_sleeps"}

    def test_a_summary_stays_text(self, cli):
        assert r"\x1b[31m[red]" in cli("list --kind tokenizer").stdout

    def test_everything_else_works(self, cli):
        specs = ["whitespace", "p-good", "p-prints", "lmlab/char", "p-clashes/char"]
        done = cli(f"run -c {SMALL} -e perplexity --format jsonl", *(f"-t{s}" for s in specs))
        rows = [json.loads(line) for line in done.stdout.splitlines()]
        assert {row["tokenizer"]: row["status"] for row in rows} == dict.fromkeys(specs, "ok")

    @pytest.mark.parametrize(
        ("name", "message"),
        [
            ("char", "write lmlab/char or p-clashes/char"),
            ("p-unloadable", "p-unloadable/p-unloadable can't be loaded: ModuleNotFoundError"),
            ("p-raises", "failed to load: see lmlab list"),
        ],
    )
    def test_using_a_broken_one_says_why(self, cli, name, message):
        assert message in cli(f"run -t {name}", code=2).stderr

    def test_check_finds_a_manifest_that_imports_a_library(self):
        (failed,) = [verdict for verdict in check("p-heavy") if verdict.status == "failed"]
        assert (failed.name, failed.detail) == (
            "light-manifest",
            "importing p_heavy imports xxhash",
        )

    @pytest.mark.parametrize(
        ("words", "offered"),
        [
            ("new", ["new-plugin"]),
            ("run -t p-go", ["p-good"]),
            ("run -t p-cl", ["p-clashes/char"]),
            ("run -m ngram+ls", ["ngram+lstm"]),
            ("describe perp", ["perplexity"]),
        ],
    )
    def test_completion(self, words, offered):
        from click.shell_completion import ShellComplete

        from lmlab.cli import cli

        *before, last = words.split()
        items = ShellComplete(cli, {}, "lmlab", "_").get_completions(before, last)
        assert [item.value for item in items] == offered


def test_what_a_name_means_does_not_depend_on_how_fast_a_manifest_loads(cli, tmp_path):
    fields = {"hook": "lmlab_components()", "name": "char", "summary": "", "api": 1}
    manifest = MANIFEST.format(before="import time; time.sleep(0.7)", **fields)
    with visible(install([write_package(tmp_path, "p-late", manifest)], tmp_path / "site")):
        assert "write lmlab/char or p-late/char" in cli("run -t char", code=2).stderr


def test_a_saved_model_names_the_package_that_it_lacks(site, tmp_path):
    with visible(site):
        lmlab.fit(SMALL, "p-good").save(tmp_path / "model")
    with pytest.raises(lmlab.InputError, match="install the package p-good"):
        lmlab.load(tmp_path / "model")


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_completion_script_calls_lmlab(cli, shell):
    assert f"_LMLAB_COMPLETE={shell}_complete" in cli(f"completion {shell}").stdout
