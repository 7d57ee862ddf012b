"""`lmlab score`"""

import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lmlab.cli import flags, output

if TYPE_CHECKING:
    from lmlab.data.text import Text
    from lmlab.trained.model import TrainedModel

_COLUMNS = {
    "sentence": ("predictions", "unknown", "text"),
    "word": ("word",),
    "token": ("spelling_bits", "token"),
}
_END = "</s>"
_ROWS_AT_ONCE = 1 << 16


@click.command()
@flags.together(flags.saved_model, flags.input_file)
@click.option("--unit", type=click.Choice(_COLUMNS), default="sentence", help="One row for each.")
def command(folder: Path, file: Path, encoding: str, unit: str, **settings: Any) -> None:
    """Print the log-probability of each line of FILE or stdin.

    A model that was trained on documents reads FILE as documents too.
    The TSV has natural logarithms and bits. Both include the line's end and the spelling of
    unknown tokens, and a line's words or tokens add up to its score.
    """
    from lmlab.api import models as api

    model = api.load(folder, **settings)
    model.require("line scores")
    rows = {"sentence": _sentences, "word": _words, "token": _tokens}[unit]
    header = ["\t".join(["line", "log_prob", "bits", *_COLUMNS[unit]])]
    first = 1
    for text in model.read(file, encoding):
        lines = (
            f"{first + line}\t{value:.6f}\t{_bits(value):.6f}\t{rest}"
            for line, value, rest in rows(model, text)
        )
        while written := list(islice(lines, _ROWS_AT_ONCE)):
            output.write_lines([*header, *written])
            header = []
        first += len(text)
    output.write_lines(header)


Rows = Iterator[tuple[int, float, str]]


def _sentences(model: "TrainedModel", text: "Text") -> Rows:
    from lmlab.report import printable
    from lmlab.trained.scoring import by_line

    tokens = model.encode(text)
    values = by_line(model.scores_in_runs(tokens), len(tokens))
    unknown = tokens.unknown_offsets[1:] - tokens.unknown_offsets[:-1]
    cells = zip((tokens.lengths + 1).tolist(), unknown.tolist(), text, strict=True)
    rest = [f"{predictions}\t{count}\t{printable(line)}" for predictions, count, line in cells]
    return zip(range(len(text)), values.tolist(), rest, strict=True)


def _words(model: "TrainedModel", text: "Text") -> Rows:
    import numpy as np

    from lmlab.arrays import escape, ragged

    values, offsets = model.score_words(text)
    names = [*map(escape, text.lexicon.types), _END]
    columns = ragged.row_of(offsets), values, np.insert(text.word_ids, text.word_offsets[1:], -1)
    for first in range(0, len(values), _ROWS_AT_ONCE):
        lines, scores, words = (column[first:][:_ROWS_AT_ONCE].tolist() for column in columns)
        yield from zip(lines, scores, (names[word] for word in words), strict=True)


def _tokens(model: "TrainedModel", text: "Text") -> Rows:
    from lmlab.arrays import escape
    from lmlab.data.tokens import UNKNOWN

    names = model.vocabulary.names()
    for run in model.scores_in_runs(model.encode(text)):
        unknown = iter(run.unknown)
        rest = (
            f"{_bits(spelling):.6f}\t{escape(next(unknown)) if token == UNKNOWN else names[token]}"
            for token, spelling in zip(run.targets.tolist(), run.spelling.tolist(), strict=True)
        )
        values = run.predicted + run.spelling
        yield from zip(run.lines.tolist(), values.tolist(), rest, strict=True)


def _bits(log_probability: float) -> float:
    return 0.0 - log_probability / math.log(2)
