"""Rows of separate runs are ranked as those of one run, and only if they scored the same text."""

import pytest

import lmlab
from core.report.sample_rows import row
from lmlab.report import cost_plots, render
from lmlab.report.ranking import rankings
from small_study import Study, numbers


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


def merged(folder, *runs):
    paths = [folder / f"{index}.jsonl" for index in range(len(runs))]
    for path, rows in zip(paths, runs, strict=True):
        path.write_text(render(rows, "jsonl"), encoding="utf-8")
    return lmlab.Results.read(*paths)


def test_separate_runs_get_the_intervals_of_one_run(study):
    models = ["probe", "noisy"]
    together = study.run(models=models, seeds=2)
    apart = merged(study.folder, *(study.run(models=m, seed=s) for m in models for s in (0, 1)))
    assert numbers(apart.rows) == numbers(together)
    assert str(apart) == render(together)
    noisy = apart.rows[2]
    assert noisy["comparison"]["mean_interval"] != noisy["intervals"]["bits_per_byte"]


def test_seeds_of_format_1_from_two_files_get_no_interval_of_one_seed():
    text = render([row(value=1.5), row(value=1.7, seed=1)], width=80)
    assert "1.600" in text and "Means of 2 seeds" in text and "±" not in text


def test_two_corpora_of_one_name_stay_apart_and_two_names_of_one_join(tmp_path, monkeypatch):
    def run(folder, words, tokenizer, name="text.txt"):
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        (tmp_path / folder / "text.txt").write_text("".join(f"{words} {i}\n" for i in range(200)))
        return lmlab.run(name, tokenizer).rows

    runs = (
        run("a", "one two", "char"),
        run("b", "bir iki", "byte"),
        run("a", "one two", "byte", "./text.txt"),
    )
    tables = rankings(merged(tmp_path, *runs).rows)
    assert [len(table.cells) for table in tables] == [2, 1]
    assert tables[0].corpus != tables[1].corpus


def facts(tokenizer, value, model="lstm", **provenance):
    return row(tokenizer, model, value, provenance=provenance)


def test_what_differs_between_models_is_equal_only_under_each():
    epochs = {"lstm": 6, "transformer": 3}
    rows = [facts(name, 1.5, model, epochs=n) for name in "ab" for model, n in epochs.items()]
    assert "Held equal under each model: epochs." in render(rows, width=80)


def test_the_table_says_what_is_equal_and_what_is_not():
    rows = [
        facts("a", 1.5, epochs=6, train_flops=100, parameters=450_000, bytes_per_token=4.4),
        facts("b", 1.6, epochs=6, train_flops=119, parameters=100_000, bytes_per_token=1.9),
    ]
    text = render(rows, width=80)
    assert "Held equal: epochs, compute. Not equal: parameters ×4.5." in text
    assert next(line for line in text.splitlines() if " a " in line).split()[-3:-1] == [
        "4.40",
        "450k",
    ]


def test_an_interval_near_the_end_of_its_scale_shows_its_bounds():
    text = render([row(value=1.0, intervals={"bits_per_byte": [0.805, 1.0]})], width=80)
    assert "1.000 [0.805, 1.000]" in text


def test_the_table_shows_items_orders_spelling_and_a_short_vocabulary(corpus, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    folder = corpus(train=["aa bb", "aa cc"], valid=["aa dd", "ee bb", "ff"])
    text = str(lmlab.run(folder, ["whitespace", "bpe:vocab_size=5k"]))
    for part in "over 3 lines", "order", "spelling", "short of its vocab_size of 5,000":
        assert part in text
    assert "spelling" not in str(lmlab.run(folder, "byte"))


def test_cells_that_none_beats_on_score_and_cost_are_marked():
    sizes = {"a": 500, "b": 900, "c": 100, "d": 100}
    (ranking,) = rankings(
        [facts(t, 1 + i / 10, parameters=n) for i, (t, n) in enumerate(sizes.items())]
    )
    costs = {line: line.fact("parameters") for line in ranking.ranked}
    assert [line.spec("tokenizer") for line in cost_plots.unbeaten(ranking.ranked, costs)] == [
        "a",
        "c",
    ]
    assert [plot.title for plot in cost_plots.of_ranking(ranking)] == ["Bits per byte against cost"]
