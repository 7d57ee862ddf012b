"""n-grams beside KenLM, whose lmplz, build_binary, query and kenlm_benchmark are on the PATH."""

import re

import measure
import numpy as np
from measure import median, process, timed

import lmlab
from lmlab.base.digests import of_folder
from lmlab.data import read_lines

FIVE_GRAM = ("-t", "whitespace:min_count=1", "-m", "ngram:order=5")


def for_kenlm(bench, name, split):
    """lmplz refuses a literal <unk>."""
    path = bench.folder / f"{name}.{split}"
    path.write_bytes((bench.plain(name) / f"{split}.txt").read_bytes().replace(b"<unk>", b"UNK0"))
    return path


def kenlm(bench, name, memory, *flags):
    arpa, binary = bench.folder / "kenlm.arpa", bench.folder / "kenlm.binary"
    train, test = (for_kenlm(bench, name, split) for split in ("train", "test"))
    counted = process(
        "lmplz", "-o5", "-S", memory, "-T", bench.folder, *flags, stdin=train, stdout=arpa
    )
    built = process("build_binary", arpa, binary)
    return counted, built, process("query", "-v", "summary", binary, stdin=test)


def compare(bench, name, memory, repeats, prune=0):
    cell = *FIVE_GRAM[:-1], f"{FIVE_GRAM[-1]}:prune={prune}"
    flags = ("--prune", 0, prune) if prune else ()
    run = ("run", "-c", bench.plain(name), *cell, "--split", "test", "--format", "jsonl")
    bench.lmlab("run", *FIVE_GRAM)  # compiles the kernels
    ours = median(lambda: bench.lmlab(*run))
    attempts = [kenlm(bench, name, memory, *flags) for _ in range(repeats)]
    steps = sorted(attempts, key=lambda steps: sum(step.seconds for step in steps))[repeats // 2]
    total = sum(step.seconds for step in steps)
    theirs = re.search(r"including OOVs:\s*(\S+)", steps[2].output)[1]
    print(f"{name}: lmlab {ours}, perplexity {ours.rows[0]['metrics']['perplexity']:.3f}")
    print(f"  lmplz -S {memory} {steps[0]}; build_binary {steps[1]}; query {steps[2]}")
    print(f"  KenLM {total:.2f} s, perplexity {float(theirs):.3f}: {total / ours.seconds:.1f}x")
    return steps


def ptb(bench):
    """With little memory lmplz is at its fastest here; 80% is its default."""
    for memory in "80%", "200M":
        compare(bench, "ptb", memory, 3)


def large(bench):
    lmplz, _, _ = compare(bench, "large", "2G", 1)
    saved, corpus = bench.folder / "model", bench.plain("large")
    fit = bench.lmlab("fit", "-c", corpus, *FIVE_GRAM, "-o", saved)
    size = sum(path.stat().st_size for path in saved.rglob("*") if path.is_file())
    print(f"fit: {fit}; the saved model has {size / 1e6:.0f} MB")

    export = bench.lmlab("export", saved, "--to", "arpa", "-o", bench.folder / "lmlab.arpa")
    ratio = lmplz.seconds / (fit.seconds + export.seconds)
    print(f"export to ARPA: {export}; with fit, {ratio:.1f}x lmplz")
    (bench.folder / "lmlab.arpa").unlink()

    binary, ids, one = bench.folder / "kenlm.binary", bench.folder / "ids", bench.folder / "one.txt"
    process("kenlm_benchmark", "-v", "-m", binary, stdin=corpus / "test.txt", stdout=ids)
    ids.write_bytes(ids.read_bytes() * 20)
    report = process("kenlm_benchmark", "-q", "-t2", "-m", binary, stdin=ids).output
    theirs = 1 / float(re.search(r"Seconds per query.*?([\d.e-]+) Wall", report)[1])
    model = lmlab.load(saved, threads=2)
    tokens = model.encode(read_lines(corpus / "test.txt"))
    model.fitted.score(tokens)
    tokens = tokens.take(np.tile(np.arange(len(tokens)), 20))
    ours = tokens.predictions / timed(model.fitted.score, tokens)[0]
    print(f"scoring ids on 2 threads: {ours / 1e6:.1f} million a second; KenLM {theirs / 1e6:.1f}")

    one.write_text("the old dog runs\n")
    ours, theirs = (
        median(lambda: bench.lmlab("score", saved, one)),
        median(lambda: process("query", binary, stdin=one)),
    )
    print(f"one sentence, whole process: {ours}; query {theirs}")


def pruned(bench):
    compare(bench, "large", "2G", 1, prune=1)


def arpa(bench):
    """lmplz lists n-grams by their last word, and lmlab by their first."""
    path, saved, corpus = bench.folder / "read.arpa", bench.folder / "model", bench.plain("large")

    def read(*flags):
        # The speller gets the toy corpus, since build_binary reads no text either.
        return bench.lmlab("fit", "-m", f"arpa:path={path}", "-o", saved, *flags)

    def beside_kenlm(writer):
        ours, theirs = read(), process("build_binary", path, bench.folder / "kenlm.binary")
        ratio = theirs.seconds / ours.seconds
        print(f"reading {writer}'s file: {ours}; build_binary {theirs}: {ratio:.1f}x")

    bench.lmlab("fit", *FIVE_GRAM, "-o", saved)
    bench.lmlab("export", saved, "--to", "arpa", "-o", path)
    read()  # compiles the kernels
    bench.lmlab("fit", "-c", corpus, *FIVE_GRAM, "-o", saved)
    bench.lmlab("export", saved, "--to", "arpa", "-o", path)
    beside_kenlm("lmlab")
    train = for_kenlm(bench, "large", "train")
    process("lmplz", "-o5", "-S2G", "-T", bench.folder, stdin=train, stdout=path)
    beside_kenlm("lmplz")
    free = of_folder(saved / "model")
    print(f"with --memory 500M: {read('--memory', '500M')}")
    print("the same model:", of_folder(saved / "model") == free)
    path.unlink()


def budget(bench):
    def digests(*flags):
        saved = bench.folder / "model"
        run = bench.lmlab("fit", "-c", bench.plain("large"), *FIVE_GRAM, "-o", saved, *flags)
        print(f"fit {' '.join(flags) or 'with no budget'}: {run}")
        return of_folder(saved / "model")

    print("the same model:", digests("--memory", "500M") == digests())


if __name__ == "__main__":
    measure.main(__doc__, ptb, large, pruned, arpa, budget)
