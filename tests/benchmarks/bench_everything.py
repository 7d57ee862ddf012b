"""Every component and command, through the command line and the Python API, on a small and a
large input; then text that nothing was tuned on. The tables are Markdown.

The command line's figures are of a whole process, from an empty workspace. The API's are of the
same work in a process that has done its imports.
"""

import shutil

import measure
import numpy as np
from measure import median, timed

import lmlab
from lmlab.data import read_lines

SMALL = "toy:train=2000:valid=200"
TOKENIZERS = ["whitespace", "char", "byte", "one-hot", "bpe", "unigram", "wordpiece"]
TOKENIZERS += ["bpe:trainer=lmlab", "superbpe", "picky-bpe", "bpe:split=gpt4", "bpe:cut=fewest"]
TOKENIZERS += ["bpe:dropout=0.1", "pretrained:name=openai-community/gpt2"]
TRIGRAM = "ngram:order=3"
NGRAMS = [f"{TRIGRAM}:smoothing={name}" for name in ("kneser-ney", "witten-bell", "interpolated")]
NGRAMS += [f"{TRIGRAM}:prune=1", f"{TRIGRAM}+cache"]


def head(*cells):
    print(f"\n| {' | '.join(cells)} |\n|{'---|' * len(cells)}")


def cell(bench, corpus, tokenizer, model, evaluator):
    flags = ["-c", corpus, "-t", tokenizer, "-m", model, "-e", evaluator]
    shell = bench.lmlab("run", *flags)
    shutil.rmtree(bench.workspace)
    specs = str(corpus), tokenizer, model, evaluator
    seconds, results = timed(lambda: lmlab.run(*specs, workspace=bench.workspace))
    assert results.rows[0]["status"] == "ok", results.rows[0]["reason"]
    return f"{shell} | {seconds:.2f} s"


def components(bench):
    data, german, sst2 = bench.data, bench.plain("german"), bench.data / "classify/sst2"
    similarity = f"similarity:data={data / 'wordsim/simlex999.txt'}"
    # name: (the large corpus, tokenizer, model, evaluator)
    cells = {name: (german, name, TRIGRAM, "perplexity") for name in TOKENIZERS}
    cells |= {name: (german, "whitespace", name, "perplexity") for name in NGRAMS}
    for name in "fixed-window", "lstm", "transformer":
        cells[f"{name}:epochs=1"] = (
            f"{german}:limit=10000",
            "whitespace",
            f"{name}:epochs=1",
            "perplexity",
        )
    for name in "cbow", "skipgram", "fasttext":
        cells[name] = (german, "whitespace", name, similarity)
    for name in "bow", "one-hot", "per-class":
        cells[f"{name} with classify"] = (sst2, "whitespace", name, "classify")
    cells["analogy"] = (
        german,
        "whitespace",
        "cbow",
        f"analogy:data={data / 'wordsim/questions-words.txt'}",
    )
    cells["pairs"] = (german, "whitespace", TRIGRAM, f"pairs:data={data / 'blimp'}")
    cells["agreement"] = ("toy", "whitespace", TRIGRAM, "agreement")
    gold = f"morphology:data={data / 'morphology/eng.tsv.gz'}"
    stories = f"reading-times:data={data / 'reading_times/natural_stories.tsv.gz'}"
    for name in "breakdown", "marginal", stories, "token-stats", gold:
        cells[name.partition(":")[0]] = (german, "bpe", TRIGRAM, name)
    head("Component", "Small: command", "API", "Large: command", "API")
    for name, (corpus, *specs) in cells.items():
        lmlab.run("toy:train=50", *specs, workspace=bench.workspace)  # imports and compiles
        print(f"| {name} | {cell(bench, SMALL, *specs)} | {cell(bench, corpus, *specs)} |")


