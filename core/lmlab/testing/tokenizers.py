"""What a tokenizer promises."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lmlab.components.component import methods
from lmlab.components.tokenizer import FittedTokenizer, checked
from lmlab.data.text import Text
from lmlab.data.tokens import RESERVED, UNKNOWN, Tokens
from lmlab.data.vocabulary import Vocabulary
from lmlab.testing.promise import Inapplicable, given, promise, require, require_same, shown
from lmlab.testing.subject import MARKS, UNICODE, UNSEEN, Subject
from lmlab.trained.model import TrainedModel


def observe(subject: Subject, trained: TrainedModel) -> Iterator[tuple[str, Any]]:
    yield "the vocabulary", trained.vocabulary.names()
    for line in subject.lines:
        yield f"the ids of {shown(line)}", trained.tokenizer.encode(Text.of([line])).ids


def _encode(subject: Subject, *lines: str) -> Tokens:
    return subject.trained.tokenizer.encode(Text.of(lines))


def _require_round_trip(subject: Subject, line: str, tokens: Tokens) -> None:
    decoded = subject.trained.decode(tokens)
    require(decoded == [line], f"it decodes as {shown(' / '.join(decoded))}")


@promise("return a FittedTokenizer whose vocabulary comes from Vocabulary.of(pieces)", True)
def fits(subject: Subject) -> None:
    """fit gives a FittedTokenizer with a Vocabulary."""
    with given("fitting on the sample text"):
        fitted = subject.trained.tokenizer
        require(isinstance(fitted, FittedTokenizer), f"fit returned {type(fitted).__name__}")
        require(isinstance(getattr(fitted, "vocabulary", 0), Vocabulary), "it has no Vocabulary")


@promise("cut lines into pieces and let vocabulary.encode(pieces, offsets) number them", True)
def ids_in_range(subject: Subject) -> None:
    """Each line gives one line of ids in the vocabulary, and the text of each unknown token."""
    for line in subject.plain_lines:
        with given(f"on {shown(line)}"):
            checked(_encode(subject, line), Text.of([line]), subject.trained.vocabulary)


@promise("number pieces from RESERVED, as Vocabulary.of does, and match no special token in text")
def reserved_ids(subject: Subject) -> None:
    """No text produces the start or the end id: a literal <s> is ordinary text."""
    for line in MARKS:
        with given(f"on {line!r}"):
            ids = _encode(subject, line).ids
            require(not (ids < UNKNOWN).any(), f"it gives the ids {ids.tolist()}")
    taken = [piece for piece in subject.trained.vocabulary.pieces.slice(0, RESERVED) if piece]
    require(not taken, f"reserved ids stand for {taken}")


@promise("give an empty line an empty list of tokens, and don't assume that a batch has lines")
def empty_input(subject: Subject) -> None:
    """An empty line has no tokens, and a batch may have no lines."""
    for lines in [], [""], ["", "a", ""]:
        with given(f"on the lines {lines}"):
            lengths = _encode(subject, *lines).lengths
            require_same(lengths > 0, [bool(line) for line in lines], "which lines have tokens")


@promise("make what the vocabulary lacks an unknown token with its text, or fall back to bytes")
def unicode_input(subject: Subject) -> None:
    """Any script is encoded, seen in training or not, and nothing is folded or dropped."""
    for line in UNICODE + UNSEEN:
        with given(f"on {shown(line)}"):
            tokens = checked(_encode(subject, line), Text.of([line]), subject.trained.vocabulary)
            _require_round_trip(subject, line, tokens)


@promise(
    "keep every character, spaces too (see Vocabulary's spacing), and leave case and normal forms "
    "to the corpus; a tokenizer that loses text runs, but gets no bits per byte"
)
def round_trip(subject: Subject) -> None:
    """Decoding a line's tokens gives the line back exactly."""
    for line in [*subject.plain_lines, *MARKS, "Mixed CASE, 3.14 (and-so_on)!"]:
        with given(f"on {shown(line)}"):
            _require_round_trip(subject, line, _encode(subject, line))


@promise("give byte offsets, not character offsets; the inherited spans() is right if none is lost")
def spans(subject: Subject) -> None:
    """Spans are byte ranges in order that leave out nothing but white space."""
    for line in subject.lines:
        with given(f"on {shown(line)}"):
            tokens, data = _encode(subject, line), line.encode()
            found = np.asarray(subject.trained.tokenizer.spans(Text.of([line]), tokens))
            require_same(found.shape, (len(tokens.ids), 2), "the shape of the spans")
            edges = [0, *found.ravel().tolist(), len(data)]
            require(edges == sorted(edges), f"{found.tolist()!r:.80} overlap or leave the line")
            left = b"".join(data[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
            require(not left.strip(), f"no span covers {left.strip()!r:.60}")


@promise("encode each line on its own, and keep no state from one line or call to the next")
def batching(subject: Subject) -> None:
    """A line's tokens don't depend on the other lines of its batch."""
    with given("on a batch of all the probe lines"):
        together = _encode(subject, *subject.lines)
    for line, ids in zip(subject.lines, together, strict=True):
        require_same(_encode(subject, line).ids, ids, f"{shown(line)} alone and in a batch")


@promise("draw only from the rng that encode_for_training is given, and keep every character")
def training_cuts(subject: Subject) -> None:
    """The cuts made for training spell the line too, and repeat with the seed."""
    if not methods(subject.component).regularizes():
        raise Inapplicable("it trains on the ordinary cuts")
    encode = subject.trained.tokenizer.encode_for_training
    for line in subject.lines:
        with given(f"on {shown(line)}"):
            first, second = (encode(Text.of([line]), np.random.default_rng(0)) for _ in range(2))
            _require_round_trip(subject, line, first)
            require_same(first.ids, second.ids, "two cuts with one seed")


PROMISES = [
    *(fits, ids_in_range, reserved_ids, empty_input, unicode_input),
    *(round_trip, spans, batching, training_cuts),
]
