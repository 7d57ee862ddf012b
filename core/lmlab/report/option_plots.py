"""Each metric against each swept option, with its interval."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from functools import partial

from matplotlib.figure import Figure

from lmlab.report import drawing
from lmlab.report.drawing import Plot, label
from lmlab.report.numbers import words
from lmlab.report.ranking import CellRows, Ranking
from lmlab.report.short_names import of_text
from lmlab.report.swept import PARTS, Curve, Swept, name_in, swept_options
from lmlab.report.titles import scored_lines

_CONSTANT = "Metrics that the option does not change are left out."


def of_options(rankings: Sequence[Ranking], drawn: Container[Ranking] = ()) -> Iterator[Plot]:
    """A curve may cross rankings, since options of the corpus and the evaluator sweep too.
    Those `drawn` as learning curves get no second plot against `limit`."""
    families: dict[tuple[str | None, ...], list[Ranking]] = {}
    for ranking in rankings:
        key = name_in(ranking.evaluator), name_in(ranking.corpus), ranking.on, ranking.split
        families.setdefault(key, []).append(ranking)
    for (_, _, on, _), family in families.items():
        first, *others = dict.fromkeys(name for ranking in family for name in ranking.metrics)
        for swept in swept_options(family):
            if swept.option == "limit" and all(ranking in drawn for ranking in family):
                continue
            curves, omitted = drawing.spread_over(swept.curves, drawing.MOST_CURVES, "curves")
            swept = replace(swept, curves=curves)
            cells = [line for curve in curves for _, line in curve.points]
            against = f"against {swept.option} of {swept.owner}"
            corpus = _shared(cells, "corpus")
            where = f"{_shared(cells, 'evaluator')} on {on or corpus}, {scored_lines(family[0])}"
            where += f", trained on {corpus}" if on else ""
            plot = partial(Plot, corpus=of_text(corpus, on))
            if any(line.interval(first) for line in cells):
                where += "; bars are 95% intervals"
            if any(line.has(first) for line in cells):
                draw = partial(_draw, swept, [first], better=family[0].better)
                yield plot(f"{words(first).capitalize()} {against}", where, draw, omitted)
            if known := [name for name in others if _varies(name, curves)]:
                draw = partial(_draw, swept, known[:24], better=None)
                yield plot(
                    f"Other metrics {against}", where, draw, f"{_CONSTANT} {omitted}", minor=True
                )


def _varies(metric: str, curves: list[Curve]) -> bool:
    return any(
        len({line.value(metric) for _, line in c.points if line.has(metric)}) > 1 for c in curves
    )


def _shared(cells: list[CellRows], part: str) -> str:
    return Curve([(None, line) for line in cells]).spec(part)


def _draw(swept: Swept, metrics: list[str], figure: Figure, better: str | None) -> None:
    values, curves = swept.values, swept.curves
    places = {value: value if swept.is_numeric else x for x, value in enumerate(values)}
    logarithmic = swept.is_numeric and values[0] > 0 and _grows_by_factors(values)
    grid = drawing.panels(figure, len(metrics), 1.6) if metrics[1:] else [figure.add_subplot()]
    for axes, metric in zip(grid, metrics, strict=True):
        keys = []
        for index, curve in enumerate(curves):
            points = sorted(curve.points, key=lambda point: places[point[0]])
            shift = 0 if swept.is_numeric else (index - (len(curves) - 1) / 2) * 0.4 / len(curves)
            xs = [places[value] + shift for value, _ in points]
            ys = [line.value(metric) if line.has(metric) else None for _, line in points]
            bounds = [line.interval(metric) for _, line in points]
            keys.append(drawing.curve(axes, index, xs, ys, bounds, swept.is_numeric))
        if logarithmic:
            axes.set_xscale("log")
            axes.minorticks_off()
        shown, _ = drawing.spread_over(values, 16, "values")
        names = [f"{value:,}" if swept.is_numeric else str(value) for value in shown]
        drawing.ticks(axes, [places[value] for value in shown], names)
        direction = f" ({better} is better)" if better else ""
        axes.set(xlabel=label(swept.option), ylabel=label(words(metric) + direction, 44))
    telling = [part for part in PARTS if len({curve.spec(part) for curve in curves}) > 1]
    names = [", ".join(filter(None, map(curve.spec, telling))) for curve in curves]
    drawing.legend(figure, keys, names)


def _grows_by_factors(values: list[float]) -> bool:
    """Whether the steps widen, as in 500, 2,000, 8,000, and so call for a log scale."""
    return len(values) > 2 and values[-1] - values[-2] >= 3 * (values[1] - values[0])
