"""BPE's trainers against each other, and each variant against its plain definition."""

import json
from collections import Counter

import numpy as np
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import lmlab
import plain_bpe as plain
from lmlab import RESERVED, Context, Strings, Text
from lmlab.subwords import BYTES, Splitter, patterns
from lmlab_plugins.tokenizers.bpe import Bpe
from lmlab_plugins.tokenizers.parity_bpe import ParityBpe
from lmlab_plugins.tokenizers.picky_bpe import PickyBpe
from lmlab_plugins.tokenizers.superbpe.model import SuperBpe

sizes = st.integers(262, 340)
splits = st.sampled_from(["words", "gpt2", "gpt4", "spaces"])


def fit(tokenizer, lines, labels=None):
    return tokenizer.fit(Text.of(lines, labels and Strings.of(labels)), Context(threads=1))


@given(lines=plain.lines, size=sizes, split=splits | st.just("none"))
def test_both_trainers_give_the_merges_that_the_library_learns_from_lines(lines, size, split):
    options = {"vocab_size": size, "split": split}
    fitted = fit(Bpe(**options), lines)
    peer = tokenizers.Tokenizer.from_str(
        json.dumps({**fitted.definition, "model": {"type": "BPE", "vocab": {}, "merges": []}})
    )
    alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
    how = {"vocab_size": size - RESERVED, "initial_alphabet": alphabet, "show_progress": False}
    peer.train_from_iterator(lines, tokenizers.trainers.BpeTrainer(**how))
    assert fitted.definition["model"]["merges"] == json.loads(peer.to_str())["model"]["merges"]
    for same in Bpe(**options, trainer="lmlab"), PickyBpe(**options, threshold=1):
        assert fit(same, lines).as_definition() == fitted.definition
        assert plain.cut(fit(same, lines), lines) == plain.cut(fitted, lines)


@given(lines=plain.lines, size=sizes)
def test_both_trainers_agree_on_characters(lines, size):
    ours, theirs = (
        fit(Bpe(vocab_size=size, alphabet="char", trainer=trainer), lines)
        for trainer in ("lmlab", "tokenizers")
    )
    assert ours.definition == theirs.definition
    assert plain.cut(ours, [*lines, "aç猫"]) == plain.cut(theirs, [*lines, "aç猫"])


def test_text_that_looks_like_a_fallback_byte_stays_text():
    fitted = fit(Bpe(alphabet="char", split="none"), ["<0x80>", "a<0x80>b", "c<0x80>"] * 5)
    assert b"".join(plain.cut(fitted, ["é<0x80>"])) == " é<0x80>".encode()


@pytest.mark.parametrize("name", ["turkish", "chinese"])
def test_both_trainers_agree_on_real_text(data, name):
    specs = ["bpe", "bpe:trainer=lmlab", "picky-bpe:threshold=1"]
    theirs, *ours = lmlab.fit_tokenizers(data / name, specs)
    assert [model.tokenizer.definition for model in ours] == [theirs.tokenizer.definition] * 2


@given(lines=plain.lines, size=sizes, split=splits, transition=st.sampled_from([0, 0.9, 0.95]))
def test_superbpe_goes_on_across_spaces_but_not_beside_digits(lines, size, split, transition):
    tokenizer = SuperBpe(vocab_size=size, transition=transition, split=split)
    within = tokenizer.splitter()
    _, pieces = plain.learn(plain.rows_of(within, lines), round(transition * size))
    fitted, runs = fit(tokenizer, lines), []
    for line in lines:
        last = b"1"
        for row in plain.rows_of(within, [line]):
            text = b"".join(row)
            if text[:1] != b" " or text[1:2] in (b"", b"1") or last.endswith((b"1", b" ")):
                runs.append([])
            runs[-1] += row
            last = text
    for pair in fitted.listed_merges()[: len(pieces) - 256]:
        runs = plain.merged(runs, pair)

    def of_four_words(rows):
        return {p: n for p, n in plain.pair_counts(rows).items() if len(b"".join(p).split()) <= 4}

    runs, pieces = plain.learn(runs, size, pieces, of_four_words)
    assert plain.pieces_of(fitted) == pieces
    assert plain.cut(fitted, lines) == plain.flat(runs)
    assert plain.rows_of(Splitter((patterns.across_spaces(within.patterns[0]),)), lines) == [
        [bytes([byte]) for byte in b"".join(run)] for run in runs
    ]


