"""Tokenizers, models and commands on documents."""

import json
import sysconfig
from pathlib import Path

import numpy as np
import pytest
import tokenizers
import torch
from hypothesis import given
from hypothesis import strategies as st

import lmlab
from installing import own_local_components
from lmlab import END, Text, Tokens
from lmlab.data import words
from lmlab.trained import scoring
from lmlab.trained.sampling import Sampling

CODE = [
    f"class C{n}:\n    def f(self, x):\n        if x > {n}:\n            return 'é'\n\n    y = {n}"
    for n in range(30)
]
TINY = "epochs=1:embed_dim=8:hidden=8"
SUBWORDS = [
    *("bpe:vocab_size=300", "bpe:vocab_size=300:alphabet=char", "unigram:vocab_size=300"),
    *("wordpiece:vocab_size=300", "bpe:vocab_size=300:cross_spaces=true"),
]
AWKWARD = st.lists(
    st.text("ab1é \n\t.猫", max_size=20) | st.just(f"a{' ' * 70}b\n" * 2), max_size=3
)


class Halves(lmlab.Segmenter):
    def segment(self, word, learned):
        return [word[:2], word[2:]]


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    for name, texts in ("train", CODE), ("valid", [CODE[0] * 2, CODE[1]]):
        rows = (json.dumps({"text": text}) for text in texts)
        (folder / f"{name}.jsonl").write_text("\n".join(rows))
    return str(folder)


@pytest.fixture(scope="module", params=[*SUBWORDS, "char", "byte", Halves()], ids=str)
def tokenizer(request, code):
    with own_local_components():
        return lmlab.fit_tokenizers(code, request.param)[0].tokenizer


@given(AWKWARD)
def test_every_character_survives_however_a_row_is_divided(tokenizer, rows):
    tokens = tokenizer.encode(Text.of(rows))
    assert tokenizer.decode(tokens).texts() == rows
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(words, "_PORTION", 3)
        assert list(map(list, tokenizer.encode(Text.of(rows)))) == list(map(list, tokens))
    if hasattr(tokenizer, "definition"):
        library = tokenizers.Tokenizer.from_str(json.dumps(tokenizer.definition))
        theirs = [library.encode(row).ids for row in rows]
        assert [list(ids - lmlab.RESERVED) for ids in tokens] == theirs


def test_indentation_is_learned_as_the_library_would_learn_it(code):
    (model,) = lmlab.fit_tokenizers(code, "bpe:vocab_size=300")
    assert "\n" + " " * 11 in model.tokenize(CODE[0])[0]
    untrained = {**model.tokenizer.definition, "model": {"type": "BPE", "vocab": {}, "merges": []}}
    peer = tokenizers.Tokenizer.from_str(json.dumps(untrained))
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=297, initial_alphabet=alphabet)
    peer.train_from_iterator(CODE, trainer)
    assert peer.get_vocab().keys() == model.tokenizer.definition["model"]["vocab"].keys()


def test_bpe_dropout_keeps_documents(code):
    (model,) = lmlab.fit_tokenizers(code, "bpe:vocab_size=300:dropout=0.3")
    tokens = model.tokenizer.encode_for_training(Text.of(CODE), np.random.default_rng(0))
    assert model.decode(tokens) == CODE and len(tokens.ids) > len(model.encode(CODE).ids)


def test_bpe_cuts_python_as_short_as_the_librarys_byte_level_bpe():
    pattern = Path(sysconfig.get_path("stdlib"), "asyncio", "*.py")
    texts = [path.read_text("utf-8") for path in pattern.parent.glob(pattern.name)]
    (model,) = lmlab.fit_tokenizers(f"{pattern}:documents=files", "bpe:vocab_size=2000")
    peer = tokenizers.ByteLevelBPETokenizer()
    peer.train_from_iterator(texts, vocab_size=2000, show_progress=False)
    tokens = model.encode(texts)
    assert model.decode(tokens) == [text.removesuffix("\n") for text in texts]
    assert tokens.predictions <= 1.02 * sum(len(peer.encode(text).ids) for text in texts)


