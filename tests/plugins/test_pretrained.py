"""Pretrained tokenizers and models. Those from the Hub skip where it can't be reached."""

import numpy as np
import pytest
import tokenizers

import lmlab
from lmlab import UNKNOWN, InputError
from lmlab_plugins import downloads

SMALL = "toy:train=200:valid=20"
LINES = ["the old dog runs", "Ünïcode 猫, and <|endoftext|> or </s> as text", ""]


def from_hub(name):
    try:
        downloads.Source(name=name).fetch("tokenizer.json")
    except InputError as error:
        pytest.skip(str(error))
    return name


def test_an_uncased_tokenizer_is_not_ranked_and_gpt2s_is(corpus):
    names = map(from_hub, ["google-bert/bert-base-uncased", "openai-community/gpt2"])
    folder = corpus(train=["The dog runs."], valid=LINES)
    specs = [f"pretrained:name={name}" for name in names]
    bert, gpt2 = lmlab.run(folder, specs).rows
    assert bert["metrics"]["bits_per_byte"] is None
    assert "loses text" in bert["reason"]
    assert bert["comparison"] is None
    assert gpt2["metrics"]["bits_per_byte"] > 0
    bert, gpt2 = lmlab.run(folder, specs, evaluators="breakdown").rows
    assert (bert["status"], gpt2["status"]) == ("skipped", "ok")


@pytest.fixture
def sentencepiece_like(tmp_path):
    names = ["<unk>", "</s>", "▁", "▁a", "b", "<", "/", "s", ">"]
    peer = tokenizers.Tokenizer(tokenizers.models.Unigram([(name, -1) for name in names], 0))
    peer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    peer.add_special_tokens(["<unk>", "</s>"])
    peer.enable_truncation(2)
    peer.save(str(tmp_path / "tokenizer.json"))
    return lmlab.fit_tokenizers(SMALL, f"pretrained:path={tmp_path}")[0]


def test_special_tokens_are_text_and_unknown_ones_keep_theirs(sentencepiece_like):
    model, line = sentencepiece_like, "ab</s> a☃b é"
    assert model.tokenize(line) == [[" a", "b", "<", "/", "s", ">", " a", "☃", "b", " ", "é"]]
    assert np.count_nonzero(model.encode(line).ids == UNKNOWN) == 2
    assert model.decode(model.encode(line)) == [line]


def test_a_lossy_tokenizers_spans_point_into_the_text(tmp_path):
    vocab = {"[UNK]": 0, "ol": 1, "##ur": 2}
    peer = tokenizers.Tokenizer(tokenizers.models.WordPiece(vocab, unk_token="[UNK]"))
    peer.normalizer = tokenizers.normalizers.BertNormalizer()
    peer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    peer.save(str(tmp_path / "tokenizer.json"))
    (model,) = lmlab.fit_tokenizers(SMALL, f"pretrained:path={tmp_path}")
    text = model.clean(["olur x", "Ölür x"])
    spans = model.tokenizer.spans(text, model.encode(text)).tolist()
    assert spans == [[0, 2], [2, 4], [4, 6], [0, 3], [3, 6], [7, 8]]


def test_a_file_that_is_no_tokenizer(tmp_path):
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(InputError, match=r"is not a tokenizer\.json"):
        lmlab.fit_tokenizers(SMALL, f"pretrained:path={tmp_path}")


def direct_scores(network, ids, window):
    """One forward pass for each token, over what the sliding window lets it see."""
    import torch

    scores = []
    for t in range(1, len(ids)):
        first = 0
        while t - first > window:
            first += window // 2
        with torch.no_grad():
            logits = network(torch.tensor([ids[first:t]])).logits[0, -1]
        scores.append(logits.log_softmax(0)[ids[t]].item())
    return scores


def test_hf_equals_transformers_on_distilgpt2():
    transformers = pytest.importorskip("transformers")
    name = from_hub("distilbert/distilgpt2")
    model = lmlab.fit(SMALL, "char", f"hf:name={name}")
    network = transformers.AutoModelForCausalLM.from_pretrained(name)
    peer = transformers.AutoTokenizer.from_pretrained(name, split_special_tokens=True)
    end = peer.eos_token_id
    direct = [sum(direct_scores(network, [end, *peer.encode(line), end], 1024)) for line in LINES]
    assert model.score(LINES) == pytest.approx(direct, abs=2e-3)
    assert model.score_words(LINES[0])[0].sum() == pytest.approx(direct[0], abs=2e-3)


