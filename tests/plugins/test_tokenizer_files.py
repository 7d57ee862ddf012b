"""Other libraries' tokenizer files in, and folders for transformers out."""

import base64

import pytest
import sentencepiece
import tiktoken
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import models, normalizers, pre_tokenizers, trainers

import lmlab
from lmlab import END, RESERVED, START, UNKNOWN, InputError, Text
from lmlab.data import read_lines
from lmlab.subwords import patterns

SMALL = "toy:train=300:valid=20"
LINES = [
    "the old dog's cats run, 12345 times",
    "Ünïcode 猫, and <|endoftext|> or </s> as text",
    "two  spaces\n\tand a second line",
    "",
]
PARTS = [
    "the",
    "dog",
    "s",
    "'s",
    "A",
    "é",
    "12",
    ".",
    "猫",
    "▁",
    "\u00a0",
    "\u0301",
    "\x01",
    "<x>",
    "´",
]
words = st.lists(st.sampled_from(PARTS), min_size=1, max_size=3).map("".join)
single_spaced = st.lists(st.lists(words, max_size=5).map(" ".join), max_size=5)


def fit(spec):
    return lmlab.fit_tokenizers(SMALL, spec)[0]


def ids(model, lines):
    return [row.tolist() for row in model.encode(Text.of(lines))]


@pytest.fixture(scope="module")
def toy_lines():
    return [*fit("char").lexicon.as_dict(), "the dog the dog's", *PARTS[:9]] * 2


def _byte_level(pattern):
    split = pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated")
    return pre_tokenizers.Sequence([split, pre_tokenizers.ByteLevel(False, use_regex=False)])


KINDS = {
    "gpt2": (None, pre_tokenizers.ByteLevel(False)),
    "prefixed": (None, pre_tokenizers.ByteLevel(True)),
    "llama3": (None, _byte_level(patterns.GPT4)),
    "qwen": (normalizers.NFC(), _byte_level(patterns.GPT4_SINGLE_DIGITS)),
    "bert": (normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()),
    "xlm": (normalizers.NFKC(), pre_tokenizers.Metaspace()),
    "llama2": (
        normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]),
        None,
    ),
    "mistral": (None, pre_tokenizers.Metaspace(prepend_scheme="first", split=False)),
    "across": (None, pre_tokenizers.Metaspace(split=False)),
}


@pytest.fixture(scope="module", params=KINDS)
def foreign(request, toy_lines, tmp_path_factory):
    """A tokenizer of the library in the manner of a well-known one, and its file."""
    kind, (normalizer, pre_tokenizer) = request.param, KINDS[request.param]
    how = {"vocab_size": 400, "special_tokens": ["<unk>", "</s>"], "show_progress": False}
    peer = tokenizers.Tokenizer(models.BPE(unk_token="<unk>", ignore_merges=kind == "llama3"))
    trainer = trainers.BpeTrainer(**how, initial_alphabet=pre_tokenizers.ByteLevel.alphabet())
    if kind == "bert":
        peer.model, trainer = models.WordPiece(unk_token="<unk>"), trainers.WordPieceTrainer(**how)
    if kind == "xlm":
        peer.model, trainer = models.Unigram(), trainers.UnigramTrainer(**how, unk_token="<unk>")
    peer.pre_tokenizer = (
        pre_tokenizers.Metaspace() if kind in ("llama2", "mistral") else pre_tokenizer
    )
    peer.train_from_iterator(toy_lines, trainer)
    peer.normalizer, peer.pre_tokenizer, peer.encode_special_tokens = (
        normalizer,
        pre_tokenizer,
        True,
    )
    if kind in ("qwen", "llama2"):
        peer.add_tokens([tokenizers.AddedToken("<x>", normalized=False)])
    peer.save(str(path := tmp_path_factory.mktemp(kind) / "tokenizer.json"))
    return (
        peer,
        path,
        {cut: fit(f"pretrained:path={path}:cut={cut}") for cut in ("none", "longest", "fewest")},
    )


@settings(max_examples=25)
@given(lines=single_spaced)
def test_encoding_each_word_once_gives_the_librarys_ids(foreign, lines):
    peer, _, fitted = foreign
    for text in lines, [*lines, *LINES[2:]]:
        theirs = [fitted["none"].tokenizer.ids[e.ids].tolist() for e in peer.encode_batch(text)]
        assert ids(fitted["none"], text) == theirs


