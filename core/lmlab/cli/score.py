"""`lmlab score`"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lmlab.cli import flags, output

if TYPE_CHECKING:
    from lmlab.arrays.kernels import Array
    from lmlab.data.text import Text
    from lmlab.trained.model import TrainedModel

_COLUMNS = {
    "sentence": ("predictions", "unknown", "text"),
    "word": ("word",),
    "token": ("spelling_bits", "token"),
}
_END = "</s>"


@click.command()
@flags.together(flags.saved_model, flags.input_file)
@click.option("--unit", type=click.Choice(_COLUMNS), default="sentence", help="One row for each.")
def command(folder: Path, file: Path, encoding: str, unit: str, **settings: Any) -> None:
    """Print the log-probability of each line of FILE or stdin.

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
        output.write_lines([*header, *lines])
        first, header = first + len(text), []
    output.write_lines(header)


Rows = Iterator[tuple[int, float, str]]


def _sentences(model: "TrainedModel", text: "Text") -> Rows:
    from lmlab.report import printable

    tokens = model.encode(text)
    unknown = tokens.unknown_offsets[1:] - tokens.unknown_offsets[:-1]
    cells = zip((tokens.lengths + 1).tolist(), unknown.tolist(), text, strict=True)
    rest = [f"{predictions}\t{count}\t{printable(line)}" for predictions, count, line in cells]
    return zip(range(len(text)), model.scores(tokens).by_line().tolist(), rest, strict=True)


def _words(model: "TrainedModel", text: "Text") -> Rows:
    import numpy as np

    from lmlab.arrays import escape

    values, offsets = model.score_words(text)
    names = [*map(escape, text.lexicon.types), _END]
    ids = np.insert(text.word_ids, text.word_offsets[1:], -1)
    return _rows(offsets, values, [names[word] for word in ids.tolist()])


def _tokens(model: "TrainedModel", text: "Text") -> Rows:
    from lmlab.arrays import escape
    from lmlab.data.tokens import UNKNOWN

    tokens = model.encode(text)
    scores, names, unknown = model.scores(tokens), model.vocabulary.names(), iter(tokens.unknown)
    rest = [
        f"{_bits(spelling):.6f}\t{escape(next(unknown)) if token == UNKNOWN else names[token]}"
        for token, spelling in zip(tokens.targets().tolist(), scores.spelling.tolist(), strict=True)
    ]
    return _rows(tokens.prediction_offsets, scores.total, rest)


def _rows(offsets: "Array", values: "Array", rest: list[str]) -> Rows:
    from lmlab.arrays import ragged

    return zip(ragged.row_of(offsets).tolist(), values.tolist(), rest, strict=True)


def _bits(log_probability: float) -> float:
    return 0.0 - log_probability / math.log(2)
