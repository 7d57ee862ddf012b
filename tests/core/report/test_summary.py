"""What spans several texts: the summary, learning curves, findings and the cheap metrics."""

import csv
import io
import re
import shutil
import subprocess

import numpy as np
import pytest
from rich.cells import cell_len
from scipy import stats

import lmlab
from core.report.pages import page
from core.report.sample_rows import HOSTILE, row
from lmlab import report
from lmlab.evaluation.intervals import Bootstrap
from lmlab.report import findings, learning_curves, predictors, short_names
from lmlab.report.ranking import rankings
from translations import translations, write

SCORES = {"a/deu.txt": [2.0, 2.2, 2.004], "a/ell.txt": [1.1, 1.0, 1.5]}


def scored(tokenizer, value, corpus="novels", model="ngram", **provenance):
    """A row whose score has a deviation of 0.01, independently of every other."""
    rng = np.random.default_rng(list(f"{tokenizer}{corpus}{model}".encode(errors="replace")))
    bootstrap = Bootstrap.of(rng.normal(value, 0.01, 1000), 500).to_json()
    return row(tokenizer, model, value, corpus=corpus, bootstrap=bootstrap, provenance=provenance)


def study(scores=SCORES, tokenizers="xyz"):
    pairs = [
        (t, v, corpus)
        for corpus, own in scores.items()
        for t, v in zip(tokenizers, own, strict=True)
    ]
    return [scored(*pair) for pair in pairs]


def twelve():
    names = ["byte", "unigram:vocab_size=16000", "parity-bpe:vocab_size=16000"]
    return study({f"news/l{n:02}.txt": [2.5, 1.2, 1.1 + n / 50] for n in range(12)}, names)


def lines_of(text):
    return [line.split() for line in text.splitlines()]


def test_the_summary_has_the_best_scores_the_differences_and_the_means():
    shown = lines_of(report.render(study(), width=80, summary=True))
    body = [line for line in shown if line[1:2] in (["x"], ["y"], ["z"])]
    assert shown[0][:5] == ["Summary", "of", "perplexity", "on", "2"] and "deu" in shown[3]
    assert [[line[1], line[2], line[5], *line[8:]] for line in body] == [
        ["x", "1.5", "5.00%", "2.000", "+.100"],
        ["y", "2.0", "5.00%", "+.200", "1.000"],
        ["z", "2.5", "25.1%", "≈.004", "+.500"],
    ]


def test_every_format_has_the_summary_and_one_corpus_has_none():
    results = lmlab.Results.of(study())
    for format in "table", "markdown", "latex":
        assert "25.1" in results.format(format) and "Summary" not in report.render(
            study()[:3], format
        )
    *_, record = csv.DictReader(io.StringIO(results.format("csv")))
    means = results.rows[-1]["summary"]
    assert float(record["mean_relative_difference"]) == pytest.approx((0.002 + 0.5) / 2)
    assert [float(record[f"mean_rank_{end}"]) for end in ("low", "high")] == [2, 2.5]
    assert means["mean_rank"] == 2.5 and means["mean_rank_interval"] == [2, 2.5]
    assert "summary" not in lmlab.Results.of(results.rows[:3]).rows[0]


def test_a_cell_that_failed_somewhere_has_no_means_and_higher_can_be_better():
    rows = study()
    rows[0] = row("x", value=None, corpus="a/deu.txt", status="failed", metrics={})
    for each in rows:
        each["ranking"]["better"] = "higher"
    shown = lines_of(report.render(rows, width=100, summary=True))
    assert ["x", "–", "–", "failed", "-.400"] in shown
    assert next(line for line in shown if line[:1] == ["1"])[1::4] == ["z", "4.45%", "1.500"]


def test_valid_and_test_of_a_corpus_have_separate_summaries():
    rows = study() + [each | {"split": "test"} for each in study()]
    titles = re.findall("on 2 corpora, (.*) split", report.render(rows, width=200, summary=True))
    assert titles == ["valid", "test"]


