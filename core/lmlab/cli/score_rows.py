"""The rows that `lmlab score` prints: their headings, and their columns in batches."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from lmlab.arrays import escape, ragged
from lmlab.arrays.kernels import Array
from lmlab.cli import output
from lmlab.cli.input_file import InputFile, distinct
from lmlab.data.passages import describe_gaps
from lmlab.data.text import Text
from lmlab.data.tokens import END, UNKNOWN
from lmlab.data.vocabulary import MARKS
from lmlab.trained.model import TrainedModel
from lmlab.trained.scoring import by_line

Columns = list[list[Any]]
Scored = Iterator[tuple[Array, Array, Columns]]
"""For some rows: the line that each is from, its log-probability and its unit's own columns."""

_HEADINGS = {
    "sentence": ["predictions", "unknown", "text"],
    "word": ["word"],
    "token": ["spelling_bits", "token"],
}
_ROWS_AT_ONCE = 1 << 16


def of_lines(
    model: TrainedModel, source: InputFile, unit: str
) -> tuple[list[str], Iterator[Columns]]:
    others, batches = source.read(model)
    numbered = bool(source.table) and unit != "sentence"
    own = ["line", "log_prob", "bits", *_HEADINGS[unit], *(["position"] if numbered else [])]
    score = {"sentence": _sentences, "word": _words, "token": _tokens}[unit]

    def columns() -> Iterator[Columns]:
        first = 1
        for text, carried in batches:
            if first == 1:
                _note_mismatch(model, text)
            printed = np.zeros(len(text), np.int64)  # rows of each line
            for lines, values, rest in score(model, text):
                if numbered:
                    before = printed[lines] + np.arange(len(lines)) - np.searchsorted(lines, lines)
                    rest.append((before + 1).tolist())
                    np.add.at(printed, lines, 1)
                rest += ([column[line] for line in lines.tolist()] for column in carried)
                yield [(first + lines).tolist(), values.tolist(), _bits(values), *rest]
            first += len(text)

    return [*own, *distinct(own, others)], columns()


def of_regions(model: TrainedModel, source: InputFile) -> tuple[list[str], Iterator[Columns]]:
    """The table's own rows, in order. The last of each passage also has the bits of its end."""
    assert source.table
    table, passages = source.read_passages(source.table)
    texts = [passage.texts for passage in passages]
    output.note(describe_gaps(passages))
    _note_mismatch(model, model.join(texts, source.join))
    values, offsets = model.score_regions(texts, source.join)
    ends = np.zeros(len(values))
    ends[offsets[1:] - 2] = values[offsets[1:] - 1]
    holders = [region.rows for passage in passages for region in passage.regions]
    scored = np.repeat(np.delete(np.arange(len(values)), offsets[1:] - 1), list(map(len, holders)))
    rows = [table.rows[row][1] for group in holders for row in group]

    def columns() -> Iterator[Columns]:
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            part, at = rows[first : first + _ROWS_AT_ONCE], scored[first : first + _ROWS_AT_ONCE]
            carried = map(list, zip(*part, strict=True))
            yield [*carried, values[at].tolist(), _bits(values[at]), _bits(ends[at])]

    own = ["log_prob", "bits", "end_bits"]
    return [*distinct(own, table.headings), *own], columns()


def _sentences(model: TrainedModel, text: Text) -> Scored:
    tokens = model.encode(text)
    values = by_line(model.scores_in_runs(tokens), len(tokens))
    counts = [(tokens.lengths + 1).tolist(), np.diff(tokens.unknown_offsets).tolist()]
    yield np.arange(len(text)), values, [*counts, list(text)]


def _words(model: TrainedModel, text: Text) -> Scored:
    values, offsets = model.score_words(text)
    names = np.array([*map(escape, text.lexicon.types), MARKS[END]], object)
    lines, words = ragged.row_of(offsets), np.insert(text.word_ids, text.word_offsets[1:], -1)
    for first in range(0, len(values), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        yield lines[part], values[part], [names[words[part]].tolist()]


def _tokens(model: TrainedModel, text: Text) -> Scored:
    names = np.array(model.vocabulary.names(), object)
    for run in model.scores_in_runs(model.encode(text)):
        shown, values = names[run.targets], run.predicted + run.spelling
        shown[run.targets == UNKNOWN] = list(map(escape, run.unknown))
        for first in range(0, len(values), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            yield run.lines[part], values[part], [_bits(run.spelling[part]), shown[part].tolist()]


def _note_mismatch(model: TrainedModel, text: Text) -> None:
    if mismatch := model.find_mismatch(text):
        output.note(mismatch.message)


def _bits(log_probabilities: Array) -> list[float]:
    return (0.0 - log_probabilities / math.log(2)).tolist()
