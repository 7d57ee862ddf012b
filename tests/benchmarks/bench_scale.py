"""Each stage on `large` and on ten times its text, and the 5-gram beside `lmplz -S 4G`.

`billions` needs 20 GB of disk, and runs only when it is named.
"""

import os
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import measure
import numpy as np
from measure import process

import lmlab
from lmlab import Strings, Text, Tokens, Vocabulary
from lmlab.base.digests import of_folder
from lmlab.data import read_lines


def tenfold(bench, dialects=10):
    """`large` in ten dialects. Each keeps the 100 commonest words, shuffles the others among
    words of like frequency, and respells the rarest: so n-grams and types keep growing."""
    folder = bench.folder / f"{dialects}-fold"
    if folder.exists():
        return folder
    shutil.copytree(bench.plain("large"), folder)
    text, rng = Text.of(read_lines(folder / "train.txt")), np.random.default_rng(0)
    ranking, types = text.lexicon.ranking(), list(text.lexicon.types)
    ranks = np.arange(len(types))
    band = np.where(ranks < 100, ranks, 100 + np.log1p(ranks) // 0.1)
    with (folder / "train.txt").open("ab") as file:
        for dialect in range(1, dialects):
            swap = np.empty_like(ranking)
            swap[ranking] = ranking[np.lexsort((rng.random(len(types)), band))]
            endings = np.where(
                text.lexicon.counts == 1,
                b"%c" % (96 + dialect if dialect < 27 else 38 + dialect),
                b"",
            )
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


def cluster(bench):
    """The tenfold 5-gram on one machine, and on two Dask workers of which one is killed."""
    from distributed import LocalCluster

    fit = "fit", "-c", tenfold(bench), "-t", "whitespace:min_count=1", "-m", "ngram:order=5"
    alone = bench.lmlab(*fit, "-o", bench.folder / "m")
    expected = of_folder(bench.folder / "m")
    shutil.rmtree(bench.folder / "m")
    how = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "memory_limit": 0}
    with LocalCluster(**how) as workers, ThreadPoolExecutor(1) as pool:
        address = workers.scheduler_address
        running = pool.submit(bench.lmlab, *fit, "-o", bench.folder / "m", "--scheduler", address)
        while not running.done() and workers.scheduler.n_tasks < 200:  # into the second round
            time.sleep(0.1)
        victim = next(iter(workers.workers.values()))
        done, victim.auto_restart = workers.scheduler.n_tasks, False
        os.kill(victim.pid, signal.SIGKILL)
        spread = running.result()
    same = of_folder(bench.folder / "m") == expected
    print(f"alone {alone}; on workers {spread}, one killed at task {done}; the same files: {same}")


def billions(bench):
    """A 5-gram over 2.5 billion bytes, against a plain count after ten contexts."""
    corpus, saved = tenfold(bench, 43), bench.folder / "m"
    cell = "-t", "byte", "-m", "ngram:order=5"
    fit = bench.lmlab("fit", "-c", corpus, *cell, "--memory", "6G", "-o", saved)
    model, text = lmlab.load(saved), np.memmap(corpus / "train.txt", np.uint8, "r")
    discounts, trie = np.array([0, *model.fitted.facts["discounts"][-1]]), model.fitted.trie
    places = np.random.default_rng(0).integers(len(text) - 4, size=30)
    contexts = [text[at : at + 4].copy() for at in places if 10 not in text[at : at + 4]][:10]
    worst = 0
    for context in contexts:
        counts = np.zeros(len(model.vocabulary), np.int64)
        for start in range(0, len(text), 1 << 24):
            block = np.asarray(text[start : start + (1 << 24) + 4])
            at = np.flatnonzero((block[:-4] == context[0]) & (block[1:-3] == context[1]))
            after = block[at[(block[at + 2] == context[2]) & (block[at + 3] == context[3])] + 4]
            np.add.at(
                counts, np.where(after == 10, lmlab.END, after.astype(int) + lmlab.RESERVED), 1
            )
        (ids,) = np.nonzero(counts)
        rows = np.column_stack([np.tile(context.astype(int) + lmlab.RESERVED, (len(ids), 1)), ids])
        *_, (level, _, nodes) = trie.walk(rows.astype(np.int32).ravel())
        expected = (counts[ids] - discounts[np.minimum(counts[ids], 3)]) / counts.sum()
        worst = max(worst, np.abs(level.weights[nodes[4::5]] / expected - 1).max())
    print(f"{len(text):,} tokens: {fit}; the weights differ by at most {worst:.1e} of themselves")


if __name__ == "__main__":
    slow = [billions] if "billions" in sys.argv else []
    measure.main(__doc__, ngram, vectors, cluster, *slow)