@pytest.mark.parametrize("width", [60, 80, 120])
def test_twelve_corpora_fit_the_terminal(width):
    text = report.render(twelve(), width=width, summary=True)
    assert max(map(cell_len, text.splitlines())) <= width
    assert re.findall(r"l\d\d", text) == [f"l{n:02}" for n in range(12)]


def test_the_latex_compiles_without_running_into_the_margin(tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on the PATH")
    moved = [each | {"on": "50%_a&b.txt"} for each in study()]
    long = [each | {"model": f"ngram:order={order}"} for each in twelve() for order in range(8)]
    studies = twelve(), study() + moved, long
    tables = [report.render(rows, "latex", summary=True) for rows in studies]
    head = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([head, *tables, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, input="")
    assert done.returncode == 0 and not re.search("Overfull|too large", done.stdout), done.stdout


@pytest.mark.parametrize(
    "specs, names",
    [
        (["news/deu.txt.gz", "other/fin.txt", "turkish/"], ["deu", "fin", "turkish"]),
        (["a/news.deu", "a/news.fin"], ["deu", "fin"]),
        (["deu/test.txt", "fin/test.txt"], ["deu", "fin"]),
        (["mix:path=b/:alpha=0.3", "mix:path=b/:alpha=0.5"], ["alpha=0.3", "alpha=0.5"]),
        (["a.txt", "a.txt:limit=9"], ["a", "a:limit=9"]),
        (["mix:path=data/bible/:alpha=0", "mix:path=news"], ["bible", "news"]),
        (["a", "a/"], ["a", "a/"]),
    ],
)
def test_corpora_keep_what_tells_them_apart(specs, names):
    assert list(short_names.shortened(specs).values()) == names


def test_parts_reach_every_format_and_come_back_from_jsonl(tmp_path):
    spec = write(tmp_path / "mixed", translations(600))
    results = lmlab.run(spec, ["byte", "char"], "ngram:order=3", "perplexity")
    greek = results.rows[0]["parts"]["ell"]
    assert f"{greek['metrics']['bits_per_sentence']:.1f}" in results.format(
        "markdown", summary=True
    )
    assert greek["comparison"]["mean"] == greek["metrics"]["bits_per_byte"]
    assert 1 <= results.rows[0]["summary_of_parts"]["mean_rank"] <= 2
    records = list(csv.DictReader(io.StringIO(results.format("csv"))))
    assert [record["part"] for record in records] == ["", "ell", "eng", "fin"] * 2
    assert float(records[1]["difference"]) == greek["comparison"]["difference"]
    assert results.to_pandas()["bits_per_byte"][1] == greek["metrics"]["bits_per_byte"]
    (tmp_path / "rows.jsonl").write_text(results.format("jsonl"), "utf-8")
    assert lmlab.Results.read(tmp_path / "rows.jsonl").rows == results.rows


def test_only_aligned_text_has_bits_per_sentence(tmp_path):
    spec = write(tmp_path, translations(600))

    def shown(*corpora):
        return str(lmlab.run(list(corpora), "char", "ngram:order=2", "perplexity"))

    assert "Bits per sentence, from perplexity on 2 corpora" in shown(
        f"{spec}:only=ell", f"{spec}:only=eng"
    )
    assert "per sentence" not in shown(f"{spec}:aligned=false")
    assert "per sentence" not in shown(tmp_path / "ell.txt", tmp_path / "eng.txt")


def test_limits_are_paired_and_drawn_once(tmp_path):
    results = lmlab.run(
        "toy:train=900:valid=90:limit=none,100,300", "char", "ngram:order=3", "perplexity"
    )
    (found,) = learning_curves.of_rankings(rankings(results.rows))
    ((small, _, large),) = found.curves
    gap, (low, high) = found.gap(small, large)
    most, least, _ = (each["metrics"]["bits_per_byte"] for each in results.rows)
    plain = np.quantile(small.bootstrap.replicates - large.bootstrap.replicates, [0.025, 0.975])
    assert found.sizes == [100, 300, 900] and gap == least - most
    assert 0 < low < gap < high and high - low == pytest.approx(plain[1] - plain[0], rel=0.1)
    assert f"+{gap:.3f}" in str(results).partition("Learning curves")[2]
    assert [path.name for path in results.plots(tmp_path, "svg")] == [
        "01-toy-train-900-valid-90-learning-curves.svg"
    ]
    results.rows[1]["provenance"]["text_digest"] = "of other text"
    assert learning_curves.of_rankings(rankings(results.rows))[0].sizes == [300, 900]


def test_findings_name_each_models_best_its_lead_and_its_cost():
    rows = [
        scored("x", 1.5, bytes_per_token=1, counts=600),
        scored("y", 1.6, bytes_per_token=4, counts=200),
        scored("x", 1.401, model="lstm"),
        scored("y", 1.4, model="lstm"),
    ]
    ((lstm, ngram),) = findings.of_rankings(rankings(rows)).values()
    assert re.sub(r" \[.*?\]", "", str(ngram)) == (
        "With ngram, x has the best bits per byte, 1.500. The next, y, is behind by 0.100, or 6.7%."
        " Beside it, the best takes 4.00 times the tokens and 3.00 times the stored counts."
    )
    assert lstm.best == "y" and "too little to tell them apart" in str(lstm)
    ((across,),) = findings.of_rankings(
        rankings(study({"a": [2, 3], "b": [1.1, 1]}, "xy"))
    ).values()
    assert across.best == "x" and "behind by 20.0% [" in str(across)
    assert str(across).endswith("The best comes first on 1 of the 2 corpora.")


def cheap_study(tokenizers):
    rng = np.random.default_rng(0)
    table = rng.uniform(1, 2, (3, tokenizers))
    rows = []
    for name, (first, second, fertility) in zip("abcdefgh", table.T.tolist(), strict=False):
        rows += [scored(name, first), scored(name, second, model="lstm")]
        how = {"metrics": {"fertility": fertility, "words": 7}, "evaluator": "token-stats"}
        rows.append(row(name, None, ranking={"metric": "fertility", "better": "lower"}, **how))
    return table, rows


def test_cheap_metrics_and_models_get_spearmans_correlation(tmp_path):
    table, rows = cheap_study(7)
    wanted = stats.spearmanr(table.T).statistic
    (found,) = predictors.of_rankings(rankings(rows))
    cheap, agreement = found.tables()
    assert cheap.keys[0].cells == ["fertility"]  # `words` is the same for all
    shown = [column.cells[0] for column in [*cheap.others, agreement.scores[0]]]
    assert [cell.split()[0] for cell in shown] == [
        f"{r:+.2f}" for r in wanted[[2, 2, 0], [0, 1, 1]]
    ]
    opened = page(rows, tmp_path)
    assert f"ρ = {shown[1]}" in opened.plot("Bits per byte against cheap metrics, with lstm")
    assert shown[2] in opened.texts
    assert not predictors.of_rankings(rankings(cheap_study(4)[1]))


def test_the_page_opens_with_findings_and_the_summary_and_names_stay_text(tmp_path):
    rows = study({HOSTILE[0][:8]: [1.0, 2.0], HOSTILE[3]: [1.5, 2.0]}, HOSTILE[:2])
    opened = page(rows, tmp_path)
    first_table = opened.texts.index("perplexity on <script>, valid split")
    assert opened.texts.index("Findings") < opened.texts.index("mean rank") < first_table
    assert "script" not in opened.tags
    assert {"<script>", "50%_a&b", "+.500"} <= {*opened.plot("Bits per byte: difference")}


def test_costs_stand_once_for_all_evaluators():
    rows = [scored(name, 1.5, counts=54290) for name in "xy"]
    text = report.render(rows + [each | {"evaluator": "breakdown"} for each in rows], width=80)
    assert text.count("54.3k") == 2 and text.count("Held equal") == 1


def test_summary_is_a_flag_for_tables(cli, tmp_path):
    (tmp_path / "rows.jsonl").write_text(report.render(study(), "jsonl"))
    assert cli("report --summary", tmp_path / "rows.jsonl").stdout.startswith("Summary of")
    assert "--summary is for tables" in cli("run --summary --format csv", code=2).stderr
