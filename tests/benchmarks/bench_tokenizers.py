"""Training and encoding with subword tokenizers, each beside its fastest peers.

It needs `pip install gigabpe gigatoken rustbpe`, and downloads GPT-2's tokenizer. lmlab starts from
its stored text, and the peers from the file or from Python strings. Each time is the median of
three in a running process, taken in turn.
"""

import io
import statistics
import sys
from pathlib import Path

import numpy as np
import sentencepiece
import tokenizers
from measure import main, process, timed

import lmlab
from lmlab import RESERVED, Context, Text
from lmlab.catalog import specs
from lmlab.data import Cleaning, read_lines

SIZES = {"large": 32_000, "chinese": 8_000}
GPT = "openai-community/gpt2"


def stored(bench, name, split="train"):
    folder = bench.folder / f"{name}-{split}"
    if not folder.exists():
        folder.mkdir()
        cleaned(read_lines(bench.plain(name) / f"{split}.txt")).save(folder)
    return folder


def cleaned(lines):
    lines = Cleaning().clean_each(lines)
    return Text.of(lines.take(lines.lengths > 0))


def fit(spec, text):
    text = text if isinstance(text, Text) else Text.load(text)
    return specs.one(spec, "tokenizer").component.fit(text, Context())


def count_tokens(fitted, text):
    return sum(len(fitted.encode(batch).ids) for batch in text.batches())


def race(title, jobs, repeats=3):
    times = [[timed(job)[0] for job in jobs.values()] for _ in range(repeats)]
    medians = map(statistics.median, zip(*times, strict=True))
    print(f"{title}:", "; ".join(f"{n} {s:.2f} s" for n, s in zip(jobs, medians, strict=True)))


def train_sentencepiece(kind, size, **source):
    """Split at spaces alone, over all characters or their bytes, with nothing normalized."""
    file = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        **source,
        model_writer=file,
        model_type=kind,
        vocab_size=size,
        byte_fallback=True,
        normalization_rule_name="identity",
        num_threads=Context().threads,
        minloglevel=2,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=file.getvalue())


def bpe(bench):
    import gigabpe
    import rustbpe

    def both(name, size):
        text, path = stored(bench, name), bench.plain(name) / "train.txt"
        spec = f"bpe:vocab_size={size}"
        fit(f"{spec}:trainer=lmlab", text)  # loads the kernels
        jobs = {
            "trainer=lmlab": lambda: fit(f"{spec}:trainer=lmlab", text),
            "gigabpe": lambda: gigabpe.train_bpe([str(path)], size, pretokenizer="bytelevel"),
            "SentencePiece": lambda: train_sentencepiece("bpe", size, input=str(path)),
            "rustbpe": lambda: rustbpe.Tokenizer().train_from_iterator(read_lines(path), size),
            "trainer=tokenizers": lambda: fit(spec, text),
        }
        race(f"BPE on {name}", jobs)

    for name, size in SIZES.items():
        both(name, size)


def same_merges(bench):
    """Both trainers and `picky-bpe:threshold=1`, on every reference corpus."""
    paths = [*bench.data.glob("*/train.txt*"), *bench.data.glob("documents/*.txt*")]
    texts = {path.parent.name: cleaned(read_lines(path)) for path in paths}
    for name in "bible", "news", "parallel":
        files = sorted((bench.data / name).glob("*.txt*"))
        texts[name] = cleaned(line for path in files for line in read_lines(path))
    for name, text in texts.items():
        names = "bpe", "bpe:trainer=lmlab", "picky-bpe:threshold=1"
        fitted = [fit(f"{one}:vocab_size={SIZES.get(name, 8000)}", text) for one in names]
        batch = next(text.batches())
        first, *others = ((list(f.vocabulary.pieces), f.encode(batch).ids.tolist()) for f in fitted)
        print(f"{name}: the same pieces and ids: {others == [first, first]}")


