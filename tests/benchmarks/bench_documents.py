"""Documents: source code, long rows, sliding windows and generation, each beside its peer.

The pretrained parts download distilgpt2. `windows` reads the first 50,000 characters of
WikiText-2's test split, and `all_windows` all of it, which takes most of an hour and runs only
when it is named.
"""

import gzip
import sys
import sysconfig
import time
from pathlib import Path

import tokenizers
from measure import main

import lmlab

GPT = "distilbert/distilgpt2"


def cpu_seconds(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


def code(bench):
    """BPE of size 8,000 on Python's standard library, and the library's byte-level BPE."""
    pattern = Path(sysconfig.get_path("stdlib"), "*.py")
    texts = [path.read_text("utf-8") for path in sorted(pattern.parent.glob(pattern.name))]
    texts = [text.removesuffix("\n") for text in texts if text.strip()]
    peer = tokenizers.ByteLevelBPETokenizer()
    peer.train_from_iterator(texts, vocab_size=8000, show_progress=False)
    theirs = sum(len(found.ids) for found in peer.encode_batch(texts))
    for unit in "files", "lines":
        corpus = f"{pattern}:documents={unit}:normalize=none"
        for name in "bpe", "unigram", "wordpiece":
            settings = {"workspace": bench.workspace, "threads": 1}
            fitting, (model,) = cpu_seconds(lmlab.fit_tokenizers, corpus, name, **settings)
            text = model.clean(texts if unit == "files" else "\n".join(texts).split("\n"))
            model.encode("a\n  b")  # loads the kernels
            seconds, tokens = cpu_seconds(model.encode, text)
            speed = len(text.lines.data) / 1e6 / seconds
            print(f"{name} on {unit}: fit {fitting:.1f} s, encoding {speed:.1f} MB/s of CPU time")
            if (name, unit) == ("bpe", "files"):
                ours, lossless = len(tokens.ids), model.decode(tokens) == texts
                print(f"  {ours:,} tokens for {theirs:,}: {ours / theirs - 1:+.2%}; {lossless=}")


def long_line(bench, tokenizers=("whitespace", "bpe", "char")):
    """Scoring all of `large` as one line, by token."""
    line, model = bench.folder / "line.txt", bench.folder / "model"
    line.write_bytes((bench.plain("large") / "train.txt").read_bytes().replace(b"\n", b" "))
    for tokenizer in tokenizers:
        corpus = f"{bench.data / 'large'}:limit=50000"
        bench.lmlab("fit", "-c", corpus, "-t", tokenizer, "-m", "ngram:order=5", "-o", model)
        run = bench.lmlab("score", model, line, "--unit=token", "--threads=1", stdout="/dev/null")
        print(f"{tokenizer}, a line of {line.stat().st_size / 1e6:.0f} MB by token: {run}")


def generation(bench):
    """200 tokens from distilgpt2 on one thread."""
    import torch
    import transformers

    torch.set_num_threads(1)
    model = lmlab.fit("toy", model=f"hf:name={GPT}", threads=1, workspace=bench.workspace)
    peer = transformers.AutoModelForCausalLM.from_pretrained(GPT)
    steps, options = [], {"do_sample": True, "top_k": 0, "min_new_tokens": 200}
    model.fitted._network.register_forward_hook(lambda *_: steps.append(1))
    model.generate(max_tokens=2)
    for seed in range(5):
        steps.clear()
        ours, _ = cpu_seconds(model.generate, seed=seed, max_tokens=200)
        start = torch.tensor([[peer.config.bos_token_id]])
        theirs, _ = cpu_seconds(peer.generate, start, max_new_tokens=200, **options)
        print(f"lmlab: {len(steps)} tokens in {ours:.2f} s; transformers: 200 in {theirs:.2f} s")


def windows(bench, characters=50_000):
    """distilgpt2's total on one document, and that of a plain loop over windows."""
    import torch
    import transformers

    torch.set_num_threads(1)
    with gzip.open(
        bench.data / "documents/wikitext2-raw-test.txt.gz", "rt", encoding="utf-8"
    ) as file:
        text = file.read(characters).removesuffix("\n")  # its Windows line ends are now line feeds
    path = bench.folder / "wikitext.txt"
    path.write_text(text, encoding="utf-8")
    model = lmlab.fit("toy", model=f"hf:name={GPT}", threads=1, workspace=bench.workspace)
    corpus = f"{path}:documents=files"
    seconds, results = cpu_seconds(lmlab.evaluate, model, corpus, "perplexity", threads=1)
    ours = results.rows[0]["metrics"]["nll"]
    peer = transformers.AutoModelForCausalLM.from_pretrained(GPT)
    ids, mark = transformers.AutoTokenizer.from_pretrained(GPT)(text).input_ids, 50256
    stream, theirs, done = torch.tensor([mark, *ids, mark]), 0.0, 0
    while done <= len(ids):
        first = max(done - 512, 0)
        stop = min(first + 1024, len(ids) + 1)
        with torch.no_grad():
            scores = peer(stream[None, first:stop]).logits[0, done - first :].log_softmax(1)
        theirs -= scores.gather(1, stream[done + 1 : stop + 1, None]).double().sum().item()
        done = stop
    print(f"{len(ids):,} tokens: {ours:.3f} nats in {seconds:.0f} s; directly, {theirs:.3f}")


def all_windows(bench):
    windows(bench, None)


if __name__ == "__main__":
    slow = [all_windows] if "all_windows" in sys.argv else []
    main(__doc__, code, long_line, generation, windows, *slow)
