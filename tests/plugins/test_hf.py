"""`hf` on tiny random networks of several architectures."""

import json
import logging

import numpy as np
import pytest
import tokenizers
import torch

import lmlab
from lmlab import InputError

transformers = pytest.importorskip("transformers")
hf_network = pytest.importorskip("lmlab_plugins.language_models.hf_network")

SMALL = "toy:train=200:valid=20"
NAMES = ["a", "b", "c", "▁", "<s>", "</s>", "<|stop|>"]
START, END, STOP = 4, 5, 6
LINE = "abc cab ba"
MARKS = {"bos_token_id": START, "eos_token_id": END}
BERT = {
    "vocab_size": len(NAMES),
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "max_position_embeddings": 16,
}


@pytest.fixture
def save(tmp_path):
    def save(network, special=NAMES[4:], **settings):
        vocab = {name: index for index, name in enumerate(NAMES[:4] + list(special))}
        peer = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, []))
        peer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
        peer.add_special_tokens(list(special))
        peer.save(str(tmp_path / "tokenizer.json"))
        if settings:
            (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
        network.eval().save_pretrained(tmp_path)
        return f"hf:path={tmp_path}"

    transformers.set_seed(0)
    return save


def llama(**marks):
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(**BERT, **marks))


def direct(network, start, end):
    ids = torch.tensor([start, *(NAMES.index(c) for c in f" {LINE}".replace(" ", "▁")), end])
    with torch.no_grad():
        scores = network(input_ids=ids[None, :-1], use_cache=False).logits[0].log_softmax(1)
    return pytest.approx(scores[range(len(scores)), ids[1:]].sum().item(), abs=1e-5)


@pytest.mark.parametrize(
    ("config", "settings", "options", "expected"),
    [
        ((1, 2), {}, "", (START, END)),
        ((50256, 50256), {}, "", (START, END)),
        ((None, None), {}, "", (START, END)),
        ((1, 2), {"bos_token": "</s>", "eos_token": {"content": "<|stop|>"}}, "", (END, STOP)),
        ((END, STOP), {"bos_token": "<s>", "eos_token": "</s>"}, "", (START, END)),
        ((START, [END, STOP]), {"eos_token": "<|stop|>"}, "", (START, END)),
        ((None, STOP), {}, "", (STOP, STOP)),
        ((START, END), {}, ":end=<|stop|>", (START, STOP)),
    ],
)
def test_the_start_and_end_are_the_tokenizers(save, tmp_path, config, settings, options, expected):
    network = llama(bos_token_id=config[0], eos_token_id=config[1])
    lmlab.fit(SMALL, model=save(network, **settings) + options).save(tmp_path / "saved")
    assert lmlab.load(tmp_path / "saved").score(LINE)[0] == direct(network, *expected)


def test_a_tokenizer_with_no_end_token_needs_one_named(save):
    spec = save(llama(), special=[])
    with pytest.raises(InputError, match="name one with end="):
        lmlab.fit(SMALL, model=spec)
    model = lmlab.fit(SMALL, model=f"{spec}:end=c")
    assert model.fitted.next_probabilities(model.encode("ab").contexts()).sum(1) == pytest.approx(1)


def gemma3():
    text = BERT | MARKS | {"num_key_value_heads": 1, "head_dim": 4}
    vision = {key: BERT[key] for key in list(BERT)[1:5]} | {"image_size": 4, "patch_size": 2}
    config = transformers.Gemma3Config(
        text_config=text, vision_config=vision, mm_tokens_per_image=4
    )
    return transformers.Gemma3ForConditionalGeneration(config)


def mpt():
    sizes = {"d_model": 8, "n_heads": 2, "n_layers": 1, "max_seq_len": 16, "vocab_size": len(NAMES)}
    return transformers.MptForCausalLM(transformers.MptConfig(**sizes, **MARKS))


