"""Representations beside gensim, fastText's program and CountVectorizer, in one run.

    python tests/benchmarks/bench_vectors.py DATA [cbow defaults skipgram fasttext bow classify]

DATA holds `large/`, `english/` and `wordsim/`. Every trainer is a process of its own that starts
from the same plain text file and writes its vectors. `training` leaves out reading, counting and
writing. All vectors are scored alike, on the items that they cover.
"""

import argparse
import json
import lzma
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import measure
import numpy as np

import lmlab
from lmlab.catalog import specs
from lmlab.data import Cleaning, read_lines

WORDS = "whitespace:min_count=5"
GENSIM = """
import sys, time
from gensim import models
name, text, out, options = sys.argv[1:]
model = getattr(models, name)(**eval(options))
model.build_vocab(corpus_file=text)
start = time.perf_counter()
model.train(corpus_file=text, epochs=model.epochs, total_words=model.corpus_total_words)
print(time.perf_counter() - start)
model.wv.save_word2vec_format(out, binary=True)
"""


def timed(function, *args, **options):
    start = time.perf_counter()
    result = function(*args, **options)
    return time.perf_counter() - start, result


def process(*command):
    how = {"check": True, "stdout": subprocess.PIPE, "text": True}
    return timed(subprocess.run, list(map(str, command)), **how)


class Bench:
    def __init__(self, data, folder, threads):
        self.data, self.folder, self.threads = data, folder, threads
        self.text, self.vectors = folder / "train.txt", folder / "vectors.bin"
        self.text.write_bytes(lzma.decompress((data / "large/train.txt.xz").read_bytes()))
        self.settings = {"workspace": folder / "workspace", "threads": threads}
        (words,) = lmlab.fit_tokenizers(self.text, WORDS, **self.settings)
        self.tokens = lmlab.TrainingData(words.vocabulary, words.encode(read_lines(self.text)))
        self.small = folder / "small.txt"
        self.small.write_text("a b c d\n" * 20)

    def scores(self, path):
        wordsim = self.data / "wordsim"
        tests = [
            f"similarity:data={wordsim / name}" for name in ("wordsim353.tsv", "simlex999.txt")
        ]
        tests.append(f"analogy:data={wordsim / 'questions-words.txt'}")
        model = lmlab.fit(self.small, WORDS, f"vectors:path={path}", **self.settings)
        rows = [row["metrics"] for row in lmlab.evaluate(model, self.small, tests).rows]
        return [row.get("spearman_covered", row.get("accuracy_covered")) for row in rows]

    def ours(self, spec, seed=0):
        lmlab.fit(self.small, WORDS, spec, **self.settings)  # numba compiles once per installation
        folder, fresh = self.folder / "model", tempfile.mkdtemp(dir=self.folder)
        whole, _ = process(
            *(sys.executable, "-m", "lmlab", "fit", "-c", self.text, "-t", WORDS, "-m", spec),
            *("-o", folder, "--seed", seed, "--threads", self.threads, "--workspace", fresh),
        )
        shutil.rmtree(fresh)
        lmlab.load(folder).export("word2vec-binary", self.vectors)
        (choice,) = specs.expand(spec, "model")
        training, _ = timed(choice.component.fit, self.tokens, lmlab.Context(seed, self.threads))
        return training, whole, *self.scores(self.vectors)

    def gensim(self, name, seed=0, **options):
        options |= {"seed": seed, "workers": self.threads}
        whole, done = process(sys.executable, "-c", GENSIM, name, self.text, self.vectors, options)
        return float(done.stdout), whole, *self.scores(self.vectors)

    def program(self):
        whole, _ = process(
            *("fasttext", "skipgram", "-input", self.text, "-output", self.folder / "peer"),
            *("-epoch", 1, "-t", 0.001, "-thread", self.threads, "-verbose", 0),
        )
        return np.nan, whole, *self.scores(self.folder / "peer.vec")


def show(name, *runs):
    training, whole, *scores = np.mean(runs, axis=0)
    figures = "".join(f"{score:9.3f}" for score in scores)
    print(f"{name:42}{training:9.2f}{whole:9.2f}{figures}", flush=True)


