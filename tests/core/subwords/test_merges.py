"""The merge loop and the ways to cut, against their plain definitions."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lmlab
import plain_bpe as plain
from lmlab import Context, Strings, Text, Tokens
from lmlab.subwords import BYTES, Matcher, MergeLoop, Merges, MergeTokenizer, PieceTokenizer


class Likelihood(MergeTokenizer):
    def score(self, pairs):
        return pairs.together / (pairs.left * pairs.right) - pairs.right_length


def likelihood(rows):
    uses = Counter(plain.flat(rows))
    return {
        (a, b): n / (uses[a] * uses[b]) - len(b) for (a, b), n in plain.pair_counts(rows).items()
    }


@pytest.mark.parametrize(
    ("cls", "score"), [(MergeTokenizer, plain.pair_counts), (Likelihood, likelihood)]
)
@given(lines=plain.lines, size=st.integers(259, 330))
def test_the_pair_with_the_highest_score_is_merged(cls, score, lines, size):
    tokenizer = cls(vocab_size=size)
    rows, pieces = plain.learn(plain.rows_of(tokenizer.splitter(), lines), size, score=score)
    fitted = tokenizer.fit(Text.of(lines), Context())
    assert plain.pieces_of(fitted) == pieces
    assert plain.cut(fitted, lines) == plain.flat(rows)


def test_a_score_that_is_the_count_gives_bpe_while_the_tables_grow():
    class Count(MergeTokenizer):
        def score(self, pairs):
            return 2 * pairs.together

    rng = np.random.default_rng(0)
    text = Text.of("".join(map(chr, rng.integers(0x4E00, 0x5200, 20))) for _ in range(8000))
    found = [
        cls(vocab_size=2500).fit(text, Context()).definition for cls in (Count, MergeTokenizer)
    ]
    assert found[0] == found[1]


def test_a_split_undoes_a_merge():
    rows = Tokens.of([[3, 3, 3, 4], [], [3, 3], [4]])
    loop = MergeLoop(rows, np.array([2, 1, 5, 1]))
    assert (loop.pop(), loop.tokens) == ((3, 3, 9), 19)
    assert (loop.merge(3, 3, 900), loop.count(900), loop.count(3), loop.tokens) == (7, 7, 2, 12)
    assert [row.tolist() for row in loop.rows()] == [[900, 3, 4], [], [900], [4]]
    assert (loop.split(3, 3, 900), loop.pop(), loop.tokens) == (7, (3, 3, 9), 19)
    assert loop.rows().ids.tolist() == rows.ids.tolist()
    with pytest.raises(ValueError, match="symbols"):
        loop.merge(3, -1, 5)


@given(
    pieces=st.lists(st.text("abc", min_size=1, max_size=4), min_size=1, max_size=12, unique=True),
    data=st.data(),
)
def test_the_cuts_by_pieces_are_the_best_of_all_cuts(pieces, data):
    @cache
    def cuts(text):
        starts = [i for i, piece in enumerate(pieces) if text.startswith(piece)]
        return (
            [[i, *rest] for i in starts for rest in cuts(text[len(pieces[i]) :])] if text else [[]]
        )

    text = "".join(data.draw(st.lists(st.sampled_from(pieces), max_size=4)))
    matcher, strings = Matcher(Strings.of(pieces)), Strings.of([text, ""])
    scores = -np.random.default_rng(0).random(len(pieces))
    longest = max(cuts(text), key=lambda cut: [len(pieces[i]) for i in cut])
    assert matcher.longest(strings).ids.tolist() == longest
    assert (fewest := matcher.fewest(strings).ids.tolist()) in cuts(text)
    assert len(fewest) == min(map(len, cuts(text)))
    assert (likeliest := matcher.likeliest(strings, scores).ids.tolist()) in cuts(text)
    assert scores[likeliest].sum() == pytest.approx(max(scores[cut].sum() for cut in cuts(text)))


def test_dropout_offers_a_skipped_merge_again_after_another_one():
    merges, rate = Merges(np.array([[3, 4, 7], [5, 6, 8]])), 0.4
    cuts = merges.apply(Tokens.of([[3, 4, 5, 6]] * 20_000), rate, np.random.default_rng(0))
    found, kept = Counter(tuple(cut.tolist()) for cut in cuts), 1 - rate
    expected = {
        (3, 4, 5, 6): rate * rate,
        (7, 5, 6): kept * rate,
        (3, 4, 8): rate * kept * rate,
        (7, 8): kept * kept + rate * kept * kept,
    }
    assert {cut: n / 20_000 for cut, n in found.items()} == pytest.approx(expected, abs=0.01)


def test_a_plugins_list_gets_an_exact_size_and_all_bytes():
    class Listed(PieceTokenizer):
        def pieces(self, pre_tokens, context):
            return [b" ab", b"a", b" ab", b"bc", b"dropped"]

    class Scored(PieceTokenizer):
        def pieces(self, pre_tokens, context):
            return {b" ab": -3.0, b" a": -1.0, b"bc": -1.0}

    class Merged(MergeTokenizer):
        def merges(self, pre_tokens, context):
            return [(b"b", b"c"), (b"a", b"bc"), (b" ", b"abc")]

    for cls, size, expected in (Listed, 2, " ab|c"), (Scored, 3, " a|bc"), (Merged, 2, " |abc"):
        fitted = cls(vocab_size=BYTES.size + size).fit(Text.of(["x"]), Context())
        assert len(fitted.vocabulary) == BYTES.size + size
        assert plain.cut(fitted, ["abcé"])[:2] == expected.encode().split(b"|")
        assert plain.cut(fitted, ["é"]) == [b" ", b"\xc3", b"\xa9"]


def test_a_plugins_mistakes_are_named():
    class Early(MergeTokenizer):
        def merges(self, pre_tokens, context):
            return [(b"a", b"bc")]

    class Undefined(MergeTokenizer):
        def score(self, pairs):
            return pairs.together * np.nan

    for cls, message in (Early, "before its parts"), (Undefined, "no NaN"):
        with pytest.raises(lmlab.LmlabError, match=message):
            cls().fit(Text.of(["abc"]), Context())
