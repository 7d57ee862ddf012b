"""What users stored with a release must open in every later one.

Never write over a fixture. For a new format or new components, add a folder with
 `python test_stored_formats.py DIR`.
"""

import json
import sys
import tarfile
import tempfile
from base64 import b64encode
from pathlib import Path

import numpy as np
import pytest

import lmlab

FIXTURES = Path(__file__).parents[2] / "fixtures"
LINES = ["the old dog runs", "the zebra near the 猫 sleep"]
TINY = "epochs=1:embed_dim=4"
RECIPES = {
    "ngram": ("whitespace", "ngram:order=2"),
    "mixture": ("char", "ngram:order=1+ngram:order=2:smoothing=interpolated"),
    "arpa": ("whitespace", "arpa:path=model.arpa"),
    "oracle": ("whitespace", "oracle"),
    "fixed-window": ("bpe:vocab_size=270", f"fixed-window:{TINY}:hidden=4"),
    "lstm": ("byte", f"lstm:{TINY}:hidden=4"),
    "transformer": ("one-hot", f"transformer:{TINY}:heads=1:layers=1"),
    "per-class": ("whitespace", "per-class"),
    "hf": ("whitespace", "hf:path=."),
    "bow": ("wordpiece:vocab_size=270", "bow:weighting=tfidf:ngrams=2"),
    "one-hot": ("unigram:vocab_size=270", "one-hot"),
    "cbow": ("pretrained:path=.", "cbow:dim=4"),
    "skipgram": ("whitespace", "skipgram:dim=4"),
    "fasttext": ("whitespace", "fasttext:dim=4:buckets=50"),
    "vectors": ("whitespace", "vectors:path=vectors.txt"),
    "documents": ("bpe:vocab_size=270", "ngram+cache"),
    "superbpe": ("superbpe:vocab_size=300:transition=0.9", "ngram:order=3:prune=1"),
    "picky-bpe": ("picky-bpe:vocab_size=300:threshold=0.5", "ngram:order=2"),
    "fewest": ("bpe:vocab_size=280:trainer=lmlab:split=gpt4:cut=fewest", "ngram:order=2"),
    "sentencepiece": ("pretrained:path=pieces.model", "ngram:order=2"),
    "tiktoken": ("pretrained:path=ranks.tiktoken:split=gpt2", "ngram:order=2"),
}
# The first folder of fixtures that has the recipe, if it isn't the very first.
SINCE = dict.fromkeys(["superbpe", "picky-bpe", "fewest", "sentencepiece", "tiktoken"], "format-2b")
SINCE["documents"] = "format-2"
DOCUMENT = "the old dog runs\n    the zebra near the 猫 sleep"


def behaviour(model):
    if model.takes_documents:
        return model.score([DOCUMENT, *LINES])
    if "line scores" in model.offers:
        return model.score(LINES[:1] if model.config.labels["model"] == "oracle" else LINES)
    if "class scores" in model.offers:
        return model.fitted.class_scores(model.encode(LINES))[1]
    return lmlab.vectors.dense(model.embed(LINES))


@pytest.fixture(scope="module", params=sorted(FIXTURES.glob("format-*")), ids=lambda p: p.name)
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release") / request.param.name
    with tarfile.open(request.param / "models.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("name", RECIPES)
def test_a_saved_model_opens_and_behaves_as_it_did(release, name):
    if release.name < SINCE.get(name, ""):
        pytest.skip("that release had no such model")
    expected = np.load(release / f"{name}.npy")
    assert behaviour(lmlab.load(release / name)) == pytest.approx(expected, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("format-*/results.jsonl")))
def test_stored_rows_open_whole(path, tmp_path):
    results = lmlab.Results.read(path)
    assert results.rows == list(map(json.loads, path.read_text().splitlines()))
    assert f"{results.rows[0]['metrics']['bits_per_byte']:.3f}" in results.format()


def write(target):
    from contextlib import chdir

    import sentencepiece
    import transformers

    target.mkdir(parents=True)
    corpus = "toy:train=30:valid=10"
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        lmlab.fit(corpus, model="ngram:order=2").export("arpa", "model.arpa")
        lmlab.fit(corpus, model="cbow:dim=4").export("word2vec", "vectors.txt")
        lmlab.fit(corpus, "bpe:vocab_size=270").export("tokenizer-json", "tokenizer.json")
        sizes = {"n_positions": 16, "n_embd": 4, "n_layer": 1, "n_head": 1, "vocab_size": 268}
        config = transformers.GPT2Config(**sizes, bos_token_id=267, eos_token_id=267)
        transformers.GPT2LMHeadModel(config).save_pretrained(".")
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(LINES * 9),
            model_prefix="pieces",
            vocab_size=24,
            hard_vocab_limit=False,
        )
        ranked = [*(bytes([byte]) for byte in range(256)), b"th", b"the", b" the"]
        ranks = (f"{b64encode(piece).decode()} {rank}\n" for rank, piece in enumerate(ranked))
        Path("ranks.tiktoken").write_text("".join(ranks))
        Path("files").mkdir()
        for split, copies in {"train": 40, "valid": 3}.items():
            Path(f"files/{split}.txt").write_text(f"{DOCUMENT}\n" * copies, encoding="utf-8")
        with tarfile.open(target / "models.tar.xz", "w:xz") as archive:
            for name, specs in RECIPES.items():
                source = "files/:documents=files" if name == "documents" else corpus
                model = lmlab.fit(source, *specs, threads=1)
                model.save(name)
                np.save(f"{name}.npy", behaviour(model))
                archive.add(name)
                archive.add(f"{name}.npy")
    rows = lmlab.run(corpus, "char", ["ngram", "bow"], ["perplexity", "classify"]).format("jsonl")
    (target / "results.jsonl").write_text(f"{rows}\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]).resolve())
