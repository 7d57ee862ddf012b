import base64
import json

import pytest

from core.report.pages import Page, page
from core.report.sample_rows import HOSTILE, grid, row
from lmlab import report
from lmlab.report.ranking import rankings
from lmlab.report.swept import swept_options


def series(points, label="modifiers"):
    return [{"title": "Agreement", "x_label": label, "y_label": "accuracy", "points": points}]


@pytest.fixture
def results(tmp_path):
    path = tmp_path / "study.jsonl"
    path.write_text(report.render([row("a"), row("b", value=2.0, best=1.5)], "jsonl"))
    return path


def test_the_page_has_every_part_and_loads_nothing(tmp_path):
    rows = grid()
    for each in rows:
        each["metrics"]["perplexity"] = 2 ** each["metrics"]["bits_per_byte"]
        each["series"] = series({"none": 0.9, "four": None})
        each["details"] = {"by_paradigm": {"anaphor": {"accuracy": 0.75, "items": 40}}}
        each["provenance"] |= {
            "command": "lmlab run study.toml",
            "versions": {"numpy": "2.9.9"},
            "samples": [["猫", " ığ"]],
        }
    rows[0]["provenance"]["curves"] = {"train": [3.0, 2.0], "valid": [2.5]}
    found = page(rows, tmp_path)
    assert {"1.700", "2.200", "ngram:order=3", "bpe:vocab_size=900"} <= {
        *found.plot("Bits per byte by")
    }
    assert {"ngram:order=2", "500"} <= {*found.plot("Bits per byte against vocab_size of bpe")}
    others = found.plot("Other metrics against order of ngram")
    assert "perplexity" in others
    assert "spelling share" not in others  # it is the same in every cell
    assert {"modifiers", "none", "four"} <= {*found.plot("Agreement")}
    assert {"epoch", "train", "valid"} <= {*found.plot("Loss by epoch")}
    assert {"猫", " ığ", "anaphor", "lmlab run study.toml"} <= {*found.texts}
    assert "numpy 2.9.9" in "".join(found.texts)
    assert all(address.startswith(("data:", "#")) for address in found.addresses)
    saved = base64.b64decode(found.addresses[-1].partition(",")[2])
    assert [json.loads(line) for line in saved.splitlines()] == rows


def test_text_stays_text_in_the_page_and_its_plots(tmp_path):
    rows = [
        row(
            text, value=1.0 + n, reason=text, details={text: [text]}, series=series({text: 1}, text)
        )
        for n, text in enumerate(HOSTILE)
    ]
    for each in rows:
        each["provenance"] |= {"samples": [HOSTILE], "command": HOSTILE[0]}
    found = page(rows, tmp_path)
    assert "script" not in found.tags
    for text in map(report.printable, HOSTILE):
        assert text in found.texts
        assert text in found.plot("Difference from the best")
        assert text in found.plot("Agreement")


def test_a_sweep_in_which_nothing_worked_still_has_a_page(tmp_path):
    failed = row(value=None, status="failed", reason="it diverged", metrics={}, provenance={})
    found = page([failed], tmp_path)
    assert "(1) it diverged" in found.texts
    assert "lmlab run -c novels -t char -m ngram -e perplexity --seed 0 --seeds 1" in found.texts


def test_swept_options_are_found_in_defaults_mixtures_and_corpora():
    def cell(model, options, corpus="toy", size=9):
        return row(model=model, corpus=corpus, options={"model": options, "corpus": {"n": size}})

    def mixture(order):
        return {"models": [{"ngram": {"order": order}}, {"lstm": {"hidden": 8}}]}

    rows = [
        cell("ngram", {"order": 3}),
        cell("ngram:order=2", {"order": 2}),
        cell("ngram", {"order": 3}, "toy:n=5", 5),
        cell("ngram:order=4+lstm", mixture(4)),
        cell("ngram:order=5+lstm", mixture(5)),
    ]
    found = [
        (s.owner, s.option, s.values, s.curves[0].spec("model"))
        for s in swept_options(rankings(rows))
    ]
    assert found == [
        ("toy", "n", [5, 9], "ngram"),
        ("ngram", "order", [2, 3], "ngram"),
        ("ngram", "order", [4, 5], "ngram+lstm"),
    ]


@pytest.mark.parametrize("format, mark", [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_plots_are_saved_in_each_format(cli, results, tmp_path, format, mark):
    cli("report", results, "--plots", tmp_path / "new", "--plot-format", format)
    (path,) = (tmp_path / "new").iterdir()
    assert path.name == f"01-novels-difference-from-the-best.{format}"
    assert path.read_bytes().startswith(mark)


def test_the_default_page_replaces_only_an_earlier_report(cli, results):
    html = results.with_suffix(".html")
    for _ in range(2):
        cli("report", results)
    assert "table" in Page(html).tags
    html.write_text("mine")
    cli("report", results, code=2)
    cli("report", results, "-o", results, code=2)
    assert html.read_text() == "mine"
    assert cli("report", results, "--format", "csv").stdout.startswith("corpus,tokenizer,")


@pytest.mark.parametrize(
    "line, message",
    [
        ("corpus,tokenizer", "line 1, is not a JSON object"),
        (json.dumps(row(metrics={"x": "high"})), "(metrics.x: "),
        (json.dumps(row(format=3)), "upgrade lmlab"),
        ("", "has no rows"),
    ],
)
def test_a_bad_results_file_gets_one_line(cli, results, line, message):
    results.write_text(line)
    assert message in cli("report", results, code=2).stderr
