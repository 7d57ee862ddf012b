"""The score against each cost, with the cells marked that no other beats on both."""

from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from lmlab.report import drawing
from lmlab.report.cell_plots import names_of
from lmlab.report.drawing import Plot, label
from lmlab.report.numbers import short, words
from lmlab.report.ranking import CellRows, Ranking
from lmlab.report.titles import title

_COSTS = {
    "bytes_per_token": "tokens per byte",
    "parameters": "parameters",
    "counts": "stored counts",
    "train_flops": "training compute (FLOP)",
}
_CAPTION = "Circled cells are those that no other beats on both the score and the cost."

Costs = dict[CellRows, float]


def of_ranking(ranking: Ranking) -> Iterator[Plot]:
    lines = [line for line in ranking.ranked if line.spec("model")]
    by_name = {name: _costs(lines, fact) for fact, name in _COSTS.items()}
    if panels := {name: costs for name, costs in by_name.items() if len(set(costs.values())) > 1}:
        heading = f"{words(ranking.metric).capitalize()} against cost"
        yield Plot(heading, title(ranking), partial(_draw, ranking, panels), _CAPTION)


def unbeaten(best_first: Sequence[CellRows], costs: Costs) -> list[CellRows]:
    """Each cell that costs less than all those that score better."""
    found: list[CellRows] = []
    for line in best_first:
        if line in costs and (not found or costs[line] < costs[found[-1]]):
            found.append(line)
    return found


def _costs(lines: Sequence[CellRows], fact: str) -> Costs:
    values = {line: value for line in lines if (value := line.fact(fact))}
    return {line: 1 / v for line, v in values.items()} if fact == "bytes_per_token" else values


def _draw(ranking: Ranking, panels: dict[str, Costs], figure: Figure) -> None:
    fronts = {name: unbeaten(ranking.ranked, costs) for name, costs in panels.items()}
    lines = [line for line in ranking.ranked if any(line in costs for costs in panels.values())]
    if len(lines) > drawing.MOST_CURVES:  # the others stay, in grey
        lines = [line for line in lines if any(line in front for front in fronts.values())]
    named, keys = drawing.spread_over(lines, drawing.MOST_CURVES, "cells")[0], {}
    grid = drawing.panels(figure, len(panels), 2)
    figure.set_figheight(max(figure.get_figheight(), 0.6 + 0.3 * len(named)))
    for axes, (name, costs) in zip(grid, panels.items(), strict=True):
        for line, cost in costs.items():
            score = line.value(ranking.metric) or 0
            if line in named:
                keys[line] = drawing.curve(axes, named.index(line), [cost], [score], joined=False)
            else:
                axes.plot(cost, score, ".", color="#bbbbbb", zorder=1)
            if line in fronts[name]:
                axes.plot(cost, score, "o", markersize=10, fillstyle="none", color="#222222")
        if max(costs.values()) > 5 * min(costs.values()):
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_minor_formatter(NullFormatter())
        else:
            axes.set_xlim(0, 1.15 * max(costs.values()))  # so that equal costs look equal
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: short(value)))
        axes.margins(y=0.1)
        axes.set_xlabel(name)
    grid[0].set_ylabel(label(f"{words(ranking.metric)} ({ranking.better} is better)", 44))
    drawing.legend(figure, [keys[line] for line in named], names_of(named))