def test_hf_slides_its_window_and_appears_once(tmp_path):
    transformers = pytest.importorskip("transformers")
    (bpe,) = lmlab.fit_tokenizers(SMALL, "bpe:vocab_size=300")
    bpe.export("tokenizer-json", tmp_path / "tokenizer.json")
    sizes = {"n_positions": 8, "n_embd": 16, "n_layer": 1, "n_head": 2, "vocab_size": 304}
    config = transformers.GPT2Config(**sizes, bos_token_id=298, eos_token_id=297)
    transformers.set_seed(0)
    network = transformers.GPT2LMHeadModel(config).eval()
    network.save_pretrained(tmp_path)
    model = lmlab.fit(SMALL, model=f"hf:path={tmp_path}")
    tokens = model.encode(["the young queen near the wild birds behind the dog speaks", "a", ""])
    direct = [direct_scores(network, [298, *(ids - 3).tolist(), 297], 8) for ids in tokens]
    assert len(direct[0]) > 16
    assert model.fitted.score(tokens) == pytest.approx(np.concatenate(direct), abs=1e-5)
    assert model.fitted.next_probabilities(tokens.contexts()).sum(axis=1) == pytest.approx(1)
    rows = lmlab.run(SMALL, ["char", "byte"], f"hf:path={tmp_path}", "perplexity").rows
    assert [(row["tokenizer"], row["status"]) for row in rows] == [("own", "ok")]


def test_a_lossless_tokenizer_that_marks_word_ends(tmp_path, corpus):
    names = ["<unk>", "a", "b", "a</w>", "b</w>", "ab</w>"]
    vocab = {name: index for index, name in enumerate(names)}
    bpe = tokenizers.models.BPE(
        vocab, [("a", "b</w>")], unk_token="<unk>", end_of_word_suffix="</w>"
    )
    peer = tokenizers.Tokenizer(bpe)
    peer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    peer.save(str(tmp_path / "tokenizer.json"))
    lines = ["ab ba a", "a☃ ☃b ☃"]
    specs = corpus(train=lines, valid=lines), f"pretrained:path={tmp_path}", "ngram:order=2"
    (row,) = lmlab.run(*specs, "perplexity").rows
    assert row["comparison"]["best"]
    model = lmlab.fit(*specs)
    assert model.decode(model.encode([*lines, ""])) == [*lines, ""]
    ab, b, a, last, end = model.scores(model.encode(lines[0])).total
    assert model.score_words(lines[0])[0] == pytest.approx([ab, b + a, last, end])


def test_a_piece_with_a_line_break_does_not_prevent_word_scores(tmp_path):
    names = ["<unk>", "▁", "▁a", ";", ";\n", ";\t"]
    peer = tokenizers.Tokenizer(tokenizers.models.Unigram([(name, -1) for name in names], 0))
    peer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    peer.save(str(tmp_path / "tokenizer.json"))
    model = lmlab.fit(f"{SMALL}:spaces=keep", f"pretrained:path={tmp_path}", "ngram:order=2")
    values, _ = model.score_words("a; a")
    assert (len(values), values.sum()) == (3, pytest.approx(model.score("a; a")[0]))
    values, _ = model.score_words("a;\ta")
    assert (len(values), values.sum()) == (3, pytest.approx(model.marginal("a;\ta")[0]))


def test_lost_text_is_shown_with_the_cleaning_that_prevents_it(tmp_path, corpus):
    names = ["<unk>", "▁", "a", "."]
    peer = tokenizers.Tokenizer(tokenizers.models.Unigram([(name, -1) for name in names], 0))
    peer.normalizer = tokenizers.normalizers.NFKC()
    peer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    peer.save(str(tmp_path / "tokenizer.json"))
    lines = ["a " * 50 + "a… a"]
    folder, specs = (
        corpus(train=lines, valid=lines),
        (f"pretrained:path={tmp_path}", "ngram:order=2"),
    )
    for row in lmlab.run(folder, *specs, ["perplexity", "breakdown"]).rows:
        assert "a a… a' becomes '" in row["reason"]
        assert row["reason"].endswith("a a... a'; try normalize=nfkc on the corpus")
    (row,) = lmlab.run(f"{folder}:normalize=nfkc", *specs, "perplexity").rows
    assert row["metrics"]["bits_per_byte"] > 0
