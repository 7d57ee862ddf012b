"""Each metric that needs no model against a model's score, with one point for each tokenizer."""

from collections.abc import Iterator
from functools import partial

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lmlab.report import drawing
from lmlab.report.drawing import Plot, label
from lmlab.report.numbers import words
from lmlab.report.predictors import Correlation, Predictors
from lmlab.report.short_names import of_text
from lmlab.report.titles import title

_CAPTION = "Each point is a tokenizer. ρ is Spearman's correlation, with its 95% interval."


def of_predictors(found: Predictors) -> Iterator[Plot]:
    heading = f"{words(found.scored.metric).capitalize()} against cheap metrics"
    for model in found.scores if found.metrics else ():
        where, draw = title(found.scored), partial(_draw, found, model)
        yield Plot(
            f"{heading}, with {model}",
            where,
            draw,
            _CAPTION,
            corpus=of_text(found.scored.corpus, found.scored.on),
        )


def _draw(found: Predictors, model: str, figure: Figure) -> None:
    scores = found.scores[model]
    panels = {
        name: correlation
        for name, values in found.metrics.items()
        if (correlation := Correlation.of(values, scores))
    }
    named = len(scores) <= drawing.MOST_POINTS
    grid, keys = drawing.panels(figure, max(len(panels), 1), 2 if named else 0), {}
    figure.set_figheight(max(figure.get_figheight(), 0.6 + 0.2 * len(scores) * named))
    for axes, (name, correlation) in zip(grid, panels.items(), strict=False):
        for tokenizer in correlation.tokenizers:
            index = list(scores).index(tokenizer) if named else 0
            point = [found.metrics[name][tokenizer]], [scores[tokenizer]]
            keys[tokenizer] = drawing.curve(axes, index, *point, joined=False)
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.set(title=f"ρ = {correlation}", xlabel=label(name))
        if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            axes.set_ylabel(label(words(found.scored.metric)))
    if named:
        drawing.legend(figure, list(keys.values()), list(keys))
