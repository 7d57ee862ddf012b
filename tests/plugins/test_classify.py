"""`classify` and `per-class`, against scikit-learn and on the hard cases."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB

import lmlab
from lmlab import InputError, Strings
from lmlab_plugins.evaluators.classification import logistic, naive_bayes, tuning

pytestmark = pytest.mark.filterwarnings("error::FutureWarning")

WORDS = "whitespace:min_count=1"
TRAIN = [
    ("good film", "pos"),
    ("good", "pos"),
    ("bad film", "neg"),
    ("bad", "neg"),
    ("so good", "pos"),
]


@pytest.fixture
def corpus(tmp_path):
    def corpus(**splits):
        (tmp_path / "corpus").mkdir()
        for name, rows in splits.items():
            lines = ["text,label", *map(",".join, rows)]
            (tmp_path / f"corpus/{name}.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "corpus"

    return corpus


@pytest.fixture
def run(tmp_path):
    def run(corpus, models, evaluator="classify", tokenizers=WORDS, split="test"):
        workspace = tmp_path / "workspace"
        return lmlab.run(
            corpus, tokenizers, models, evaluator, split=split, workspace=workspace
        ).rows

    return run


def logistic_peer(C):
    estimator = LogisticRegression(tol=1e-8, solver="newton-cg")
    return estimator.set_params(**{"alpha": 1 / C} if hasattr(estimator, "alpha") else {"C": C})


def noisy_rows(seed, count):
    """Three classes of unequal size, each with its own likely words."""
    odds, rng = np.random.default_rng(0).dirichlet([2] * 30, 3), np.random.default_rng(seed)
    labels = rng.choice(3, count, p=[0.5, 0.3, 0.2])
    return [(" ".join(f"w{i}" for i in rng.choice(30, 5, p=odds[c])), "abc"[c]) for c in labels]


@pytest.mark.parametrize(
    ("name", "peer"), [("logistic", logistic_peer), ("naive-bayes", MultinomialNB)]
)
def test_scores_equal_scikit_learns(corpus, run, name, peer):
    train, test = noisy_rows(1, 300), noisy_rows(3, 150)
    folder = corpus(train=train, valid=noisy_rows(2, 100), test=test)
    (row,) = run(folder, "bow", f"classify:classifier={name}")
    (texts, labels), (asked, gold) = zip(*train, strict=True), zip(*test, strict=True)
    counter = CountVectorizer()
    fitted = peer(**row["details"]["regularisation"]).fit(counter.fit_transform(texts), labels)
    predicted = fitted.predict(counter.transform(asked))
    assert row["metrics"]["accuracy"] == pytest.approx(np.mean(predicted == gold))
    assert row["metrics"]["macro_f1"] == pytest.approx(f1_score(gold, predicted, average="macro"))
    assert row["metrics"]["majority"] == gold.count("a") / 150 < row["metrics"]["accuracy"]


@pytest.mark.parametrize("classes", [2, 20])
@pytest.mark.parametrize("strength", [0.01, 3.0])
def test_probabilities_equal_scikit_learns(classes, strength):
    rng = np.random.default_rng(0)
    # A few features are in every row, and many in only one.
    counts = rng.poisson(3 / np.arange(1, 601) ** 1.2, (300, 600)).astype(np.float64)
    labels = (counts[:200, :9].sum(axis=1) ** 2 + rng.integers(2, size=200)).astype(int) % classes
    labels[:classes] = range(classes)
    train, test = sparse.csr_array(counts[:200]), sparse.csr_array(counts[200:])
    peers = {
        logistic: logistic_peer(strength),
        naive_bayes: MultinomialNB(alpha=strength),
    }
    for module, peer in peers.items():
        *_, ours = module.fit(train, labels, [strength / 3, strength], rough=False)
        expected = peer.fit(train, labels).predict_proba(test)
        assert softmax(ours.scores(test), axis=1) == pytest.approx(expected, abs=0.01)


def test_random_labels_get_half_right_on_valid(tmp_path, run):
    rng, folders = np.random.default_rng(0), []
    for number in range(40):
        folders.append(tmp_path / f"set-{number}")
        folders[-1].mkdir()
        for split in "train", "valid":
            words, labels = rng.integers(150, size=(100, 8)), rng.choice(["a", "b"], 100)
            rows = [f"{' '.join(map(str, w))},{c}" for w, c in zip(words, labels, strict=True)]
            (folders[-1] / f"{split}.csv").write_text("\n".join(["text,label", *rows]))
    accuracies = [row["metrics"]["accuracy"] for row in run(folders, "bow", split="valid")]
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.015)


@pytest.mark.parametrize("model", ["bow", "cbow:dim=8:subsample=0"])
def test_the_labels_of_valid_change_no_choice(corpus, run, model):
    folder = corpus(train=noisy_rows(1, 200), valid=noisy_rows(2, 60), test=noisy_rows(3, 60))
    (before,) = run(folder, model)
    valid = folder / "valid.csv"
    valid.write_text(valid.read_text().replace(",a", ",c").replace(",b", ",a"))
    (after,) = run(folder, model)
    assert (after["details"], after["metrics"]) == (before["details"], before["metrics"])


def test_folds_keep_copies_together_and_every_label_in_training():
    texts = np.array([*(f"text {i % 40}" for i in range(120)), "rare", "text 3"])
    labels = np.array([*(i % 2 for i in range(120)), 2, 3])
    folds = tuning.folds(Strings.of(texts.tolist()), labels)
    for fitted, scored in folds:
        assert not set(texts[fitted]) & set(texts[scored])
        assert set(labels[fitted]) == {0, 1, 2, 3}
        assert abs(np.diff(np.bincount(labels[scored]))[0]) <= 1
    scored = np.concatenate([texts[scored] for _, scored in folds])
    assert len(scored) == len(set(scored)) == 37


@pytest.mark.parametrize("model", ["bow", "one-hot", 'per-class:model="ngram:smoothing=mle"'])
def test_unlabelled_rows_unseen_labels_and_empty_texts(corpus, run, model):
    test = [("good", "pos"), ("meh", ""), ("odd", "newlabel"), ("", "pos"), ("zebra", "pos")]
    (row,) = run(corpus(train=[*TRAIN, ("fine", "pos"), ("film", "")], test=test), model)
    metrics = row["metrics"]
    assert (metrics["documents"], metrics["unlabelled"], metrics["unseen_labels"]) == (4, 1, 1)
    assert metrics["accuracy"] == 3 / 4
    assert metrics["unknown_rate"] == pytest.approx(2 / 3)
    assert "no label: 1 of 5" in row["reason"]


def test_the_most_telling_tokens_of_each_class(corpus, run):
    folder = corpus(train=TRAIN, valid=TRAIN, test=TRAIN)
    for row in run(folder, "bow:ngrams=2", "classify:classifier=logistic,naive-bayes"):
        telling = row["details"]["telling_tokens"]
        assert (telling["pos"][0], telling["neg"][0]) == ("good", "bad")
        assert "bad film" in telling["neg"]


def test_data_names_another_labelled_corpus(corpus, tmp_path):
    (tmp_path / "plain.txt").write_text("".join(f"good bad film so {i}\n" for i in range(99)))
    model = lmlab.fit(tmp_path / "plain.txt", WORDS, "bow", workspace=tmp_path / "workspace")
    folder = corpus(train=TRAIN, valid=TRAIN[:4])
    spec = f"classify:data={folder}:text=text:label=label"
    (row,) = lmlab.evaluate(model, "toy", spec).rows
    assert (row["metrics"]["accuracy"], row["metrics"]["documents"]) == (1, 4)
    with pytest.raises(InputError, match="no labels"):
        lmlab.evaluate(model, tmp_path / "plain.txt", "classify")


def test_one_label_is_not_a_classification(corpus, run):
    rows = run(corpus(train=TRAIN[:2], test=TRAIN), ["bow", "per-class"])
    assert all("two labels" in row["reason"] for row in rows)


def test_per_class_follows_bayes_rule_and_reloads(corpus, tmp_path):
    spec = 'per-class:model="ngram:order=1:smoothing=add-k"'
    model = lmlab.fit(corpus(train=TRAIN), WORDS, spec, workspace=tmp_path / "workspace")
    model.save(tmp_path / "model")
    model = lmlab.load(tmp_path / "model")
    names, scores = model.fitted.class_scores(model.encode("bad film"))
    # Six outcomes: four words, the end and unknown. Each line also predicts its end.
    expected = {"pos": 3 / 5 * (1 * 2 * 4) / 14**3, "neg": 2 / 5 * (3 * 2 * 3) / 11**3}
    assert dict(zip(names, np.exp(scores[0]), strict=True)) == pytest.approx(expected)


def test_every_kind_of_model_classifies_with_every_tokenizer(corpus, run):
    folder = corpus(train=noisy_rows(1, 400), valid=noisy_rows(2, 50), test=noisy_rows(3, 200))
    models = ["bow:weighting=tfidf:ngrams=3", 'per-class:model="ngram:order=1+ngram:order=4"']
    rows = run(folder, models, tokenizers=["char", "bpe:vocab_size=280"])
    rows += run(folder, "cbow:dim=16:subsample=0", "classify:classifier=logistic,naive-bayes")
    assert len(rows) == 6
    assert all(row["metrics"]["accuracy"] > row["metrics"]["majority"] for row in rows)


def test_the_strength_hardly_depends_on_the_folds(data):
    rows = (data / "classify/sst2/train.tsv").read_text(encoding="utf-8").splitlines()[1:]
    labels, texts = zip(*(row.split("\t") for row in rows[::5]), strict=True)
    matrix = sparse.csr_array(CountVectorizer().fit_transform(texts))
    labels = np.unique(labels, return_inverse=True)[1]
    salted = [Strings.of(f"{salt}{text}" for text in texts) for salt in range(6)]
    chosen = [tuning.fit_tuned("naive-bayes", matrix, labels, s)[1]["alpha"] for s in salted]
    assert max(chosen) / min(chosen) < 4


def test_real_data(run, data):
    folder = data / "classify"
    assert run(folder / "sst2", "bow")[0]["metrics"]["accuracy"] >= 0.80
    documented = "bow:weighting=binary:ngrams=2", "classify:classifier=naive-bayes"
    assert run(folder / "sst2", *documented)[0]["metrics"]["accuracy"] >= 0.82
    files = [folder / "sms_spam.csv", f"{folder / 'sms_spam.tsv'}:label=1:text=2"]
    with_header, without = run(files, "bow")
    assert with_header["metrics"] == without["metrics"]
    assert without["metrics"]["accuracy"] >= 0.95
