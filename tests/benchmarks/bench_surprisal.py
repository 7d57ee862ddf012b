"""Sums over tokenizations, word surprisal and reading times.

`gpt2` downloads that model, and needs minicons: `pip install minicons`.
"""

import re
from dataclasses import dataclass, replace

import numpy as np
from measure import main, median, timed
from scipy import signal

import lmlab
from lmlab.data import PassageColumns, Table, read_lines
from lmlab_plugins.evaluators.reading_times import regression

GPT = "openai-community/gpt2"
STORIES = "reading_times/natural_stories.tsv.gz"
EIGHT = ["whitespace", "char", "bpe:vocab_size=500,2000,8000,32000", "unigram", "superbpe"]


@dataclass(eq=False)
class Opaque(lmlab.FittedLanguageModel):
    """An n-gram model that doesn't say so, and so gets the beam."""

    inner: lmlab.FittedLanguageModel

    def next_probabilities(self, contexts):
        return self.inner.next_probabilities(contexts)

    def score(self, tokens):
        return self.inner.score(tokens)


def stories_of(bench):
    _, passages = PassageColumns().read_passages(Table(bench.data / STORIES))
    return [passage.texts for passage in passages]


def sentences_of(bench, count):
    """Of 5 to 20 words, as stimuli are."""
    text = " ".join(read_lines(bench.data / "english/train.txt.xz"))
    found = re.findall(r"(?<=[.!?] )[A-Z][^.!?\"]+[.!?]", text)
    return [sentence for sentence in found if 5 <= len(sentence.split()) <= 20][:count]


