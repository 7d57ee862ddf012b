import csv
import math
from collections import Counter

import numpy as np
import pytest

import lmlab
from lmlab import Text
from lmlab_plugins.evaluators.reading_times import frequency, regression
from reading import splits_of

TOY = "toy:train=1500:valid=400:test=1"
MODELS = ["ngram:order=1", "ngram:order=2", "ngram:order=4"]


def write(path, headings, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([headings.split(), *rows])
    return f"reading-times:data={path}"


def evaluated(model, spec, corpus=TOY):
    (row,) = lmlab.evaluate(model, corpus, spec, debug=True).rows
    return row


@pytest.fixture(scope="module")
def model():
    return lmlab.fit(TOY, "bpe:vocab_size=400", MODELS[1])


@pytest.fixture(scope="module")
def words(model):
    """Each word's passage, position, text, surprisal and time, at 2 + 1 ms for a bit."""
    lines, rng, rows = list(splits_of(TOY)["valid"]), np.random.default_rng(0), []
    for number in range(0, len(lines), 20):
        passage = " ".join(lines[number : number + 20])
        bits = model.score_words(passage)[0] / -math.log(2)
        for at, word in enumerate(passage.split()):
            time = 300 + 4 * len(word) + 2 * bits[at] + bits[at - 1] + rng.normal(0, 15)
            rows.append([number, at + 1, word, float(bits[at]), float(time)])
    return rows


HEADINGS = "item zone word bits RT"


def test_the_regression_equals_statsmodels(model, words, tmp_path):
    sm = pytest.importorskip("statsmodels.api")
    from scipy.stats import norm

    counts = Counter(" ".join(splits_of(TOY)["train"]).split())
    noise = np.random.default_rng(1).normal(size=len(words))
    design, times = [], []
    for at, (_, position, _, _, time) in enumerate(words):
        if position > 2:
            window = words[at - 2 : at + 1]
            lexical = [f(row[2]) for row in window for f in (len, lambda w: np.log(counts[w] + 1))]
            design.append([1, position, noise[at], *lexical, *(row[3] for row in window)])
            times.append(time)
    design, times, size = np.array(design), np.array(times), len(times)
    gain = 0
    for fold in range(10):
        held = np.zeros(size, bool)
        held[fold * size // 10 : (fold + 1) * size // 10] = True
        for sign, columns in (1, design), (-1, design[:, :-3]):
            fit = sm.OLS(times[~held], columns[~held]).fit()
            spread = np.sqrt(fit.ssr / fit.nobs)
            gain += sign * norm.logpdf(times[held], fit.predict(columns[held]), spread).sum()
    blocks = np.repeat(np.arange(20), np.diff(regression.runs(size, 20)))
    fit = sm.OLS(times, design).fit(cov_type="cluster", cov_kwds={"groups": blocks}, use_t=True)
    slope = fit.t_test([0] * 9 + [1] * 3)

    rows = [[*row, extra] for row, extra in zip(words, noise, strict=True)]
    spec = write(tmp_path / "a.csv", f"{HEADINGS} noise", reversed(rows))
    row = evaluated(model, f"{spec}:controls=noise")
    assert row["metrics"]["delta_log_likelihood"] == pytest.approx(gain / size, rel=1e-9)
    assert row["metrics"]["ms_per_bit"] == pytest.approx(slope.effect[0], rel=1e-9)
    assert (row["metrics"]["words"], row["metrics"]["words_left_out"]) == (size, 40)
    width = np.ptp(row["intervals"]["ms_per_bit"])
    assert width == pytest.approx(np.ptp(slope.conf_int()), rel=0.2)


def test_the_model_behind_simulated_times_ranks_first(words, tmp_path):
    spec = write(tmp_path / "a.csv", HEADINGS, words)
    rows = lmlab.run(TOY, ["bpe:vocab_size=400", "char"], MODELS, spec).rows
    (best,) = [row for row in rows if row["comparison"]["best"]]
    assert (best["tokenizer"], best["model"]) == ("bpe:vocab_size=400", MODELS[1])
    low, high = best["intervals"]["ms_per_bit"]
    assert 2.5 < low < 3 < high < 3.5 and best["intervals"]["delta_log_likelihood"][0] > 0
    assert (
        len({(r["metrics"]["words"], r["details"]["baseline_log_likelihood"]) for r in rows}) == 1
    )


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_times_show_no_gain(model, words, tmp_path, seed):
    times = np.random.default_rng(seed).permutation([row[4] for row in words])
    rows = [[*row[:4], time] for row, time in zip(words, times, strict=True)]
    row = evaluated(model, write(tmp_path / "a.csv", HEADINGS, rows))
    assert row["intervals"]["delta_log_likelihood"][0] <= 0


def test_marginal_sums_over_tokenizations_in_every_cell(model, words, tmp_path):
    spec, lines = write(tmp_path / "a.csv", HEADINGS, words), [["the", "dogs"], ["dogdog", "x"]]
    plain, summed = (evaluated(model, spec + o)["metrics"] for o in ("", ":marginal=true"))
    assert summed["bits_per_word"] < plain["bits_per_word"] and summed["words"] == plain["words"]
    values, _ = model.score_regions(lines, marginal=True)
    assert values.sum() == pytest.approx(model.marginal(map(" ".join, lines)).sum())


def test_participants_are_averaged(model, words, tmp_path):
    expected = evaluated(model, write(tmp_path / "a.csv", HEADINGS, words))["metrics"]
    rows = [[*row[:4], row[4] + shift * row[1], 0] for shift in (-1, 1) for row in words]
    rows += [[*words[9][:4], "NA", 0]]
    spec = write(tmp_path / "b.csv", f"{HEADINGS} meanItemRT", rows)
    assert evaluated(model, spec)["metrics"] == pytest.approx(expected)


def test_words_without_a_time_or_after_a_gap_are_left_out_and_counted(model, words, tmp_path):
    rows = [*words[:10], [*words[10][:4], ""], *words[11:20], *words[21:]]
    row = evaluated(model, write(tmp_path / "a.csv", HEADINGS, rows))
    assert row["metrics"]["words_left_out"] == 40 + 1 + 2
    assert row["metrics"]["words"] == len(rows) - 43
    assert f"skip a number once, before {words[21][2]!r} in passage 0" in row["reason"]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: [[0, 0, "a", 1, "fast"], *rows], "", "line 2: RT is 'fast', where a number"),
        (lambda rows: rows[:30], "", "28 of its 30 words have a time .* needs 55"),
        (lambda rows: [[*row[:4], 1] for row in rows], "", "every time is the same"),
        (list, ":time=gaze", "no column 'gaze'"),
        (list, ":controls=word", "one column is chosen twice"),
    ],
)
def test_bad_tables_are_refused_before_training(words, tmp_path, change, options, message):
    with pytest.raises(lmlab.InputError, match=message):
        lmlab.sweep(evaluators=write(tmp_path / "a.csv", HEADINGS, change(words)) + options)


