"""`similarity` and `analogy`, against gensim's evaluators and on small cases worked by hand."""

import numpy as np
import pytest

import lmlab
from lmlab import InputError
from lmlab_plugins.evaluators.analogy import Analogy
from lmlab_plugins.evaluators.similarity import Similarity

WORDS = "whitespace:min_count=1"
TOKENIZERS = [WORDS, "char", "byte", "bpe:vocab_size=300"]


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def compass(write, tmp_path):
    """Vectors from a file, for words that the corpus doesn't have."""
    path = write("v.txt", "5 2\nEast 1 0\nnorth 0 1\nwest -1 0\nne 1 1\neast -5 -5\n")
    corpus = write("corpus.txt", "x y\n")
    model = lmlab.fit(corpus, WORDS, f"vectors:path={path}", workspace=tmp_path / "ws")
    return lambda evaluator: lmlab.evaluate(model, corpus, evaluator).rows[0]


@pytest.mark.parametrize("case", ["fold", "keep"])
def test_gensim_gives_the_same_scores_for_exported_vectors(write, tmp_path, case):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    rng = np.random.default_rng(0)
    words = [*(f"w{i}" for i in range(16)), "W0", "W3", "Only", "absent"]
    lines = rng.choice(words[:-1], (200, 6), p=rng.dirichlet([3] * 19))
    corpus = write("corpus.txt", "\n".join(map(" ".join, lines)))
    words.append("only")
    rated = [
        f"{a}\t{b}\t{rng.integers(9)}"
        for a, b in rng.choice(words, (200, 2))
        if a.upper() != b.upper()
    ]
    pairs = write("pairs.tsv", "\n".join(rated))
    questions = write("q.txt", ": all\n" + "\n".join(map(" ".join, rng.choice(words, (900, 4)))))
    model = lmlab.fit(corpus, WORDS, "cbow:dim=8:epochs=1:subsample=0", workspace=tmp_path / "ws")
    model.export("word2vec", tmp_path / "v.txt")
    tests = [Similarity(data=pairs, case=case), Analogy(data=questions, case=case, top=15)]
    similarity, analogy = (row["metrics"] for row in lmlab.evaluate(model, corpus, tests).rows)

    peer, fold = (
        keyed.load_word2vec_format(tmp_path / "v.txt"),
        {"case_insensitive": case == "fold"},
    )
    for metric, dummy in ("spearman", True), ("spearman_covered", False):
        _, spearman, missing = peer.evaluate_word_pairs(pairs, dummy4unknown=dummy, **fold)
        assert similarity[metric] == pytest.approx(spearman[0], abs=1e-4)
        assert similarity["coverage"] == pytest.approx(1 - missing / 100)
    for metric, dummy in ("accuracy", True), ("accuracy_covered", False):
        accuracy, _ = peer.evaluate_word_analogies(questions, 15, dummy4unknown=dummy, **fold)
        assert analogy[metric] == pytest.approx(accuracy)
    assert 0 < analogy["accuracy"] < analogy["accuracy_covered"]


def test_an_uncovered_pair_counts_as_similarity_zero(write, compass):
    pairs = write("p.txt", "east ne 3\neast west 1\nnorth ne 3\nwest ne 2\neast zebra 0\n")
    row = compass(Similarity(data=pairs))
    assert row["metrics"]["spearman_covered"] == pytest.approx(1)
    assert row["metrics"]["spearman"] == pytest.approx(6.5 / 9.5)
    assert row["metrics"]["coverage"] == 0.8
    assert row["details"]["unknown_words"] == ["zebra"]


def test_the_share_of_test_words_in_train_shows_tagged_words(write, corpus):
    pairs = write("p.txt", "heron-n otter-n 8\notter-n boat-n 2\nheron-n boat-n 1\nboat grey 4\n")
    folder = corpus(train=["the grey heron", "an otter in a boat - n"], valid=["a boat"])
    (row,) = lmlab.run(folder, "char", "one-hot", Similarity(data=pairs)).rows
    assert (row["metrics"]["coverage"], row["metrics"]["words_in_train"]) == (1, 0.4)
    assert "only 40% of the test words; it lacks 'boat-n'" in row["reason"]


