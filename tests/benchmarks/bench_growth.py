"""Each feature on `large` and on a tenth of it. A time is that of the feature's own stage."""

import json

import measure

from lmlab.data import read_lines

WORDS, TRIGRAM = "whitespace:min_count=1", "ngram:order=3"


def corpora(bench):
    tenth = bench.folder / "tenth"
    if not tenth.exists():
        tenth.mkdir()
        for path in bench.plain("large").iterdir():
            (tenth / path.name).write_text("\n".join(list(read_lines(path))[::10]), "utf-8")
    return tenth, bench.plain("large")


def show(name, seconds, runs):
    memory = [run.megabytes for run in runs]
    print(
        f"| {name} | {seconds[0]:.2f} s, {memory[0]:,.0f} MB | {seconds[1]:.2f} s, "
        f"{memory[1]:,.0f} MB | {seconds[1] / seconds[0]:.1f}; {memory[1] / memory[0]:.1f} |"
    )


def stage(bench, name, stages, *commands):
    """Each command is the flags of `run` for one size."""
    bench.lmlab("run", *commands[0])  # compiles the kernels
    runs = [bench.lmlab("run", *flags, "--format", "jsonl") for flags in commands]
    timings = [run.rows[-1]["provenance"]["timings"] for run in runs]
    show(name, [sum(one[key] for key in stages) for one in timings], runs)


def tokenizers(bench):
    names = ["bpe:trainer=lmlab", "superbpe", "picky-bpe", "unigram"]
    names.append(f"parity-bpe:parallel={bench.data / 'bible'}")
    for name in names:
        commands = (("-c", c, "-t", name, "-m", "ngram:order=1") for c in corpora(bench))
        stage(bench, name.partition(":parallel")[0], ["tokenizer"], *commands)


def models(bench):
    commands = (("-c", c, "-t", WORDS, "-m", "ngram:order=5:prune=1") for c in corpora(bench))
    stage(bench, "prune=1", ["model"], *commands)
    commands = (("-c", f"{c}:documents=files", "-m", f"{TRIGRAM}+cache") for c in corpora(bench))
    stage(bench, "cache, on one document", ["model", "evaluation"], *commands)
    files = []
    for corpus in corpora(bench):
        saved = bench.folder / "model"
        bench.lmlab("fit", "-c", corpus, "-t", WORDS, "-m", "ngram:order=5", "-o", saved)
        files.append(bench.folder / f"{corpus.name}.arpa")
        bench.lmlab("export", saved, "--to", "arpa", "-o", files[-1])
    commands = (("-m", f"arpa:path={path}", "-e", "perplexity") for path in files)
    stage(bench, "reading ARPA", ["model"], *commands)


def evaluators(bench):
    """The model is the same, and what it scores grows."""
    cell = "-c", bench.data / "english", "-t", "bpe:trainer=lmlab", "-m", TRIGRAM
    tests = [corpus / "test.txt" for corpus in corpora(bench)]
    for name in "perplexity", "marginal":
        commands = ((*cell, "-e", name, "--on", test) for test in tests)
        stage(bench, f"{name} with --on", ["evaluation"], *commands)
    tables = [bench.folder / f"{size}.jsonl" for size in range(2)]
    for test, table in zip(tests, tables, strict=True):
        words = test.read_text("utf-8").split()
        rows = (
            {"item": i // 1000, "zone": i % 1000, "word": word, "RT": 250 + 5 * len(word) + i % 37}
            for i, word in enumerate(words)
        )
        table.write_text("\n".join(map(json.dumps, rows)), "utf-8")
    commands = ((*cell, "-e", f"reading-times:data={table}:mismatch=note") for table in tables)
    stage(bench, "reading-times", ["evaluation"], *commands)
    bench.lmlab("fit", *cell, "-o", bench.folder / "model")
    runs = [bench.lmlab("score", bench.folder / "model", t, stdout="/dev/null") for t in tables]
    show("score on a table of words; whole process", [run.seconds for run in runs], runs)


if __name__ == "__main__":
    measure.main(__doc__, tokenizers, models, evaluators)