def variants(bench):
    text, held_out = stored(bench, "large"), Text.load(stored(bench, "large", "valid"))
    names = ["bpe:trainer=lmlab", "superbpe", "superbpe:transition=0.4", "picky-bpe"]
    names += [f"parity-bpe:parallel={bench.data / 'bible'}"]
    for name in names:
        spec = f"{name}:vocab_size={SIZES['large']}"
        tokens = count_tokens(fit(spec, text), held_out)
        peak = process(sys.executable, __file__, "fit", spec, text).megabytes
        race(f"{tokens:,} tokens on valid, {peak:,.0f} MB", {name: lambda s=spec: fit(s, text)})


def unigram(bench):
    def both(name, size):
        text, path = stored(bench, name), bench.plain(name) / "train.txt"
        fit("unigram", cleaned(["compile the kernels"] * 2))
        jobs = {
            "lmlab": lambda: fit(f"unigram:vocab_size={size}", text),
            "SentencePiece": lambda: train_sentencepiece("unigram", size, input=str(path)),
        }
        race(f"unigram on {name}", jobs, repeats=1 if name == "large" else 3)

    for name, size in SIZES.items():
        both(name, size)


def unigram_tokens(bench):
    """On held-out text, with both split at spaces alone."""
    cases = [
        (name, size, *(Text.load(stored(bench, name, split)) for split in ("train", "test")))
        for name, size in SIZES.items()
    ]
    for language in "ell", "hin", "tam":
        lines = list(read_lines(bench.data / "news" / f"{language}.txt.gz"))
        cases.append((language, 3000, cleaned(lines[:1750]), cleaned(lines[1750:])))
    for name, size, train, test in cases:
        ours = count_tokens(fit(f"unigram:vocab_size={size}:split=spaces", train), test)
        whole = {"split_by_unicode_script": False, "split_by_number": False}
        peer = train_sentencepiece("unigram", size, sentence_iterator=iter(train), **whole)
        theirs = sum(map(len, peer.encode(list(test))))
        print(
            f"{name}, {size}: {ours:,} tokens, SentencePiece {theirs:,}, {ours / theirs - 1:+.1%}"
        )


def gpt2(bench):
    import gigatoken

    text, saved = stored(bench, "large"), bench.folder / "gpt2"
    component, lines = (
        specs.one(f"pretrained:name={GPT}", "tokenizer").component,
        list(Text.load(text)),
    )
    saved.mkdir()
    component.fit(cleaned([]), Context()).save(saved)

    def ours():
        fitted = component.load(saved)
        return [fitted.encode(batch).ids for batch in Text.load(text).batches()]

    def theirs():
        return gigatoken.Tokenizer(str(component.files()[0])).encode_batch(lines)

    import awkward

    assert np.array_equal(np.concatenate(ours()) - RESERVED, awkward.flatten(theirs()).to_numpy())
    race("GPT-2 on large, loading included", {"lmlab": ours, "gigatoken": theirs})
    peers = [gigatoken.Tokenizer(str(component.files()[0])) for _ in range(3)]
    race("without loading", {"gigatoken": lambda: peers.pop().encode_batch(lines)})
    (model,) = lmlab.fit_tokenizers("toy", f"pretrained:name={GPT}", workspace=bench.workspace)
    library = tokenizers.Tokenizer.from_file(str(component.files()[0]))
    jobs = {
        "lmlab": lambda: model.encode(lines),
        "tokenizers": lambda: library.encode_batch_fast(lines),
    }
    race("from Python strings", jobs, repeats=1)


def parity(bench):
    """The Gini coefficient of what each language's last 1,000 verses cost."""
    train, held_out = bench.folder / "verses", bench.folder / "held-out-verses"
    for folder, part in (train, slice(-1000)), (held_out, slice(-1000, None)):
        folder.mkdir()
        for path in (bench.data / "bible").iterdir():
            (folder / path.stem).write_text("\n".join(list(read_lines(path))[part]), "utf-8")
    both = ["bpe", f"parity-bpe:parallel={train}"]
    evaluator = f"token-stats:parallel={held_out}"
    for row in lmlab.run(f"{train}/*", both, None, evaluator, workspace=bench.workspace).rows:
        print(f"{row['tokenizer'].partition(':')[0]}: Gini {row['metrics']['gini']:.4f}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["fit"]:
        fit(*sys.argv[2:3], Path(sys.argv[3]))
    else:
        main(__doc__, bpe, same_merges, variants, unigram, unigram_tokens, gpt2, parity)