def test_any_of_several_answers_is_right(write, compass):
    row = compass(Analogy(data=write("q.txt", ": s\nwest north east zebra/ne\n")))
    assert row["metrics"]["accuracy"] == 1


def test_fewer_than_three_usable_pairs_give_no_correlation(write, compass):
    row = compass(Similarity(data=write("p.txt", "east ne 3\neast west 1\nx ne 3\nzebra ne 2\n")))
    assert row["metrics"]["spearman"] is None
    assert "of 4 pairs read, 2 have an unknown word" in row["reason"]


def test_an_uncovered_analogy_is_wrong(write, compass):
    text = ": turns\nwest north east ne\nwest north north west\n: zoo\nwest north east zebra\n"
    row = compass(Analogy(data=write("q.txt", text)))
    expected = {"accuracy": 1 / 3, "accuracy_covered": 1 / 2, "coverage": 2 / 3, "analogies": 3}
    assert row["metrics"] == pytest.approx(expected)
    assert row["series"][0]["points"] == {"turns": 0.5, "zoo": 0}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.tsv", "# A title\n# Word 1\tWord 2\tHuman (mean)\nNA\tnull\t1.5\n007\tb\t2\n"),
        ("p.csv", "\ufeffscore;Word 1;Word 2\r\n1,5;NA;null\r\n;;\r\n2;007;b"),
        ("p.txt", "# Rated by ten people\nNA null 1.5\n\n007 b 2\n"),
        ("p.jsonl", '{"w1":"NA","w2":"null","sim":1.5}\n{"w1":"007","w2":"b","sim":2}\n'),
    ],
)
def test_ratings_as_people_save_them(write, name, text):
    assert Similarity().read(write(name, text)) == [("NA", "null", 1.5), ("007", "b", 2)]


def test_analogies_may_be_a_table(write):
    path = write("q.csv", "section,a,b,c,d\nsize,big,bigger,small,smaller\n")
    assert Analogy().read(path) == [["big", "bigger", "small", "smaller", "size"]]


@pytest.mark.parametrize(
    ("evaluator", "text", "message"),
    [
        (Similarity, "a b 1\nc d high\n", "line 2: expected two words and a number"),
        (Similarity, "a b nan\nc d 1\n", "first row that may be a header"),
        (Similarity, "a,b,about 7\nc,d,1\n", "first row that may be a header"),
        (Similarity, "\n", "no similarity items"),
        (Analogy, ": s\na b c d\na b c\n", "line 3: an analogy has four words, not 3"),
        (Analogy, ": s\n", "no analogy items"),
    ],
)
def test_bad_items_are_refused_before_training(write, evaluator, text, message):
    with pytest.raises(InputError, match=message):
        evaluator(data=write("items.txt", text)).check()


def test_every_representation_works_with_every_tokenizer(tmp_path):
    learned = [f"{name}:dim=16:epochs=2" for name in ("cbow", "skipgram", "fasttext")]
    rows = lmlab.run(
        "toy:limit=300",
        TOKENIZERS,
        ["one-hot", *learned],
        ["similarity", "analogy"],
        workspace=tmp_path,
    ).rows
    assert [row["status"] for row in rows] == ["ok"] * 32
    assert min(row["metrics"]["coverage"] for row in rows) > 0.5
    spearman, analogy = (
        row for row in rows if (row["tokenizer"], row["model"]) == (WORDS, "one-hot")
    )
    assert "same cosine" in spearman["reason"]
    assert analogy["metrics"]["accuracy"] == 0  # every answer ties


def test_default_subsampling_spares_a_small_vocabulary():
    default, usual = lmlab.run("toy", WORDS, ["cbow", "cbow:subsample=0.001"], "similarity").rows
    assert default["metrics"]["spearman"] > max(0.7, usual["metrics"]["spearman"])