@settings(max_examples=10)
@given(lines=single_spaced)
def test_other_cuts_keep_the_text_and_the_fewest_is_fewest(foreign, lines):
    text = Text.of([*lines, "thedog dogthe the dogs"])
    tokens = {cut: model.encode(text) for cut, model in foreign[2].items()}
    for cut, model in foreign[2].items():
        assert model.decode(tokens[cut]) == model.decode(tokens["none"])
        assert (tokens["fewest"].lengths <= tokens[cut].lengths).all()
        starts, stops = model.tokenizer.spans(text, tokens[cut]).T
        assert (starts <= stops).all() and (
            stops <= text.lines.lengths.repeat(tokens[cut].lengths)
        ).all()


def test_the_cuts_of_a_pretrained_vocabulary_differ(tmp_path):
    names = ["<unk>", "▁", "a", "b", "c", "d", "▁a", "▁ab", "bcd"]
    scores = [(name, -1 if len(name) == 1 else -9) for name in names]
    peer = tokenizers.Tokenizer(models.Unigram(scores, 0))
    peer.pre_tokenizer = pre_tokenizers.Metaspace()
    peer.save(str(tmp_path / "tokenizer.json"))
    for cut, expected in ("none", " |a|b|c|d|x"), ("longest", " ab|c|d|x"), ("fewest", " a|bcd|x"):
        assert fit(f"pretrained:path={tmp_path}:cut={cut}").tokenize("abcdx") == [
            expected.split("|")
        ]
    with pytest.raises(InputError, match="lists no merges"):
        fit(f"pretrained:path={tmp_path}:cut=merges")


def real_lines(data):
    paths = [data / "news" / f"{name}.txt.gz" for name in ("eng", "jpn", "ell")]
    return [line for path in paths for line in list(read_lines(path))[:300]] + LINES


def equals_sentencepiece(path, lines):
    peer, model = sentencepiece.SentencePieceProcessor(str(path)), fit(f"pretrained:path={path}")
    assert ids(model, lines) == [[index or UNKNOWN for index in row] for row in peer.encode(lines)]
    return model


@pytest.mark.parametrize("name", ["test_model.model", "test_ja_model.model"])
def test_published_sentencepiece_models(data, name):
    equals_sentencepiece(data / "tokenizer_files" / name, real_lines(data))


@pytest.mark.parametrize("fallback", [False, True])
def test_a_sentencepiece_model_is_saved_with_its_model(toy_lines, tmp_path, fallback):
    how = {"vocab_size": 60 + 256 * fallback, "byte_fallback": fallback, "minloglevel": 2}
    train = sentencepiece.SentencePieceTrainer.train
    train(sentence_iterator=iter(toy_lines), model_prefix=tmp_path / "sp", model_type="bpe", **how)
    equals_sentencepiece(tmp_path / "sp.model", LINES)
    lmlab.fit(SMALL, f"pretrained:path={tmp_path / 'sp.model'}", "ngram:order=2").save(
        tmp_path / "m"
    )
    (tmp_path / "sp.model").unlink()
    model = lmlab.load(tmp_path / "m")
    assert model.decode(model.encode(LINES[:2])) == LINES[:2]
    text = model.clean("① dog")
    assert model.tokenizer.spans(text, model.encode(text))[-1, 1] == len("① dog".encode())