def test_whitespace_has_a_line_break_and_is_unranked_where_it_loses_indentation(code):
    (model,) = lmlab.fit_tokenizers(code, "whitespace")
    assert model.tokenize("if x\n\nnew y") == [["if", "x", "\n", "\n", "new", "y"]]
    assert model.decode(model.encode("if x\n\nnew y")) == ["if x\n\nnew y"]
    assert b"\n" not in list(model.words)
    kept, collapsed = lmlab.run([code, f"{code}:spaces=collapse"], "whitespace").rows
    assert kept["metrics"]["bits_per_byte"] is None and "try spaces=collapse" in kept["reason"]
    assert collapsed["metrics"]["bits_per_byte"] > 0


@pytest.fixture(scope="module")
def gpt(code, tmp_path_factory):
    transformers, folder = pytest.importorskip("transformers"), tmp_path_factory.mktemp("gpt")
    torch.manual_seed(0)
    sizes = {"vocab_size": 301, "n_positions": 16, "n_embd": 8, "n_layer": 2, "n_head": 2}
    config = transformers.GPT2Config(**sizes, bos_token_id=300, eos_token_id=300)
    config.initializer_range = 0.5  # so that every token of the context matters
    network = transformers.GPT2LMHeadModel(config).eval()
    network.save_pretrained(folder)
    lmlab.fit_tokenizers(code, SUBWORDS[0])[0].export("tokenizer-json", folder / "tokenizer.json")
    return folder, network


@pytest.fixture(
    scope="module",
    params=[
        *("ngram:order=4", "ngram:order=2+cache", f"fixed-window:{TINY}:window=3", "hf"),
        *(f"lstm:{TINY}:context=12:layers=2", f"transformer:{TINY}:context=12:heads=2"),
        f"transformer:{TINY}:context=12:blocks=classic",
        f"ngram:order=2+lstm:{TINY}:context=3",
    ],
)
def model(request, code):
    spec = request.param
    if spec == "hf":
        spec += f":path={request.getfixturevalue('gpt')[0]}"
    return lmlab.fit(code, SUBWORDS[0], spec, threads=1)


def test_no_context_crosses_documents_and_no_model_sees_the_future(model):
    first, second = (ids.tolist() for ids in model.encode([CODE[0] * 2, CODE[0] + CODE[1]]))
    alone = model.fitted.score(Tokens.of([second]))
    after_another = model.fitted.score(Tokens.of([first, second]))[-len(alone) :]
    assert after_another == pytest.approx(alone, abs=1e-4)
    for cut in 1, 13, 16, 40:
        changed = model.fitted.score(Tokens.of([second[:cut] + second[::-1]]))
        assert changed[:cut] == pytest.approx(alone[:cut], abs=1e-4)


@pytest.mark.parametrize("size", [7, 50])
def test_scoring_in_runs_changes_nothing(model, size, monkeypatch):
    tokens = model.encode([CODE[0] * 3, "", "x", CODE[1]])
    whole = model.fitted.score(tokens)
    monkeypatch.setattr(scoring, "_RUN", size)
    assert model.scores(tokens).predicted == pytest.approx(whole, abs=1e-4)


def test_generation_with_a_state_gives_the_distributions_of_scoring(model):
    fitted, steps = model.fitted, []

    def checked_stepper():
        step = fitted.stepper()

        def checked(contexts, kept):
            rows = step(contexts, kept)
            assert np.abs(rows - fitted.next_probabilities(contexts)).max() < 1e-4
            steps.append(len(contexts))
            rows[:, END] = 0
            rows[0, END] = 1e9 if len(steps) in (3, 20) else 0  # the first line ends early
            return rows

        return checked

    rngs = np.random.default_rng(0).spawn(3)
    lines = Sampling(max_tokens=30).continuations(checked_stepper, [9, 70], rngs, 300)
    assert list(map(len, lines)) == [2, 19, 30]


def test_a_state_can_go_on_in_several_ways(model):
    step, lines = model.fitted.stepper(), [[], []]
    for kept in [0, 1], [1, 0], [1, 1, 0], [2, 0, 0]:
        lines = [[*lines[row], 9 + 20 * place] for place, row in enumerate(kept)]
        contexts = lmlab.Contexts.of(lines)
        found = step(contexts, np.array(kept))
        assert np.abs(found - model.fitted.next_probabilities(contexts)).max() < 1e-5


