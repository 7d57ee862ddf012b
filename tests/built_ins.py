"""A small spec for every built-in, with the files that some of them need."""

import json
import string
from functools import cache

import numpy as np

import lmlab
from lmlab.catalog import registry
from lmlab_corpora.toy.corpus import Toy

TOY = "toy:train=300:valid=40:test=1"
_NEURAL = ":epochs=1:embed_dim=16"


class ShortToy(Toy):
    """The toy corpus, with about 40 of its test items for each evaluator."""

    def supply(self, evaluator):
        return _few_items(self, evaluator)


@cache
def _few_items(corpus, evaluator):
    rows = Toy.supply(corpus, evaluator)
    return rows[:: max(1, len(rows) // 40)]


def small_specs(folder):
    """By kind. A built-in that is not named here gets its defaults."""
    (bpe,) = lmlab.fit_tokenizers(TOY, "bpe:vocab_size=300")
    _write_gpt(folder / "gpt", bpe)
    lmlab.fit(TOY, model="ngram:order=2").export("arpa", folder / "toy.arpa")
    words = sorted({*bpe.lexicon.as_dict(), *string.ascii_lowercase})
    rows = np.random.default_rng(0).normal(size=(len(words), 4)).astype(str)
    lines = [" ".join([word, *row]) for word, row in zip(words, rows, strict=True)]
    (folder / "toy.vec").write_text("\n".join(lines))
    (folder / "pairs.tsv").write_text(
        "good\tbad\nthe dog runs\tthe dogs run\na cats\ta cat\na dog\ta dogs\n"
    )
    stream = enumerate(" ".join(lmlab.fit(TOY, model="ngram:order=2").generate(30)).split())
    times = [f"1,{zone},{word},{300 + zone * 7 % 31}" for zone, word in stream]
    (folder / "times.csv").write_text("\n".join(["item,zone,word,RT", *times]))
    (folder / "parallel").mkdir()
    (folder / "parallel" / "eng.txt").write_text("the red dog\nthe red cat\n")
    (folder / "parallel" / "deu.txt").write_text("der rote Hund\ndie rote Katze\n")
    (folder / "data").mkdir()
    lines = [json.dumps({"text": f"line {number}"}) for number in range(99)]
    (folder / "data" / "train.jsonl").write_text("\n".join(lines))
    options = {
        "files": f":path={folder / 'data'}",
        "mix": f":path={folder / 'data'}",
        "hub": f":name={folder / 'data'}",
        **dict.fromkeys(("bpe", "unigram", "wordpiece"), ":vocab_size=300"),
        **dict.fromkeys(("superbpe", "picky-bpe"), ":vocab_size=300"),
        "parity-bpe": f":vocab_size=300:parallel={folder / 'parallel'}",
        "pretrained": f":path={folder / 'gpt'}",
        **dict.fromkeys(("cbow", "skipgram", "fasttext"), ":dim=8:epochs=1"),
        "vectors": f":path={folder / 'toy.vec'}",
        **dict.fromkeys(("fixed-window", "lstm"), f"{_NEURAL}:hidden=16"),
        "transformer": f"{_NEURAL}:layers=1",
        "arpa": f":path={folder / 'toy.arpa'}",
        "hf": f":path={folder / 'gpt'}",
        "reading-times": f":data={folder / 'times.csv'}:mismatch=note",
        "pairs": f":data={folder / 'pairs.tsv'}",
    }
    specs = {}
    for entry in registry.entries():
        if entry.package == "lmlab":
            name = entry.record.name
            given = "" if entry.record.kind == "exporter" else options.get(name, "")
            specs.setdefault(entry.record.kind, []).append(name + given)
    return specs


def _write_gpt(folder, tokenizer):
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    torch.manual_seed(0)
    sizes = {"vocab_size": 301, "n_positions": 32, "n_embd": 8, "n_layer": 1, "n_head": 1}
    GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=300, eos_token_id=300)).save_pretrained(folder)
    tokenizer.export("tokenizer-json", folder / "tokenizer.json")