def equals_tiktoken(path, option, pattern, lines):
    rows = map(str.split, read_lines(path))
    ranks = {base64.b64decode(piece): int(rank) for piece, rank in rows}
    peer = tiktoken.Encoding("test", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    theirs = [[index + RESERVED for index in peer.encode(line)] for line in lines]
    assert ids(fit(f"pretrained:path={path}:{option}"), lines) == theirs


def test_gpt2s_tiktoken_file(data):
    equals_tiktoken(
        data / "tokenizer_files/gpt2.tiktoken", "split=gpt2", patterns.GPT2, real_lines(data)
    )


@pytest.mark.parametrize(
    ("option", "pattern"), [("split=gpt4", patterns.GPT4), (r"pattern=\s|\S+", r"\s|\S+")]
)
def test_a_tiktoken_file_with_a_piece_that_no_merge_makes(tmp_path, option, pattern):
    pieces = [*list(fit("bpe:vocab_size=400").vocabulary.pieces)[RESERVED:], b"second", b" second"]
    lines = [f"{base64.b64encode(piece).decode()} {rank}\r\n" for rank, piece in enumerate(pieces)]
    (tmp_path / "tokenizer.model").write_text("".join(lines), newline="")
    equals_tiktoken(tmp_path / "tokenizer.model", option, pattern, LINES)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.tiktoken", "YQ== 0\n", "", "give split="),
        ("a.tiktoken", "YQ== 0\n", ":split=spaces", "no piece for the byte 0x00"),
        ("a.tiktoken", "YQ== 0\nthe 1 2\n", ":split=gpt2", "line 2"),
        ("a.tiktoken", "YQ== 0\nYg== 0\n", ":split=gpt2", "repeated"),
        ("a.model", "YQ== 0\n", "", "not a SentencePiece model"),
        ("a.model", "", "", "not a SentencePiece model"),
        ("a.json", "{}", ":digits=1", "only a .tiktoken file"),
    ],
)
def test_bad_files_are_refused(tmp_path, name, content, options, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        fit(f"pretrained:path={tmp_path / name}{options}")


@pytest.mark.parametrize("spec", ["whitespace", "picky-bpe:vocab_size=330"])
def test_a_saved_tokenizer_is_used_again_and_outlives_its_folder(cli, tmp_path, spec):
    cli(f"fit -c {SMALL} -t {spec} --no-model -o", tmp_path / "first")
    cli(f"fit -c toy:train=50 -t pretrained:path={tmp_path / 'first'} -o", tmp_path / "second")
    assert "has no line scores" in cli("score", tmp_path / "first", input="a\n", code=1).stderr
    (tmp_path / "first" / "model.json").unlink()
    assert ids(lmlab.load(tmp_path / "second"), LINES) == ids(fit(spec), LINES)


def equals_auto_tokenizer(model, folder, lines):
    transformers = pytest.importorskip("transformers")
    transformers.GPT2Config().save_pretrained(folder)
    model.export("transformers", folder)
    peer = transformers.AutoTokenizer.from_pretrained(folder)
    assert (folder / "config.json").exists()
    assert (peer.bos_token_id, peer.eos_token_id) == (START, END)
    assert peer(lines).input_ids == ids(model, lines)
    padded = peer(lines, padding=True, return_tensors="np")
    assert ((padded.input_ids != peer.pad_token_id) == padded.attention_mask).all()
    assert len(peer) - len(model.vocabulary) == (peer.unk_token_id == UNKNOWN)
    return peer


@pytest.mark.parametrize(
    "spec",
    [
        *("byte", "char", "whitespace", "bpe", "bpe:alphabet=char", "bpe:cut=fewest"),
        *("superbpe:vocab_size=400", "unigram:split=spaces", "wordpiece:split=gpt4:digits=3"),
    ],
)
def test_auto_tokenizer_gives_lmlabs_ids(tmp_path, spec):
    model = fit(spec)
    peer = equals_auto_tokenizer(model, tmp_path, [*LINES, "<｜end｜>. <s> as text"])
    if not peer.unk_token:
        assert peer.batch_decode(peer(LINES).input_ids) == LINES
    marked = type(peer).from_pretrained(tmp_path, add_bos_token=True, add_eos_token=True)
    assert marked("the dog").input_ids == [START, *ids(model, ["the dog"])[0], END]


def test_a_pretrained_tokenizer_is_exported_with_lmlabs_ids(foreign, tmp_path):
    equals_auto_tokenizer(foreign[2]["none"], tmp_path, [*LINES, "a <x> b <unk>"])


@pytest.mark.parametrize("spec", ["picky-bpe", "bpe:alphabet=char:cut=longest"])
def test_what_the_format_cannot_express_is_refused(cli, tmp_path, spec):
    cli(f"fit -c {SMALL} -t {spec} --no-model -o", tmp_path / "model")
    refusal = cli("export --to transformers -o", tmp_path / "out", tmp_path / "model", code=1)
    assert "tokenizer.json can" in refusal.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_an_export_replaces_neither_a_model_nor_its_own_input(tmp_path):
    fit("bpe").export("transformers", tmp_path / "out")
    fit("bpe").save(tmp_path / "model")
    again = fit(f"pretrained:path={tmp_path / 'out'}")
    assert ids(again, LINES) == ids(fit("bpe"), LINES)
    for name, message in ("out", "an input"), ("model", "a model folder"), ("a/b", "no folder"):
        with pytest.raises(InputError, match=message):
            again.export("transformers", tmp_path / name)
