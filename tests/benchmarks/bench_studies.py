"""Whole studies, beside `tokenizers` and KenLM (on the PATH)."""

import subprocess
import sys
from pathlib import Path

import measure
import tokenizers
from measure import median, process
from tokenizers import models, pre_tokenizers, trainers

SIZES = (1000, 2000, 4000, 8000)


def library_bpe(lines, size):
    bpe = tokenizers.Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    how = {"vocab_size": size, "initial_alphabet": alphabet, "show_progress": False}
    bpe.train_from_iterator(lines, trainers.BpeTrainer(**how))
    return bpe


def by_hand(corpus, folder):
    """What a careful user writes today: each tokenizer once, a small lmplz buffer, and no
    build_binary for a model that is queried once."""
    texts = {s: (corpus / f"{s}.txt").read_text().splitlines() for s in ("train", "valid")}

    def cuts():
        yield texts
        yield {
            s: [" ".join(line.replace(" ", "▁")) for line in lines] for s, lines in texts.items()
        }
        for size in SIZES:
            bpe = library_bpe(texts["train"], size)
            yield {
                split: [" ".join(map(str, one.ids)) for one in bpe.encode_batch_fast(lines)]
                for split, lines in texts.items()
            }

    for cut in cuts():
        for split, lines in cut.items():
            (folder / split).write_text("\n".join(lines) + "\n")
        for order in range(2, 6):
            steps = f"lmplz -o {order} -S 200M --discount_fallback <train >m.arpa"
            steps += " && query -v summary m.arpa <valid"
            subprocess.run(steps, shell=True, check=True, cwd=folder, capture_output=True)


def sweep(bench):
    corpus = bench.plain("german")
    run = ["run", "-c", corpus, "-t", "whitespace", "-t", "char", "-m", "ngram:order=2..5"]
    run += ["-t", f"bpe:vocab_size={','.join(map(str, SIZES))}"]
    bench.lmlab("run", "-t", "bpe", "-t", "whitespace")  # compiles the kernels
    ours = median(lambda: bench.lmlab(*run))
    again = median(lambda: bench.lmlab(*run, empty=False))
    theirs = process(sys.executable, __file__, "by-hand", corpus, bench.folder)
    print(f"24 cells on german: {ours}; again {again}")
    print(f"  tokenizers and KenLM: {theirs}: {theirs.seconds / ours.seconds:.1f}x")


def turkish(bench):
    names = ["whitespace", "char", "byte", "bpe", "unigram", "wordpiece"]
    names.append("pretrained:name=openai-community/gpt2")
    gold = bench.data / "morphology/morphscore_turkish.csv"
    evaluators = ["perplexity", "token-stats", f"morphology:data={gold}", "breakdown"]
    run = ["run", "-c", bench.data / "turkish", "-m", "ngram:order=5"]
    run += [*(f"-t{name}" for name in names), *(f"-e{name}" for name in evaluators)]
    bench.lmlab(*run)  # downloads and compiles
    print(f"7 tokenizers and 4 evaluators on turkish: {bench.lmlab(*run)}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["by-hand"]:
        by_hand(*map(Path, sys.argv[2:]))
    else:
        measure.main(__doc__, sweep, turkish)
