"""The tutorial's files and commands are run, and the component reference is current."""

import contextlib
import re
import shlex
from pathlib import Path

import pytest

import lmlab
from installing import own_local_components
from lmlab.catalog import registry

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "plugins.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"```python\n# (\w+\.py)\n(.*?)```", PAGE, re.DOTALL))
COMMANDS = [shlex.split(line) for line in re.findall(r"^\$ lmlab (.*)", PAGE, re.MULTILINE)]
SMALL = "toy:train=300:valid=50:test=1"


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("tutorial")), own_local_components():
        for name, source in FILES.items():
            Path(name).write_text(source, encoding="utf-8")
        yield


def test_the_reference_is_current(cli):
    wanted = cli("describe --markdown").stdout
    remedy = "run: lmlab describe --markdown > docs/components.md"
    assert (DOCS / "components.md").read_text(encoding="utf-8") == wanted, remedy


def test_every_built_in_option_is_described():
    classes = [entry.load() for entry in registry.entries() if entry.package == "lmlab"]
    fields = [(cls, *item) for cls in classes for item in cls.model_fields.items()]
    assert [f"{c.__name__}.{name}" for c, name, field in fields if not field.description] == []


def test_describe_covers_every_match_and_suggests_a_name(cli):
    printed = cli("describe one-hot").stdout
    assert "one-hot: tokenizer" in printed and "one-hot: representation" in printed
    assert "did you mean 'ngram'?" in cli("describe ngrm", code=2).stderr


def test_each_example_takes_at_most_30_lines():
    assert len(FILES) == 10
    assert max(source.count("\n") for source in FILES.values()) <= 30


def test_the_checks_pass(cli, tutorial):
    """As one command, which needs a second process only once."""
    arguments = [word for first, *rest in COMMANDS if first == "check" for word in rest]
    printed = cli("check", *arguments).stdout
    assert len(re.findall(r"ok +seed-repeats", printed)) == 8


@pytest.mark.parametrize("words", [c for c in COMMANDS if c[0] == "run"], ids=lambda c: c[2])
def test_the_runs_work(cli, tutorial, words):
    small = [] if "-c" in words else ["-c", SMALL]
    printed = cli("", *words, *small, "--format", "jsonl", "--threads", 1).stdout
    assert set(re.findall(r'"status": "(\w+)"', printed)) == {"ok"}


def test_they_work_on_dask_workers_with_the_cache_and_in_a_report(cli, tutorial, workspace):
    distributed = pytest.importorskip("distributed")
    sweep = SMALL, "syllables", ["line-cache", "ngram"], "perplexity"
    how = {"plugins": ["syllables.py", "line_cache.py"], "threads": 1}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = lmlab.run(*sweep, scheduler=cluster.scheduler_address, **how).rows
    again = lmlab.run(*sweep, **how).rows
    assert [row["provenance"]["cached"] for row in remote + again] == [False, False, True, True]
    assert all(row["metrics"]["bits_per_byte"] > 0 for row in remote)
    cli(f"run -c {SMALL} --plugin line_cache.py -m line-cache -e perplexity --report out.html")
    assert "line-cache" in Path("out.html").read_text(encoding="utf-8")