def cbow(bench):
    show(
        "gensim CBOW, 3 epochs, 3 seeds", *(bench.gensim("Word2Vec", s, epochs=3) for s in range(3))
    )
    for spec in "cbow:epochs=3:lr=0.025", "cbow:epochs=3":
        show(f"{spec}, 3 seeds", *(bench.ours(spec, seed) for seed in range(3)))


def defaults(bench):
    show("gensim CBOW, its defaults", bench.gensim("Word2Vec"))
    show("cbow", bench.ours("cbow"))


def skipgram(bench):
    show("gensim skip-gram, 1 epoch", bench.gensim("Word2Vec", sg=1, epochs=1))
    show("skipgram:epochs=1", bench.ours("skipgram:epochs=1"))


def fasttext(bench):
    show(
        "gensim fastText, skip-gram, 1 epoch", bench.gensim("FastText", sg=1, epochs=1, alpha=0.05)
    )
    if shutil.which("fasttext"):
        show("fasttext skipgram -epoch 1 -t 0.001", bench.program())
    show("fasttext:epochs=1", bench.ours("fasttext:epochs=1"))


def bow(bench):
    from sklearn.feature_extraction.text import CountVectorizer

    from lmlab_plugins.representations.bow import Bow
    from lmlab_plugins.tokenizers.whitespace import Whitespace

    def count(lines):
        text, context = lmlab.Text.of(Cleaning().clean_each(lines)), lmlab.Context()
        words = Whitespace(min_count=1).fit(text, context)
        data = lmlab.TrainingData(words.vocabulary, words.encode(text))
        return Bow().fit(data, context).document_vectors(data.train), words.vocabulary

    lines, peer = list(read_lines(bench.text)), CountVectorizer(analyzer=str.split)
    count(lines[:100])
    ours, theirs = [], []
    for _ in range(3):
        seconds, expected = timed(peer.fit_transform, lines)
        theirs.append(seconds)
        seconds, (matrix, vocabulary) = timed(count, lines)
        ours.append(seconds)
    order = [peer.vocabulary_[word] for word in vocabulary.pieces.texts()[lmlab.RESERVED :]]
    assert matrix.shape == expected.shape
    assert (expected[:, order] != matrix).nnz == 0
    print(f"CountVectorizer {np.median(theirs):.2f} s, bow {np.median(ours):.2f} s (median of 3)")


def classify(bench, rows=20_000, labels=300):
    """Which of 300 passages do these 30 words come from?"""
    words = " ".join(read_lines(bench.data / "english/train.txt.xz")).split()
    total, corpus = rows + rows // 10, bench.folder / "passages"
    lines = [
        json.dumps({"text": " ".join(words[30 * i : 30 * i + 30]), "label": i * labels // total})
        for i in np.random.default_rng(0).permutation(total).tolist()
    ]
    corpus.mkdir()
    (corpus / "train.jsonl").write_text("\n".join(lines[:rows]))
    (corpus / "valid.jsonl").write_text("\n".join(lines[rows:]))
    for classifier in "logistic", "naive-bayes":
        run = measure.process(
            *(measure.LMLAB, "run", "-c", corpus, "-t", "whitespace:min_count=1"),
            *("-m", "bow:ngrams=2", "-e", f"classify:classifier={classifier}"),
            *("--format", "jsonl", "--workspace", bench.folder / classifier),
        )
        accuracy = run.rows[0]["metrics"]["accuracy"]
        print(f"{classifier}, {labels} labels on {rows:,} rows: {run}, accuracy {accuracy:.3f}")


def main():
    parts = {part.__name__: part for part in (cbow, defaults, skipgram, fasttext, bow, classify)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.data, Path(folder), arguments.threads)
        columns = "training", "process", "WordSim", "SimLex", "analogy"
        print(" " * 42 + "".join(f"{column:>9}" for column in columns))
        for name in arguments.parts:
            parts[name](bench)


if __name__ == "__main__":
    main()
