"""Neural models on the Penn Treebank, beside the lecture's recipe as a plain PyTorch loop.

    python tests/benchmarks/bench_neural.py DATA [lecture default tuned lstm transformer toy]

DATA holds `ptb/`. Each time is that of a whole process, from the text files to the test
perplexity, with an empty workspace. `toy` runs the commands of docs/lecture.md.
"""

import shlex
import sys
from contextlib import chdir
from pathlib import Path

import measure

QUICK = (
    "fixed-window:window=4:embed_dim=32:hidden=64:activation=relu:dropout=0"
    ":epochs=1:batch_size=2048:lr=0.03:patience=0"
)
TUNED = (
    "fixed-window:window=10:embed_dim=128:hidden=384:activation=gelu:dropout=0.2"
    ":lr=0.008:weight_decay=0.15:epochs=8"
)
LSTM = "lstm:embed_dim=128:hidden=256:context=256:lr=0.01:epochs=4"
CLASSIC = (
    "transformer:blocks=classic:optimizer=adamw:heads=4:dropout=0.1"
    ":embed_dim=64:hidden=256:context=256:lr=0.01"
)
HERE = Path(__file__).resolve().parent


def compile_kernels(bench):
    """As the first run after installing does; no timed run should pay for it."""
    bench.lmlab("run", "-c", "toy:train=500", "-m", "ngram+fixed-window:epochs=1")


def on_ptb(bench, *models):
    """Print the models' results, and return the first one's perplexity and the seconds of all."""
    compile_kernels(bench)
    flags = "-t whitespace:min_count=1 -e perplexity --split test --format jsonl --device cpu"
    run = bench.lmlab("run", "-c", bench.data / "ptb", *flags.split(), *(f"-m{m}" for m in models))
    for row in run.rows:
        print(f"perplexity {row['metrics']['perplexity']:.1f}: {row['model']}")
    print(f"  {run}")
    return run.rows[0]["metrics"]["perplexity"], run.seconds


def lecture(bench):
    plain = measure.process(sys.executable, HERE / "plain_loop.py", bench.data / "ptb")
    target, training = map(float, plain.output.split())
    print(f"perplexity {target:.1f}: the plain loop\n  {plain}; {training:.1f} s of it training")
    perplexity, seconds = on_ptb(bench, QUICK)
    print(f"{plain.seconds / seconds:.1f} times sooner" if perplexity <= target else "not reached")


def default(bench):
    on_ptb(bench, "fixed-window")


def tuned(bench):
    on_ptb(bench, TUNED, f"ngram:order=5+{TUNED}")


def lstm(bench):
    on_ptb(bench, LSTM)


def transformer(bench):
    """On valid, beside the usual small GPT: learned positions, AdamW and dropout."""
    compile_kernels(bench)
    cases = ("turkish", "bpe:vocab_size=1000", 6), ("ptb", "whitespace:min_count=1", 5)
    for corpus, tokenizer, epochs in cases:
        for model in f"{CLASSIC}:epochs={epochs}", "transformer", "transformer:epochs=2":
            cell = "-c", bench.data / corpus, "-t", tokenizer, "-m", model, "-e", "perplexity"
            run = bench.lmlab("run", *cell, "--format", "jsonl", "--device", "cpu")
            scores = [round(run.rows[0]["metrics"][m], 3) for m in ("bits_per_byte", "perplexity")]
            print(f"{corpus}: {scores}, {run}: {model}")


def toy(bench):
    compile_kernels(bench)
    page = (HERE.parents[1] / "docs" / "lecture.md").read_text(encoding="utf-8")
    commands, total = [line for line in page.splitlines() if line.startswith("$ lmlab ")], 0
    with chdir(bench.folder):
        for command in commands:
            run = bench.lmlab(*shlex.split(command)[2:], empty=command == commands[0])
            print(f"{command}\n{run.output}  {run}")
            total += run.seconds
    print(f"the demonstrations took {total:.1f} s")


if __name__ == "__main__":
    measure.main(__doc__, lecture, default, tuned, lstm, transformer, toy)