def marginal(bench):
    """A 5-gram on `turkish`: exactly, by sampling, and on train as one line."""
    corpus, specs = bench.data / "turkish", ["-t", "bpe:vocab_size=16000", "-m", "ngram:order=5"]
    run = median(
        lambda: bench.lmlab("run", "-c", corpus, *specs, "-e", "marginal", "--format=jsonl")
    )
    (row,) = run.rows
    print(f"whole run {run}; the sum takes {row['provenance']['timings']['evaluation']:.2f} s")
    model = lmlab.fit(corpus, *specs[1::2], workspace=bench.workspace)
    seconds, sampled = timed(
        lmlab.evaluate, replace(model, fitted=Opaque(model.fitted)), corpus, "marginal"
    )
    print(f"exact {row['metrics']}; sampled {sampled.rows[0]['metrics']} in {seconds:.1f} s")
    model.save(bench.folder / "model")
    text = " ".join(read_lines(corpus / "train.txt.gz"))
    for part in text[: len(text) // 10], text:
        (path := bench.folder / "line.txt").write_text(part, encoding="utf-8")
        run = bench.lmlab("eval", bench.folder / "model", "-c", path, "-e", "marginal")
        print(f"one line of {path.stat().st_size / 1e6:.2f} MB: {run}")


def stories(bench):
    """Eight tokenizers under `ngram` on Natural Stories."""
    tokenizers = [flag for spec in EIGHT for flag in ("-t", spec)]
    evaluator = f"reading-times:data={bench.data / STORIES}"
    run = bench.lmlab("run", "-c", bench.data / "english", *tokenizers, "-e", evaluator)
    print(run, run.output, sep="\n")


def beam(bench):
    """The beam's word scores against the exact ones, for a 5-gram on Natural Stories."""
    corpus, passages = bench.data / "english", stories_of(bench)
    model = lmlab.fit(corpus, "superbpe", "ngram:order=5", workspace=bench.workspace)
    model.score_regions([["A", "word"]])  # loads the kernels
    exact_seconds, (exact, _) = timed(model.score_regions, passages)
    seconds, (found, _) = timed(replace(model, fitted=Opaque(model.fitted)).score_regions, passages)
    errors = np.abs(found - exact) / np.log(2)
    print(f"exact in {exact_seconds:.2f} s, the beam in {seconds:.1f} s; its error in bits a word:")
    print(f"mean {errors.mean():.4f}; median, 99% and most {np.quantile(errors, [0.5, 0.99, 1])}")


def simulated(bench, simulations=500):
    """Natural Stories with made-up times: 3 ms a bit of one model, and errors that drift."""
    corpus, passages = bench.data / "english", stories_of(bench)
    model = lmlab.fit(corpus, "bpe:vocab_size=2000", "ngram:order=3", workspace=bench.workspace)
    scores, offsets = model.score_regions(passages)
    bits, rng = np.delete(scores, offsets[1:] - 1) / -np.log(2), np.random.default_rng(0)
    places = [(i, j, word) for i, words in enumerate(passages) for j, word in enumerate(words)]
    lengths = np.array([len(word) for _, _, word in places])

    def draw(lengths, bits):
        drift = signal.lfilter([10], [1, -0.95], rng.normal(size=len(bits)))
        return 280 + 4 * lengths + 3 * bits + drift + rng.normal(0, 25, len(bits))

    times = draw(lengths, bits)
    for name, values in ("simulated", times), ("shuffled", rng.permutation(times)):
        rows = (
            f"{i}\t{j}\t{word}\t{time}" for (i, j, word), time in zip(places, values, strict=True)
        )
        path = bench.folder / f"{name}.tsv"
        path.write_text("\n".join(["item\tzone\tword\tRT", *rows]), encoding="utf-8")
        specs = ["-t", "bpe:vocab_size=500,2000,8000", "-m", "ngram:order=2..4"]
        run = bench.lmlab(
            "run", "-c", corpus, *specs, "-e", f"reading-times:data={path}", empty=False
        )
        print(run.output)

    blocks, slopes, gains = regression.runs(len(bits), 20), [], []
    for _ in range(simulations):  # each has other words, and other errors
        words = rng.integers(len(bits), size=len(bits))
        design = np.column_stack([np.ones(len(bits)), lengths[words], bits[words]])
        times = draw(lengths[words], bits[words])
        slopes.append(regression.summed_slope(design, times, 1, blocks))
        full, less = (regression.held_out_log_likelihood(x, times) for x in (design, design[:, :2]))
        gains.append(lmlab.Ratio(lmlab.ragged.row_sums(full - less, blocks), np.diff(blocks)))
    true_gain = np.mean([gain.value() for gain in gains])
    for name, found, truth in ("slope", slopes, 3), ("gain", gains, true_gain):
        low, high = np.transpose([one.bootstrap().interval(one.value()) for one in found])
        covered = np.mean((low < truth) & (truth < high))
        print(
            f"the {name}'s interval holds the truth in {covered:.1%} of {simulations} simulations"
        )


def gpt2(bench):
    """Word surprisal of 1,000 sentences, in a running process. The peers get them sorted."""
    import torch
    from minicons import scorer

    sentences = sentences_of(bench, 1000)
    model, peer = lmlab.load(f"hf:name={GPT}"), scorer.IncrementalLMScorer(GPT)
    model.score_words(sentences[:30])
    seconds, (ours, offsets) = timed(model.score_words, sentences)
    print(f"lmlab: {seconds:.1f} s for {model.encode(sentences).predictions:,} predictions")
    ranked = sorted(sentences, key=lambda sentence: len(peer.tokenizer.encode(sentence)))

    def minicons(batch):
        return peer.word_score_tokenized(batch, str.split, bow_correction=True, bos_token=True)

    @torch.no_grad()
    def forward(batch):
        peer.model(**peer.prepare_text(batch, bos_token=True)[0], use_cache=False)

    def in_batches(function, lines, size):
        return timed(lambda: [function(lines[i : i + size]) and 0 for i in range(0, 1000, size)])[0]

    theirs = [score for words in minicons(sentences[:30]) for _, score in words]
    ends = offsets[1:31] - 1
    difference = np.abs(np.delete(ours[: offsets[30]], ends) - theirs)
    print(f"minicons' scores differ by {np.median(difference):.4f} nats at the median")
    for size in (8, 32, 128):
        times = [in_batches(function, ranked, size) for function in (minicons, forward)]
        print(f"batches of {size}: minicons {times[0]:.1f} s, the forward pass {times[1]:.1f} s")


def lstm(bench):
    """`score --unit word` against `--unit sentence`."""
    folder, corpus = bench.folder / "lstm", f"{bench.data / 'english'}:limit=2000"
    bench.lmlab(
        "fit",
        "-c",
        corpus,
        "-t",
        "bpe",
        "-m",
        "lstm:epochs=1:embed_dim=64:hidden=128",
        "-o",
        folder,
    )
    few = bench.folder / "sentences.txt"
    few.write_text("\n".join(sentences_of(bench, 1000)), encoding="utf-8")
    for path in few, bench.data / "english/valid.txt.xz", bench.data / "english/train.txt.xz":
        by_unit = [
            bench.lmlab("score", folder, path, "--unit", unit, stdout="/dev/null")
            for unit in ("sentence", "word")
        ]
        ratio = by_unit[1].seconds / by_unit[0].seconds
        print(f"{path.name}: by sentence {by_unit[0]}; by word {by_unit[1]}; {ratio:.2f} times")


if __name__ == "__main__":
    main(__doc__, marginal, stories, simulated, beam, gpt2, lstm)
