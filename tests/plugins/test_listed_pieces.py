"""ARPA and word2vec files whose words are spelled as their tokenizer spells its pieces."""

import math

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

import lmlab
from lmlab import InputError

LINES = ["the grey heron watches", "the otters swim", "grey otter café", "herons 猫 watch"]


def trained(kind):
    options, model = {}, models.BPE()
    if kind == "byte-fallback":
        names = ["<unk>", *(f"<0x{byte:02X}>" for byte in range(256)), *"▁theors", "▁the"]
        model = models.Unigram([(name, -1) for name in names], 0, byte_fallback=True)
    elif kind == "wordpiece":
        options = {"continuing_subword_prefix": "##"}
    elif kind == "word-end":
        options = {"end_of_word_suffix": "</w>"}
    peer = Tokenizer(model)
    peer.pre_tokenizer = pre_tokenizers.WhitespaceSplit() if options else pre_tokenizers.Metaspace()
    if kind == "byte-level":
        peer.pre_tokenizer, peer.decoder = pre_tokenizers.ByteLevel(), decoders.ByteLevel()
    if kind != "byte-fallback":
        peer.train_from_iterator(
            LINES, trainers.BpeTrainer(vocab_size=45, show_progress=False, **options)
        )
    return peer


@pytest.fixture(params=["metaspace", "byte-fallback", "byte-level", "wordpiece", "word-end", "own"])
def tokenizer(request, tmp_path, corpus):
    """The corpus, the spec of the tokenizer, and the library's form of it."""
    folder, path = corpus(train=LINES, valid=LINES), tmp_path / "tokenizer.json"
    if request.param == "own":
        lmlab.fit_tokenizers(folder, "bpe:vocab_size=280")[0].export("tokenizer-json", path)
        return folder, "bpe:vocab_size=280", Tokenizer.from_file(str(path))
    peer = trained(request.param)
    peer.save(str(path))
    return folder, f"pretrained:path={path}", peer


def write_arpa(path, words):
    """A unigram model; returns each word's log10-probability."""
    listed = sorted({*words, "</s>", "<unk>"})
    total = sum(range(1, len(listed) + 1))
    values = {word: math.log10(rank / total) for rank, word in enumerate(listed, 1)}
    lines = "".join(f"{value}\t{word}\n" for word, value in values.items())
    path.write_text(f"\\data\\\nngram 1={len(values)}\n\\1-grams:\n{lines}\\end\\\n", "utf-8")
    return values


def test_an_arpa_file_scores_each_piece(tmp_path, tokenizer):
    folder, spec, peer = tokenizer
    values = write_arpa(tmp_path / "m.arpa", peer.get_vocab())
    (row,) = lmlab.run(folder, spec, f"arpa:path={tmp_path / 'm.arpa'}", "perplexity").rows
    total = sum(values[name] for line in LINES for name in [*peer.encode(line).tokens, "</s>"])
    assert row["metrics"]["nll"] == pytest.approx(-total * math.log(10))
    assert row["metrics"]["bits_per_byte"] > 0


def test_a_word2vec_file_gives_each_piece_its_vector(tmp_path, tokenizer):
    folder, spec, peer = tokenizer
    lines = [f"{name} {index} 1\n" for name, index in sorted(peer.get_vocab().items())]
    (tmp_path / "v.txt").write_text("".join(lines), "utf-8")
    model = lmlab.fit(folder, spec, f"vectors:path={tmp_path / 'v.txt'}")
    found = model.fitted.token_vectors()[model.encode(LINES).ids, 0]
    assert found.tolist() == [index for line in LINES for index in peer.encode(line).ids]


@pytest.mark.parametrize("spec", ["whitespace:min_count=1", "char", "byte"])
def test_another_tokenizers_pieces_are_refused(tmp_path, corpus, spec):
    names = trained("metaspace").get_vocab()
    write_arpa(tmp_path / "m.arpa", names)
    (tmp_path / "v.txt").write_text("".join(f"{name} 1 2\n" for name in names), "utf-8")
    for model in f"arpa:path={tmp_path / 'm.arpa'}", f"vectors:path={tmp_path / 'v.txt'}":
        with pytest.raises(InputError, match="give -t the tokenizer that the file was made with"):
            lmlab.fit(corpus(train=LINES), spec, model)


def test_an_arpa_file_of_words_needs_a_tokenizer_of_words(tmp_path, corpus):
    write_arpa(tmp_path / "m.arpa", ["walrus", "kettle", "ladder", "the"])
    folder, model = corpus(train=LINES, valid=LINES), f"arpa:path={tmp_path / 'm.arpa'}"
    words, pieces = lmlab.run(
        folder, ["whitespace", "bpe:vocab_size=280"], model, "perplexity"
    ).rows
    assert "most tokens are unknown" in words["reason"]
    assert pieces["comparison"] is None
    assert "are not tokens of this tokenizer" in pieces["reason"]


def test_a_corpus_that_is_cut_already_matches_as_it_is(tmp_path, corpus):
    values = write_arpa(tmp_path / "m.arpa", ["▁the", "▁heron", "s"])
    model = lmlab.fit(
        corpus(train=["▁the ▁heron s"] * 2), "whitespace", f"arpa:path={tmp_path / 'm.arpa'}"
    )
    assert model.score("▁the") == pytest.approx((values["▁the"] + values["</s>"]) * math.log(10))


@pytest.mark.parametrize("model", ["arpa", "vectors"])
@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
@pytest.mark.parametrize(
    ("head", "name"),
    [
        (b"mmap lm http://kheafield.com/code format version 5\n", "a KenLM binary model"),
        ((793712314).to_bytes(4, "little"), "a fastText binary model"),
    ],
)
def test_binary_models_are_named(tmp_path, cli, model, encoding, head, name):
    (tmp_path / "model.bin").write_bytes(head + bytes(range(256)))
    spec = f"{model}:path={tmp_path / 'model.bin'}:encoding={encoding}"
    assert name in cli("run -m", spec, code=2).stderr