def commands(bench):
    folder, corpus = bench.folder, bench.plain("german")
    counts, vectors, many, one = (
        folder / "counts",
        folder / "cbow",
        corpus / "train.txt",
        folder / "1",
    )
    one.write_text("Der alte Hund schlief.\n")
    bench.lmlab("fit", "-c", corpus, "-m", "cbow", "-o", vectors)
    bench.lmlab("fit", "-c", corpus, "-t", "bpe", "-m", "ngram:order=5", "-o", counts)
    ngram, cbow = lmlab.load(counts), lmlab.load(vectors)
    lines = {one: list(read_lines(one)), many: list(read_lines(many))}
    head("Command", "Whole process", "API")

    def row(name, arguments, call=None):
        shell = median(lambda: bench.lmlab(*arguments, empty=False, stdout=folder / "out"))
        api = f"{min(timed(call)[0] for _ in range(2)) * 1000:,.1f} ms" if call else ""
        print(f"| {name} | {shell} | {api} |")

    for arguments in ["--help"], ["list"], ["describe", "bpe"], ["cache"]:
        row(" ".join(arguments), arguments)
    for path, size in (one, "one line"), (many, f"{len(lines[many]):,} lines"):
        text = lines[path]
        row(f"score, {size}", ["score", counts, path], lambda t=text: ngram.score(t))
        by_word = ["score", "--unit", "word", counts, path]
        row(f"score --unit word, {size}", by_word, lambda t=text: ngram.score_words(t))
        row(f"embed, {size}", ["embed", vectors, path], lambda t=text: cbow.embed(t))
    for count in 1, 1000:
        row(
            f"generate -n {count}",
            ["generate", "-n", count, counts],
            lambda n=count: ngram.generate(n),
        )
    row("neighbors", ["neighbors", vectors, "Hund"], lambda: cbow.neighbors("Hund"))
    row("tokenize", ["tokenize", "-c", corpus, "-t", "bpe", "Hund"], lambda: ngram.tokenize("Hund"))
    blimp = f"pairs:data={bench.data / 'blimp'}"
    row("eval on BLiMP", ["eval", counts, "-e", blimp], lambda: lmlab.evaluate(ngram, None, blimp))
    for to, saved, model in ("arpa", counts, ngram), ("word2vec", vectors, cbow):
        arguments = ["export", saved, "--to", to, "-o", folder / to]
        row(f"export --to {to}", arguments, lambda m=model, t=to: m.export(t, folder / t))
    rows = folder / "rows.jsonl"
    bench.lmlab("run", "-t", "char", "-m", "ngram:order=2..5", "--format", "jsonl", stdout=rows)
    row("report", ["report", rows, "-o", folder / "report.html"])


def first_run(bench):
    """The README's first command, with no kernel compiled."""
    readme = ["run", "-t", "whitespace", "-t", "char", "-t", "bpe:vocab_size=300,500"]
    readme += ["-m", "ngram", "-m", "oracle", "-e", "perplexity"]
    cold = bench.lmlab(*readme, env={"NUMBA_CACHE_DIR": str(bench.folder / "numba")})
    print(f"\nThe README's command: {cold} the first time; later {bench.lmlab(*readme)}")


def unusual_text(bench):
    def corpus(name, train):
        (bench.folder / name).mkdir()
        (bench.folder / name / "train.txt").write_text(train)
        (bench.folder / name / "valid.txt").write_text(train[-100_000:].strip() or "a")
        return bench.folder / name

    german = (bench.plain("german") / "train.txt").read_text()
    hexes = [f"{n:x}" for n in np.random.default_rng(0).integers(1 << 40, size=1_000_000)]
    corpora = {
        "german as it is": bench.plain("german"),
        "german on one line": corpus("line", german.replace("\n", " ")),
        "german with no spaces": corpus("unspaced", german.replace(" ", "")),
        "chinese": bench.data / "chinese",
        "a million distinct words": corpus(
            "hex", "\n".join(map(" ".join, np.reshape(hexes, (-1, 10))))
        ),
    }
    tokenizers = "whitespace:min_count=1", "char", "bpe", "superbpe", "unigram"
    head("5-gram on", *tokenizers)
    for name, path in corpora.items():
        runs = (bench.lmlab("run", "-c", path, "-t", t, "-m", "ngram:order=5") for t in tokenizers)
        print(f"| {name} | {' | '.join(map(str, runs))} |")


if __name__ == "__main__":
    measure.main(__doc__, first_run, commands, unusual_text, components)
