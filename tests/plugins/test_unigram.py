"""Unigram's kernels against plain sums over all cuts, and its pieces against SentencePiece's."""

import io
import math
from collections import Counter

import numpy as np
import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st

import lmlab
import plain_bpe as plain
from lmlab import Context, Lexicon, Strings, Text
from lmlab.data import read_lines
from lmlab_plugins.tokenizers.unigram.lattice import Lattice
from lmlab_plugins.tokenizers.unigram.model import Unigram
from lmlab_plugins.tokenizers.unigram.seeds import Seeds

counted = st.dictionaries(plain.words, st.integers(1, 3), min_size=1, max_size=8)


def seeds_of(words, longest):
    return Seeds(Lexicon(Strings.of(words), np.array(list(words.values()))), longest, 1000)


def cuts(text, pieces):
    starts = [piece for piece in pieces if text.startswith(piece)]
    return [[p, *rest] for p in starts for rest in cuts(text[len(p) :], pieces)] if text else [[]]


@given(words=counted, longest=st.integers(1, 5))
def test_the_seeds_are_the_characters_and_the_maximal_repeats(words, longest):
    counts = Counter()
    for word, count in words.items():
        for start in range(len(word)):
            for stop in range(start + 1, len(word) + 1):
                counts[word[start:stop]] += count
    expected = {
        text: count
        for text, count in counts.items()
        if len(text) == 1 or (count > 1 and len(text) <= longest)
        if len(text) in (1, longest)
        or all(count not in (counts[text + c], counts[c + text]) for c in "".join(words))
    }
    seeds = seeds_of(words, longest)
    assert dict(zip(seeds.texts.texts(), seeds.counts, strict=True)) == expected


@given(words=counted)
def test_expected_counts_and_second_best_cuts_before_and_after_pruning(words):
    seeds, rng = seeds_of(words, 4), np.random.default_rng(0)
    lattice, pieces = Lattice(seeds), seeds.texts.texts()
    for _ in range(2):
        p, expected = dict(zip(pieces, rng.random(len(pieces)), strict=True)), Counter()
        for word, count in words.items():
            found = [(cut, math.prod(map(p.get, cut))) for cut in cuts(word, pieces)]
            for cut, chance in found:
                for piece in cut:
                    expected[piece] += count * chance / sum(c for _, c in found)
        values = np.array(list(p.values()))
        assert lattice.expected_counts(values) == pytest.approx([expected[x] for x in pieces])
        others = [[math.prod(map(p.get, c)) for c in cuts(x, pieces) if c != [x]] for x in pieces]
        second = np.exp(lattice.best_without_itself(np.log(values)))
        assert second == pytest.approx([max(chances, default=0) for chances in others])
        kept = (rng.random(len(pieces)) < 0.5) | (np.arange(len(pieces)) < seeds.characters)
        lattice.keep(kept)
        pieces = [piece for piece, keep in zip(pieces, kept, strict=True) if keep]


def test_a_very_long_pre_token_does_not_underflow():
    text = "".join(map(chr, np.random.default_rng(0).integers(0x4E00, 0x4E20, 5000)))
    seeds = seeds_of({text: 2}, 3)
    counts = Lattice(seeds).expected_counts(np.full(len(seeds.lengths), 1e-9))
    assert counts @ seeds.lengths == pytest.approx(2 * len(text))


@pytest.mark.parametrize("letters", ["abcdefghij", "कखगघचछजझटठ"])
def test_max_length_counts_characters(letters):
    fitted = Unigram(max_length=5).fit(Text.of([letters] * 9), Context())
    assert max(len(piece.decode(errors="ignore")) for piece in plain.pieces_of(fitted)) == 5


@pytest.mark.parametrize("language", ["ell", "hin", "tam"])
def test_held_out_text_needs_no_more_tokens_than_under_sentencepiece(data, corpus, language):
    lines = list(read_lines(data / "news" / f"{language}.txt.gz"))
    (model,) = lmlab.fit_tokenizers(
        corpus(train=lines[:1700]), "unigram:vocab_size=2000:split=spaces"
    )
    file, train, held_out = io.BytesIO(), model.clean(lines[:1700]), model.clean(lines[1700:])
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(train),
        model_writer=file,
        vocab_size=2000,
        byte_fallback=True,
        normalization_rule_name="identity",
        split_by_unicode_script=False,
        split_by_number=False,
        minloglevel=2,
    )
    peer = sentencepiece.SentencePieceProcessor(model_proto=file.getvalue())
    assert len(model.vocabulary) == 2000
    assert len(model.encode(held_out).ids) <= 1.01 * sum(map(len, peer.encode(list(held_out))))
