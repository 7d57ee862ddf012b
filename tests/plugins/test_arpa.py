import gzip
import math
import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmlab
from lmlab import Context, InputError, Strings, Tokens
from lmlab.trie import UNLISTED
from lmlab_plugins.language_models.arpa import parsing, piles, reading
from lmlab_plugins.language_models.arpa.budget import Budget
from lmlab_plugins.language_models.arpa.word_cache import WordCache

SMALL = "toy:train=300:valid=50"
TINY = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-1\t<unk>
-99\t<s>\t-0.5
-0.7\t</s>
-0.4\ta\t-0.25
-0.6\tb\t-0.125

\\2-grams:
-0.2\t<s> a\t-0.1
-0.000025\ta b
-0.3\tb </s>

\\3-grams:
-0.05\t<s> a b

\\end\\
"""
NAMES = ["<s>", "</s>", "<unk>", *("w" * n for n in range(1, 18)), "w\0", "猫"]
LINES = ["a b", "b a", "a zebra"]
TOTALS = [-0.2 - 0.05 - 0.3, -0.5 - 0.6 - 0.125 - 0.4 - 0.25 - 0.7, -0.2 - 0.1 - 0.25 - 1 - 0.7]


def log10_totals(model, lines):
    scores = model.scores(model.encode(lines))
    return scores.by_line(scores.predicted) / math.log(10)


def imported(path, tokenizer="whitespace", corpus=SMALL):
    return lmlab.fit(corpus, tokenizer, f"arpa:path={path}")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.replace("\t", "  "),
        lambda text: text.replace("ngram 1=5", "ngram  1=   5"),
        lambda text: text.replace("-0.000025", "-2.5e-05"),
        lambda text: text.replace("<unk>", "<UNK>").replace("-99", "-inf"),
        lambda text: text.replace("3=1\n", "3=1\nngram 4=0\n").replace(
            "\\end", "\\4-grams:\n\\end"
        ),
        lambda text: text.replace("3=1\n", "3=1\nngram 4=0\n"),
        lambda text: text.replace("2=3", "2=4").replace("-0.3\t", "-0.25\ta a\n-0.3\t"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("1=5", "1=7").replace("-0.7\t", "-2\ta\f\n-2\t\vb\n-0.7\t"),
        lambda text: f"\ufeffwritten by a tool\n\n{text.strip()}",
    ],
)
@pytest.mark.parametrize("name", ["model.arpa", "model.arpa.gz"])
def test_the_forms_that_tools_write(tmp_path, change, name):
    content = change(TINY).encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    assert log10_totals(imported(tmp_path / name), LINES) == pytest.approx(TOTALS, abs=1e-6)


def test_an_ngram_whose_context_was_pruned(tmp_path):
    text = TINY.replace("3=1", "3=2").replace("-0.05\t", "-0.01\tb a </s>\n-0.05\t")
    (tmp_path / "m.arpa").write_text(text)
    model = imported(tmp_path / "m.arpa")
    expected = [TOTALS[0], -0.5 - 0.6 - 0.125 - 0.4 - 0.01, TOTALS[2]]
    assert log10_totals(model, LINES) == pytest.approx(expected, abs=1e-6)
    tokens = model.encode(LINES)
    slow = lmlab.FittedLanguageModel.score(model.fitted, tokens)
    assert model.fitted.score(tokens) == pytest.approx(slow)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2=3", "2=4", "line 18: 3 2-grams end here, and the header says 4"),
        ("\n\\end\\\n", "", "line 19: the file stops before"),
        ("-0.3\tb </s>", "-0.3\tb", "line 16: this is not a 2-gram"),
        ("-0.3\tb", "-0,3\tb", "line 16: a logarithm is not a number"),
        ("-0.3\tb", "0.3\tb", "line 16: a log-probability is above 0"),
        ("-0.3\tb", "-0.3\tc", "line 16: a word is not among the 1-grams"),
        ("-0.3\tb </s>", "-0.3\ta b", "'a b' twice"),
        ("-0.6\tb", "-0.6\ta", "line 11: this word is listed twice"),
        ("\\data\\", "data", "not an ARPA file"),
        ("\\data\\", "iARPA\n\n\\data\\", "IRSTLM's `compile-lm"),
        ("\\data\\", "qARPA 3 256 256 256\n\\data\\", "IRSTLM's `compile-lm"),
    ],
)
def test_damage_is_named(tmp_path, old, new, message):
    (tmp_path / "m.arpa").write_text(TINY.replace(old, new))
    with pytest.raises(InputError, match=message):
        imported(tmp_path / "m.arpa")


@given(
    st.lists(
        st.tuples(
            st.integers(0, len(TINY)), st.integers(0, 30), st.text("\\\n\t -.e019ab", max_size=4)
        ),
        min_size=1,
        max_size=3,
    )
)
def test_any_damage_is_refused_or_harmless(tmp_path_factory, edits):
    text, path = TINY, tmp_path_factory.getbasetemp() / "damaged.arpa"
    for at, removed, added in edits:
        text = text[:at] + added + text[at + removed :]
    path.write_text(text)
    try:
        trie = reading.read(path, "utf-8", Context(threads=1))
    except InputError:
        return
    assert not np.isnan(trie.score(Tokens.of([list(range(2, trie.vocabulary_size))]))).any()


def random_ngrams(seed, order):
    """Maps n-grams of ids to their two logarithms. Most begin alike, and many lack a context."""
    rng = np.random.default_rng(seed)
    ngrams = {(token,) for token in range(len(NAMES))}
    for n in range(2, order + 1):
        drawn = np.minimum(rng.zipf(1.8, (600, n)), len(NAMES) - 1)
        drawn[:50, 0] = lmlab.START
        ngrams |= {tuple(ids) for ids in drawn.tolist() if rng.random() < 0.3 + 0.1 * n}
    return {ngram: tuple(-rng.random(2).round(6)) for ngram in sorted(ngrams)}


def arpa_lines(ngrams, arrange=list):
    orders = range(1, max(map(len, ngrams)) + 1)
    sections = [[ngram for ngram in ngrams if len(ngram) == n] for n in orders]
    lines = ["\\data\\", *(f"ngram {n}={len(sections[n - 1])}" for n in orders)]
    for n in orders:
        lines += ["", f"\\{n}-grams:"]
        for ngram in arrange(sections[n - 1]) if n > 1 else sections[0]:
            words = " ".join(NAMES[token] for token in ngram)
            lines.append(f"{ngrams[ngram][0]}\t{words}\t{ngrams[ngram][1]}")
    return [*lines, "\\end\\"]


def read_lines(folder, lines, threads=2):
    (folder / "m.arpa").write_text("\n".join(lines), "utf-8")
    return reading.read(folder / "m.arpa", "utf-8", Context(threads=threads))


@pytest.fixture
def small_steps(monkeypatch):
    """A small file then has many blocks, runs and piles, and its piles are dealt again."""
    monkeypatch.setattr(parsing, "_PIECE", 200)
    monkeypatch.setattr(parsing, "_BLOCK", 500)
    monkeypatch.setattr(piles, "_RUN", 1000)
    monkeypatch.setattr(reading, "_PILE", 100)
    monkeypatch.setattr(Budget, "rows_in_pile", lambda self, order: 32)


@pytest.mark.parametrize(
    "arrange",
    [
        list,
        lambda ngrams: sorted(ngrams, key=lambda ngram: ngram[::-1]),
        lambda ngrams: sorted(ngrams, key=hash),
    ],
    ids=["as-lmlab", "as-lmplz", "shuffled"],
)
@pytest.mark.parametrize(("order", "threads"), [(1, 1), (2, 2), (4, 1), (6, 2)])
@pytest.mark.parametrize("in_small_steps", [False, True])
def test_the_trie_is_the_sorted_ngrams_and_their_contexts(
    tmp_path, request, arrange, order, threads, in_small_steps
):
    if in_small_steps:
        request.getfixturevalue("small_steps")
    ngrams = random_ngrams(order, order)
    trie = read_lines(tmp_path, arpa_lines(ngrams, arrange), threads)
    assert trie.order == order
    for n, level in enumerate(trie.levels, 1):
        nodes = sorted({ngram[:n] for ngram in ngrams if len(ngram) >= n})
        assert list(map(tuple, trie.ngrams(n, 0, len(level.tokens))[0].T.tolist())) == nodes
        weights = [10 ** ngrams[node][0] if node in ngrams else UNLISTED for node in nodes]
        assert level.weights == pytest.approx(weights)
        if n < order:
            backoffs = [10 ** ngrams[node][1] if node in ngrams else 1 for node in nodes]
            assert trie.levels[n].backoffs == pytest.approx(backoffs)


@pytest.mark.usefixtures("small_steps")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-1 w ww", "this is not a 4-gram's line"),
        ("-1 w ww w w -", "a logarithm is not a number"),
        ("-1 w ww w x", "a word is not among the 1-grams"),
        (f"-1 w ww w {'w' * 12}x", "a word is not among the 1-grams"),
    ],
)
def test_damage_in_a_late_block_has_its_line(tmp_path, line, message):
    lines = arpa_lines(random_ngrams(0, 4))
    lines[-30] = line
    with pytest.raises(InputError, match=f"line {len(lines) - 29}: {message}"):
        read_lines(tmp_path, lines)


@pytest.mark.usefixtures("small_steps")
@pytest.mark.parametrize("copies", [1, 200])
def test_a_repeated_ngram_is_found_however_far_apart_and_often(tmp_path, copies):
    ngrams = random_ngrams(0, 4)
    first = next(ngram for ngram in ngrams if len(ngram) == 3)
    lines = arpa_lines(ngrams, lambda listed: listed + [first] * copies * (first in listed))
    lines[3] = f"ngram 3={sum(len(ngram) == 3 for ngram in ngrams) + copies}"
    with pytest.raises(InputError, match=f"3-gram '{' '.join(NAMES[i] for i in first)}' twice"):
        read_lines(tmp_path, lines)


@given(st.lists(st.text("a\0é", min_size=1, max_size=14), min_size=2, max_size=40, unique=True))
def test_the_word_cache_never_gives_a_wrong_id(words):
    known = Strings.of(words[::2])
    cache = WordCache(known, np.arange(len(known), dtype=np.int32), np.ones(len(known)))
    asked = Strings.of(words)
    found = cache.find(asked.data, asked.offsets[:-1], asked.offsets[1:])
    assert (found[1::2] == -1).all()
    assert all(token in (-1, expected) for expected, token in enumerate(found[::2]))


def test_the_word_cache_holds_the_probable_short_words():
    words = Strings.of(f"w{i}" for i in range(5000))
    ids = np.arange(5000, dtype=np.int32)
    found = WordCache(words, ids, 1 / (ids + 1)).find(
        words.data, words.offsets[:-1], words.offsets[1:]
    )
    assert found[:20].tolist() == list(range(20))
    assert (found == ids).mean() > 0.9


def test_too_little_memory_is_refused_with_what_suffices(tmp_path, cli):
    (tmp_path / "m.arpa").write_text(TINY)
    fit = ("fit -m", f"arpa:path={tmp_path / 'm.arpa'}", "-o", tmp_path / "model", "--memory")
    refusal = cli(*fit, "100M", code=2).stderr
    cli(*fit, re.search(r"reading this ARPA file needs --memory (\d+M)", refusal)[1])
    assert log10_totals(lmlab.load(tmp_path / "model"), LINES) == pytest.approx(TOTALS, abs=1e-6)


def test_kenlms_reference_totals(data, corpus):
    lines = ["looking on a little more loin", "also would consider higher to look unknown"]
    found = log10_totals(imported(data / "arpa/test.arpa"), lines)
    assert found == pytest.approx([-1.5679849, -44.710114], abs=1e-5)
    model = f"arpa:path={data / 'arpa/test_nounk.arpa'}"
    (row,) = lmlab.run(corpus(train=lines, valid=lines), models=model).rows
    assert row["metrics"]["bits_per_byte"] is None
    assert "unknown tokens no probability" in row["reason"]


@pytest.mark.parametrize("smoothing", ["kneser-ney", "witten-bell", "interpolated"])
@pytest.mark.parametrize("tokenizer", ["whitespace", "char", "byte", "bpe:vocab_size=300"])
def test_scores_survive_export_and_import(tmp_path, corpus, tokenizer, smoothing):
    lines = ["a\tb  c", "猫 <s> <unk> <0x20> \\end\\", "the dog\u00a0runs"]
    source = f"{corpus(train=lines * 2 + ['a rare dog'], valid=lines[1:])}:spaces=keep"
    model = lmlab.fit(source, tokenizer, f"ngram:order=4:smoothing={smoothing}")
    model.export("arpa", tmp_path / "m.arpa.gz")
    again = imported(tmp_path / "m.arpa.gz", tokenizer, source)
    test = [*lines, "the cat 狗 runs"]
    assert again.score(test) == pytest.approx(model.score(test), abs=1e-4)


@pytest.mark.parametrize("smoothing", ["mle", "add-k"])
def test_export_refuses_what_has_no_back_off_form(tmp_path, smoothing):
    (tmp_path / "m.arpa").write_text("before")
    with pytest.raises(lmlab.Unfit, match="no exact back-off form"):
        lmlab.fit(SMALL, model=f"ngram:order=3:smoothing={smoothing}").export(
            "arpa", tmp_path / "m.arpa"
        )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


@pytest.mark.skipif(not shutil.which("lmplz"), reason="KenLM is not on the PATH")
def test_kenlm_and_lmlab_score_each_others_models_alike(data, tmp_path):
    def kenlm(arpa, lines):
        """Its scores of the words, added here: its own totals are float32."""
        command = ["query", "-v", "word", arpa]
        text = subprocess.run(
            command, input="\n".join(lines) + "\n", capture_output=True, text=True
        )
        cells = [cell.split(" ") for cell in text.stdout.split("\t") if cell.count(" ") == 2]
        ends = np.cumsum([len(line.split(" ")) + 1 for line in lines])
        return np.add.reduceat([float(cell[2]) for cell in cells[: ends[-1]]], [0, *ends[:-1]])

    train, test = (
        gzip.decompress((data / f"turkish/{name}.txt.gz").read_bytes())
        for name in ("train", "test")
    )
    lines = test.decode().splitlines()
    with (tmp_path / "theirs.arpa").open("wb") as file:
        subprocess.run(["lmplz", "-o4", "-S100M"], input=train, stdout=file, check=True)
    ours = log10_totals(imported(tmp_path / "theirs.arpa"), lines)
    assert ours == pytest.approx(kenlm(tmp_path / "theirs.arpa", lines), abs=1e-4, rel=0)
    for tokenizer in "whitespace", "bpe:vocab_size=1000":
        model = lmlab.fit(data / "turkish", tokenizer, "ngram:order=4")
        model.export("arpa", tmp_path / "ours.arpa")
        names = model.vocabulary.names()
        cut = [" ".join(names[token] for token in ids) for ids in model.encode(lines)]
        theirs = kenlm(tmp_path / "ours.arpa", cut)
        assert log10_totals(model, lines) == pytest.approx(theirs, abs=1e-4, rel=0)