def test_generation_reads_each_token_a_few_times_at_most(model):
    network = getattr(model.fitted, "predictor", None) or getattr(model.fitted, "_network", None)
    if network is None or "fixed-window" in model.config.labels["model"]:
        pytest.skip("it has no state to keep")
    read, table = [], next(m for m in network.modules() if isinstance(m, torch.nn.Embedding))
    step, ids = model.fitted.stepper(), np.arange(3, 103, dtype=np.int32)
    with table.register_forward_hook(lambda _, inputs, __: read.append(inputs[0].numel())):
        for stop in range(100):
            step(lmlab.Contexts(ids, np.array([0]), np.array([stop])), np.array([0]))
    assert 100 <= sum(read) <= 200


def test_hf_scores_a_document_as_a_plain_sliding_window_does(code, gpt):
    folder, network = gpt
    document = "\n\n".join(CODE[:4])
    ids = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).encode(document).ids
    stream, total, done = torch.tensor([300, *ids, 300]), 0, 0
    for first in range(0, len(ids) + 1, 8):
        stop = min(first + 16, len(ids) + 1)
        with torch.no_grad():
            scores = network(stream[None, first:stop]).logits[0].log_softmax(1)
        total += sum(scores[i - first, stream[i + 1]].item() for i in range(done, stop))
        done = stop
    found = lmlab.fit(code, model=f"hf:path={folder}").score(document)
    assert found == pytest.approx([total], rel=1e-5)


def test_the_words_of_a_document_add_up_and_none_is_likelier_than_certain(code):
    model = lmlab.fit(code, SUBWORDS[0], "ngram:order=3")
    values, _ = model.score_words("class C1:\nif x\n\n    y = 2")
    assert len(values) == 11 and values.max() <= 0
    assert values.sum() == pytest.approx(model.score("class C1:\nif x\n\n    y = 2")[0])


def test_commands_take_documents_as_the_model_was_trained_on_them(code, cli, tmp_path):
    saved, source = tmp_path / "model", tmp_path / "a.py"
    source.write_text(f"{CODE[0]}\n")
    cli(f"fit -t {SUBWORDS[0]} -m ngram:order=6 -c", code, "-o", saved)
    expected = lmlab.load(saved).score([CODE[0], CODE[0] * 2, CODE[1]])
    for path, values in (source, expected[:1]), (f"{code}/valid.jsonl", expected[1:]):
        rows = cli("score", saved, path).stdout.splitlines()[1:]
        assert [float(row.split("\t")[1]) for row in rows] == pytest.approx(values)
    (row,) = lmlab.evaluate(lmlab.load(saved), str(source), "perplexity").rows
    assert row["metrics"]["nll"] == pytest.approx(-expected[0])
    made = cli("generate --temperature 0 --prompt", "class C1:\n    def f(self, x):", saved).stdout
    assert made.startswith("class C1:\n    def f(self, x):\n        if x >")
    assert lmlab.load(saved).generate(prompt="x\n", max_tokens=1)[0].startswith("x\n")
    cli("fit -m bow -c", f"{source}:documents=paragraphs", "-o", saved)
    assert len(cli("embed", saved, source).stdout.splitlines()) == 2


@pytest.mark.parametrize("tokenizer", ["char", "whitespace"])
def test_pairs_score_no_end_of_a_document_after_a_sentence(corpus, tmp_path, tokenizer):
    # `ab` is the commoner, but only `c` ends documents. `a` is just the beginning of a word.
    folder = corpus(train=["x ab\nx ab\nx ab\nx c\n"] * 30, valid=["x c"])
    model = lmlab.fit(f"{folder}:documents=paragraphs", tokenizer, "ngram:order=3")
    (tmp_path / "a.tsv").write_text("good\tbad\nx ab\tx c\nx ab\tx a\n")
    specs = [f"pairs:data={tmp_path / 'a.tsv'}{option}" for option in ("", ":end=true")]
    rows = lmlab.evaluate(model, folder, specs).rows
    without_end, with_end = (row["metrics"]["accuracy"] for row in rows)
    assert without_end == 1 and with_end <= 0.5
    words, _ = model.score_words("x ☃ ab")
    assert model.score_beginnings("x ☃ ab") == pytest.approx([words[:-1].sum()])