@pytest.mark.parametrize(
    ("rewrite", "cause"),
    [
        (lambda word: f"{word},", "punctuation is split off or removed"),
        (str.title, "in lower case"),
        (lambda word: f"{word}zz", "another kind or language"),
    ],
)
def test_text_that_is_written_otherwise_than_train_is_not_ranked(
    model, words, tmp_path, cli, rewrite, cause
):
    rows = [[*row[:2], row[2] if row[1] % 5 else rewrite(row[2]), *row[3:]] for row in words]
    spec = write(tmp_path / "a.csv", HEADINGS, rows)
    row = evaluated(model, spec)
    assert (row["metrics"]["delta_log_likelihood"] is None) == ("another kind" not in cause)
    assert cause in row["reason"] and "of valid's" in row["reason"]
    row = evaluated(model, f"{spec}:mismatch=note")
    assert row["metrics"]["delta_log_likelihood"] is not None and cause in row["reason"]
    model.save(tmp_path / "model")
    assert cause in cli("score", tmp_path / "model", tmp_path / "a.csv").stderr
    write(tmp_path / "a.csv", HEADINGS, words)
    assert not cli("score", tmp_path / "model", tmp_path / "a.csv").stderr


def test_a_pretrained_model_takes_its_frequencies_from_the_corpus(words, tmp_path, corpus):
    trained = lmlab.fit(TOY, "whitespace", "ngram:order=2")
    trained.export("arpa", tmp_path / "a.arpa")
    spec, given = write(tmp_path / "a.csv", HEADINGS, words), f"arpa:path={tmp_path / 'a.arpa'}"
    assert evaluated(given, spec)["details"] == evaluated(trained, spec)["details"]
    row = evaluated(given, spec, corpus(train=["x y"], valid=["x"]))
    assert row["metrics"]["delta_log_likelihood"] is None and "give -c" in row["reason"]


def test_frequencies_ignore_case_and_punctuation_and_need_no_spaces():
    lexicon = Text.of(["The cat, the 'cat' - किताब", "猫吃鱼，猫吃猫。", "吃鱼"]).lexicon
    counts, offsets = frequency.counts(["the CAT.", "", "-", "猫吃", "鱼。", "किताब। dog"], lexicon)
    assert (counts.tolist(), offsets.tolist()) == ([2, 2, 1, 2, 2, 1, 0], [0, 2, 2, 3, 4, 5, 7])


@pytest.mark.parametrize("tokenizer", ["whitespace", "bpe:vocab_size=600:cross_spaces=true"])
def test_every_word_of_natural_stories_gets_one_score(data, cli, tmp_path, tokenizer):
    model = lmlab.fit(f"{data / 'english'}:limit=300", tokenizer, "ngram:order=3")
    model.save(tmp_path)
    printed = cli("score", tmp_path, data / "reading_times/natural_stories.tsv.gz").stdout
    rows = list(csv.DictReader(printed.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))
    assert len(rows) == len({(row["item"], row["zone"]) for row in rows}) == 10_256
    stories = [[row for row in rows if row["item"] == str(item)] for item in range(1, 11)]
    bits = [sum(float(row["bits"]) + float(row["end_bits"]) for row in story) for story in stories]
    texts = [" ".join(row["word"] for row in story) for story in stories]
    assert texts[0].startswith("If you were to journey to the North of England,")
    assert bits == pytest.approx(model.marginal(texts) / -math.log(2), abs=1e-3)
