import csv
import io
import json
import re
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from core.report.sample_rows import HOSTILE, grid, row
from lmlab import InputError
from lmlab.report import FORMATS, printable, render


def table(rows, **how):
    return render(rows, "table", **{"width": 80, **how})


def line_with(text, word):
    (found,) = [line for line in text.splitlines() if word in line]
    return found.split()


def test_the_table_ranks_and_marks_cells_that_cannot_be_told_from_the_best():
    text = table([row("far", value=1.9, best=1.5), row("near", value=1.502, best=1.5), row("top")])
    assert text.startswith("perplexity on novels, valid split\n")
    assert line_with(text, "top") == ["1", "top", "ngram", "1.500", "±0.010", "best", "70.0"]
    assert line_with(text, "near")[0] == "≈2"
    assert line_with(text, "far") == [
        "3",
        "far",
        "ngram",
        "1.900",
        "±0.010",
        "+0.400",
        "±0.004",
        "70.0",
    ]
    assert text.index("top") < text.index("near") < text.index("far")


def test_a_metric_that_is_better_when_higher_ranks_downwards():
    higher = {"ranking": {"metric": "bits_per_byte", "better": "higher"}}
    text = table([row("poor", value=0.2, best=0.9, **higher), row("good", value=0.9, **higher)])
    assert line_with(text, "good")[0] == "1"
    assert "-0.700" in line_with(text, "poor")


def test_cells_without_a_score_are_unranked_and_say_why():
    rows = [
        row("broke", value=None, status="failed", reason="it diverged", metrics={}),
        row("misfit", value=None, status="skipped", reason="it has no vectors", metrics={}),
        row("lossy", value=None, reason="it loses text"),
        row("unsmoothed", value=None, infinite=["bits_per_byte"], reason="unseen n-grams"),
        row("fine"),
    ]
    text = table(rows)
    shown = {"lossy": "–", "unsmoothed": "inf", "broke": "failed", "misfit": "skipped"}
    for found in rows[:4]:
        name, _, score, note, *_ = line_with(text, found["tokenizer"])
        assert score == shown[name]
        assert f"{note} {found['reason']}" in text
    assert line_with(text, "fine")[0] == "1"


def test_seeds_become_one_line_with_mean_and_spread():
    rows = [row(value=value, seed=seed) for seed, value in enumerate([1.0, 2.0, 3.0])]
    for each in rows:
        each["comparison"] = row(value=2.0)["comparison"]
    rows.append(row(value=None, seed=3, status="failed", reason="diverged", metrics={}))
    text = table(rows)
    assert line_with(text, "char")[2:5] == ["2.000", "±0.020", "1.000"]
    assert "Seed 3 failed: diverged" in text


def test_one_infinite_seed_makes_the_mean_infinite():
    text = table([row(), row(value=None, seed=1, infinite=["bits_per_byte"])])
    assert line_with(text, "char")[2] == "inf"


def test_each_corpus_evaluator_and_split_has_its_own_table():
    text = table([row(), row(corpus="verse"), row(evaluator="pairs"), row(split="test")])
    assert len(re.findall(r"^\w+ on \w+, \w+ split$", text, re.MULTILINE)) == 4


def test_rows_of_separate_runs_get_no_paired_interval():
    text = table([row("first", value=1.5), row("second", value=1.7)])
    assert line_with(text, "second")[-2:] == ["+0.200", "70.0"]
    assert "separate runs" in text


def test_lines_that_occur_in_train_are_reported():
    assert "occur" not in table([row()])
    text = table([row(provenance={"lines": 1000, "lines_in_train": 12})])
    assert "12 of the 1,000 valid lines (1.2%) also occur in train." in text


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_confounds_are_shown_when_asked_for(format):
    rows = [row(provenance={"vocabulary_size": 321, "counts": 54290, "context_bytes": 12.5})]
    assert "54.3k" in render(rows, format)
    for figure in "321", "12.5":
        assert figure in render(rows, format, confounds=True)
        assert figure not in render(rows, format)


@pytest.mark.parametrize("width", [60, 80, 100, 200])
def test_long_and_wide_specs_fit_and_lose_nothing(width):
    long = "hf:path=/模型/" + "分词器" * 12 + "/tokenizer.json"
    mixed = "ngram:order=5+fixed-window:window=8:hidden=384:dropout=0.2"
    rows = [*grid(), row(long, mixed, 2.5, 1.7, reason="理由" * 60)]
    lines = table(rows, width=width, confounds=True).splitlines()
    assert max(map(cell_len, lines)) <= width
    rule = next(line for line in lines if line.startswith("─"))
    block = lines[lines.index(rule) : lines.index("", lines.index(rule))]
    assert "".join(re.findall("[分词器]", "".join(block))) == "分词器" * 12
    assert cell_len(next(line for line in block if "2.500" in line)) == cell_len(rule)


def test_no_format_lets_a_control_character_through():
    rows = [row(text, text, corpus=text, reason=text) for text in HOSTILE]
    for format in FORMATS:
        assert render(rows, format, width=200).replace("\n", "").isprintable()
    assert printable("é猫\x1b[0m\n") == r"é猫\x1b[0m\n"
    assert all(printable(text) in table(rows, width=200) for text in HOSTILE)


def test_jsonl_gives_the_rows_back():
    rows = [row(text) for text in [*HOSTILE, "猫\u2028"]]
    assert [json.loads(line) for line in render(rows, "jsonl").splitlines()] == rows


def test_csv_keeps_numbers_whole_and_disarms_formulas():
    rows = [row("=1+1", 'a,"b"', 1 / 3, 0.5), row("@x", value=None, infinite=["bits_per_byte"])]
    first, second = csv.DictReader(io.StringIO(render(rows, "csv")))
    assert (first["tokenizer"], first["model"], second["tokenizer"]) == ("'=1+1", 'a,"b"', "'@x")
    assert float(first["bits_per_byte"]) == 1 / 3
    assert float(first["difference"]) == 1 / 3 - 0.5
    assert second["bits_per_byte"] == "inf"


@pytest.mark.parametrize("text", HOSTILE)
def test_a_markdown_parser_reads_text_as_text(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(render([row(text, reason=text)], "markdown"))
    inlines = [token.children for token in tokens if token.type == "inline"][1:]
    assert {child.type for children in inlines for child in children} == {"text"}
    texts = ["".join(child.content for child in children) for children in inlines]
    assert printable(text) in texts
    assert f"(1) {printable(text)}" in texts


def test_latex_escapes_its_special_characters():
    text = render([row("50%_a&b", r"[x]\y{$#~^}--<")], "latex")
    assert r"50\%\_a\&b & {[}x{]}\textbackslash{}y\{\$\#\textasciitilde{}" in text
    assert r"\textasciicircum{}\}-{}-\textless{} & 1.500" in text


def test_an_unknown_format_names_the_nearest():
    with pytest.raises(InputError, match="did you mean 'markdown'"):
        render([row()], "markdwn")


def test_text_formats_import_no_heavy_library():
    code = (
        f"import sys; from lmlab import report; [report.render({grid()}, f) for f in {FORMATS}];"
        "print({'matplotlib', 'jinja2', 'pandas', 'scipy', 'torch', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
