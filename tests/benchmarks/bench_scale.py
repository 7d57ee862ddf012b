"""Each stage on `large` and on ten times its text, and the 5-gram beside `lmplz -S 4G`."""

import os
import shutil

import measure
import numpy as np
from measure import process

import lmlab
from lmlab import Strings, Text, Tokens, Vocabulary
from lmlab.data import read_lines


def tenfold(bench):
    """`large` in ten dialects. Each keeps the 100 commonest words, shuffles the others among
    words of like frequency, and respells the rarest: so n-grams and types keep growing."""
    folder = bench.folder / "tenfold"
    if folder.exists():
        return folder
    shutil.copytree(bench.plain("large"), folder)
    text, rng = Text.of(read_lines(folder / "train.txt")), np.random.default_rng(0)
    ranking, types = text.lexicon.ranking(), list(text.lexicon.types)
    ranks = np.arange(len(types))
    band = np.where(ranks < 100, ranks, 100 + np.log1p(ranks) // 0.1)
    with (folder / "train.txt").open("ab") as file:
        for dialect in range(1, 10):
            swap = np.empty_like(ranking)
            swap[ranking] = ranking[np.lexsort((rng.random(len(types)), band))]
            endings = np.where(text.lexicon.counts == 1, b"%c" % (96 + dialect), b"")
            words = Vocabulary.of(Strings.of(map(bytes.__add__, types, endings)), "between")
            ids = (swap + lmlab.RESERVED).astype(np.int32)[text.word_ids]
            for batch in Tokens(ids, text.word_offsets).batches(1 << 20):
                file.write(b"\n".join(words.decode(batch)) + b"\n")
    return folder


def both_sizes(bench, *cell):
    runs = [
        bench.lmlab("run", "-c", corpus, *cell, "--memory", "4G", "--format", "jsonl")
        for corpus in (bench.plain("large"), tenfold(bench))
    ]
    small, big = (run.rows[0]["provenance"] for run in runs)
    print(f"{' '.join(cell)}: {runs[0]}; tenfold {runs[1]}")
    for stage, seconds in small["timings"].items():
        print(f"  {stage}: {seconds:.2f} s, then {big['timings'][stage]:.2f} s")
    if "counts" in small:
        print(f"  n-grams: {small['counts']:,}, then {big['counts']:,}")
    return runs[1]


def ngram(bench):
    bench.lmlab("run")  # compiles the kernels
    ours = both_sizes(bench, "-t", "whitespace:min_count=1", "-m", "ngram:order=5")
    shutil.rmtree(bench.workspace)
    lmplz = "lmplz", "-o5", "-S4G", "--discount_fallback", "-T", bench.folder
    theirs = process(*lmplz, stdin=tenfold(bench) / "train.txt", stdout=os.devnull)
    print(f"lmplz -S 4G, its output discarded: {theirs}: {theirs.seconds / ours.seconds:.1f}x")


def vectors(bench):
    similarity = f"similarity:data={bench.data / 'wordsim/wordsim353.tsv'}"
    bench.lmlab("run", "-m", "cbow", "-m", "bow")
    both_sizes(bench, "-t", "whitespace:min_count=5", "-m", "cbow:epochs=1", "-e", similarity)
    for corpus in bench.plain("large"), tenfold(bench):
        fit = bench.lmlab(
            "fit", "-c", corpus, "-m", "bow:weighting=tfidf", "-o", bench.folder / "m"
        )
        print(f"fit bow on {corpus.name}: {fit}")


if __name__ == "__main__":
    measure.main(__doc__, ngram, vectors)