@settings(max_examples=150)
@given(
    lines=plain.lines, unseen=plain.lines, size=sizes, threshold=st.sampled_from([0.3, 0.5, 0.9])
)
def test_picky_bpe_removes_the_tokens_that_a_merge_uses_up(lines, unseen, size, threshold):
    tokenizer = PickyBpe(vocab_size=size, threshold=threshold)
    rows, others = (plain.rows_of(tokenizer.splitter(), text) for text in (lines, unseen))
    pieces, removed, parts = list(BYTES.pieces), set(), {}

    def present(piece):
        return [p for part in parts[piece] for p in present(part)] if piece in removed else [piece]

    while len(pieces) - len(removed) + RESERVED < size and (counts := plain.pair_counts(rows)):
        pair, before = plain.best(counts, pieces), Counter(plain.flat(rows))
        rows, others, made = plain.merged(rows, pair), plain.merged(others, pair), b"".join(pair)
        pieces += [] if made in pieces else [made]
        parts[made], after = pair, Counter(plain.flat(rows))
        removed -= {made}
        removed |= {p for p in pair if len(p) > 1 and before[p] - after[p] > threshold * before[p]}
        rows, others = ([plain.flat(map(present, row)) for row in some] for some in (rows, others))
    fitted = fit(tokenizer, lines)
    assert plain.pieces_of(fitted) == [piece for piece in pieces if piece not in removed]
    assert plain.cut(fitted, lines + unseen) == plain.flat(rows + others)


@given(texts=st.lists(plain.lines, min_size=2, max_size=4), size=sizes)
def test_parity_bpe_merges_the_best_pair_of_the_costliest_language(texts, size):
    tokenizer = ParityBpe(vocab_size=size)
    rows, pieces = [plain.rows_of(tokenizer.splitter(), text) for text in texts], list(BYTES.pieces)
    waiting = list(range(len(texts)))
    while waiting and len(pieces) + RESERVED < size:
        worst = max(waiting, key=lambda i: len(plain.flat(rows[i])) / len(texts[i]))
        if max((counts := plain.pair_counts(rows[worst])).values(), default=0) < 2:
            waiting.remove(worst)
            continue
        pair = plain.best(counts, pieces)
        rows = [plain.merged(language, pair) for language in rows]
        pieces.append(b"".join(pair))
    labels = [f"language {i}" for i, text in enumerate(texts) for _ in text]
    fitted = fit(tokenizer, plain.flat(texts), labels)
    assert plain.pieces_of(fitted) == plain.learn(plain.flat(rows), size, pieces)[1]


def test_parity_bpe_learns_nothing_from_held_out_lines_of_its_parallel_text(corpus, tmp_path):
    (folder := tmp_path / "parallel").mkdir()
    (folder / "one.txt").write_text("Aa aa\nAa bb\nzz zz zz zz\n")
    (folder / "two.txt").write_text("Cc cc\nCc dd\nyy yy yy yy\n")
    spec = f"parity-bpe:parallel={folder}"
    cut_from_it = corpus(train=["Aa aa", "Aa bb", "Cc cc", "Cc dd"])
    (model,) = lmlab.fit_tokenizers(f"{cut_from_it}:lowercase=true", spec)
    assert model.tokenize("aa cc zz") == [[" aa", " cc", " ", "z", "z"]]
    (model,) = lmlab.fit_tokenizers(corpus(train=["other text"]), spec)
    assert model.tokenize("zz yy other") == [[" zz", " yy", " other"]]


def test_parity_bpe_measures_parts_on_the_parallel_text(tmp_path):
    (tmp_path / "long.txt").write_text("aa aa aa aa aa\n")
    (tmp_path / "short.txt").write_text("bb\n")
    tokenizer, lines = ParityBpe(vocab_size=260, parallel=tmp_path), ["ac ac", "bb bb bb bb"]
    assert plain.pieces_of(fit(tokenizer, lines, ["long", "short"]))[-1] == b"ac"
    with pytest.raises(lmlab.InputError, match="no file for the part 'shrot'"):
        fit(tokenizer, lines, ["long", "shrot"])
    with pytest.raises(lmlab.InputError, match="parallel=DIR"):
        fit(ParityBpe(), lines)


@pytest.mark.parametrize("name", ["bpe", "superbpe:transition=0.7", "picky-bpe", "unigram"])
def test_no_cut_gives_fewer_tokens_than_the_fewest(corpus, name):
    specs = [f"{name}:vocab_size=420{cut}" for cut in (":cut=fewest", ":cut=longest", "")]
    rng = np.random.default_rng(0)
    lines = [
        " ".join(map("".join, rng.choice(["a", "bc", "dab", "cc", "e"], (4, 5))))
        for _ in range(300)
    ]
    models = lmlab.fit_tokenizers(corpus(train=lines), specs)
    fewest, *others = (model.encode(lines).lengths for model in models)
    assert all((fewest <= other).all() for other in others)
    assert any((fewest < other).any() for other in others)