def roberta(is_decoder=True):
    sizes = BERT | MARKS | {"max_position_embeddings": 23, "pad_token_id": STOP}
    return transformers.RobertaForCausalLM(
        transformers.RobertaConfig(**sizes, is_decoder=is_decoder)
    )


def mixtral():
    config = transformers.MixtralConfig(**BERT, **MARKS, num_key_value_heads=1)
    return transformers.MixtralForCausalLM(config)


@pytest.mark.parametrize("make", [gemma3, mpt, roberta, mixtral])
def test_other_architectures(save, make):
    network = make()
    model = lmlab.fit(SMALL, model=save(network))
    assert model.fitted.summary()["context_tokens"] == 16
    assert model.score([LINE, LINE * 5])[0] == direct(network, START, END)
    step, contexts = model.fitted.stepper(), model.encode(LINE * 2).contexts()
    stepped = [step(contexts.select([at]), np.array([0]))[0] for at in range(len(contexts))]
    assert np.array(stepped) == pytest.approx(model.fitted.next_probabilities(contexts), abs=1e-6)


def t5():
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    return transformers.T5ForConditionalGeneration(transformers.T5Config(**sizes, vocab_size=7))


def bart():
    sizes = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "vocab_size": 7}
    return transformers.BartForConditionalGeneration(transformers.BartConfig(**sizes))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: roberta(is_decoder=False), "its predictions depend on later tokens"),
        (t5, "t5 is an encoder-decoder"),
        (bart, "bart is an encoder-decoder"),
        (lambda: llama(**MARKS).model, "its weights lack lm_head.weight"),
    ],
)
def test_what_is_not_causal_is_refused_before_any_training(save, cli, workspace, make, cause):
    (line,) = cli("run -m ngram -m", save(make()), code=2).stderr.splitlines()
    assert line.endswith(f"is not a causal language model: {cause}")
    assert not [p for p in workspace.rglob("*.npy") if p.relative_to(workspace).parts[1] != "text"]


def test_the_hosts_logging_settings_are_kept(save, caplog):
    spec = save(llama(**MARKS))
    with caplog.at_level(logging.INFO, "transformers"):
        lmlab.fit(SMALL, model=spec).score(LINE)
        assert transformers.logging.get_verbosity() == logging.INFO
    assert transformers.logging.is_progress_bar_enabled()


def test_the_device_is_never_asked_for_float64(save, monkeypatch):
    class OnDevice(torch.Tensor):
        def cpu(self):
            return self.as_subclass(torch.Tensor)

        def double(self):
            raise TypeError("this device has no float64")

    model = lmlab.fit(SMALL, model=save(llama(**MARKS)))
    logits = hf_network.logits
    monkeypatch.setattr(hf_network, "logits", lambda *args: logits(*args).as_subclass(OnDevice))
    assert model.fitted.next_probabilities(model.encode(LINE).contexts()).sum(1) == pytest.approx(1)


def test_given_directly_it_scores_as_when_fitted_and_copies_nothing(save, cli, workspace):
    spec = save(llama(**MARKS))
    direct = lmlab.load(spec)
    rows = cli("score --unit word", spec, input=LINE).stdout.splitlines()[1:]
    assert not workspace.exists()
    expected = lmlab.fit(SMALL, model=spec).score_words(LINE)[0]
    assert [float(row.split("\t")[1]) for row in rows] == pytest.approx(expected, abs=1e-5)
    assert direct.ends_documents and direct.find_mismatch(direct.clean([LINE] * 50)) is None


def test_a_stored_run_loads_no_network(save, monkeypatch):
    spec = save(llama(**MARKS))
    (first,) = lmlab.run(SMALL, models=spec, evaluators="perplexity").rows
    for function in "load", "read_config":
        monkeypatch.delattr(hf_network, function)
    (again,) = lmlab.run(SMALL, models=spec, evaluators="perplexity").rows
    assert again["provenance"]["cached"] and again["metrics"] == first["metrics"]
