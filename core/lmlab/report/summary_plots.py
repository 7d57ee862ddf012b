"""Plots that span several texts: the summary as a heat map, and learning curves."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lmlab.report import drawing, short_names
from lmlab.report.cell_plots import names_of
from lmlab.report.drawing import Plot, label
from lmlab.report.learning_curves import LearningCurves
from lmlab.report.numbers import TIED, words
from lmlab.report.summary import Across, Summary
from lmlab.report.summary_tables import difference
from lmlab.report.table import score_decimals

_SLIGHT = 0.01  # above this relative difference, the shade follows its logarithm


def of_summary(summary: Summary) -> list[Plot]:
    if len(summary.lines) < 2:
        return []
    first = summary.texts[0]
    lines, omitted = drawing.spread_over(summary.lines, 40, "cells")
    caption = (
        f"The best of each column has its score, in bold; {TIED} can't be told from it. Darker "
        f"is further from it. Bars are 95% intervals. {omitted}"
    )
    heading = f"{words(summary.metric).capitalize()}: difference from the best"
    corpus = (
        short_names.of_text(first.corpus, first.on)
        if first.part
        else f"{len(summary.texts)} corpora"
    )
    where = summary.title + summary.with_model
    return [Plot(heading, where, partial(_summary, summary, lines), caption, corpus=corpus)]


def of_curves(found: LearningCurves) -> Plot:
    curves, omitted = drawing.spread_over(found.curves, drawing.MOST_CURVES, "curves")
    caption = f"Bars are 95% intervals; on the right they are paired. {omitted}"
    corpus = short_names.of_text(found.corpus, found.steps[0].on)
    draw = partial(_curves, found, curves)
    return Plot("Learning curves", found.title, draw, caption, corpus=corpus)


def _summary(summary: Summary, lines: list[Across], figure: Figure) -> None:
    left = [label(name, 44) for name in names_of([next(filter(None, n.cells)) for n in lines])]
    above = [label(name, 12) for name in summary.names]
    tallest, deepest = (1 + max(name.count("\n") for name in side) for side in (left, above))
    longest, widest = (max(map(len, "\n".join(side).split("\n"))) for side in (left, above))
    across = max(0.5, 0.06 + 0.075 * widest) * len(above)
    height = (0.12 + 0.15 * tallest) * len(lines) + 0.75 + 0.17 * deepest
    figure.set_size_inches(max(7.6, 0.075 * longest + across + 1.7), height)
    rest = max(1.5, 7.4 - 0.075 * longest - across)
    grid, means = figure.subplots(1, 2, sharey=True, width_ratios=[across, rest])
    _shaded_cells(grid, summary, lines)
    grid.set_xticks(np.arange(len(above)) + 0.5, above)
    grid.set_yticks(np.arange(len(lines)) + 0.5, left)
    grid.set_ylim(len(lines), 0)
    grid.xaxis.tick_top()
    grid.tick_params(length=0)
    grid.spines[:].set_visible(False)
    grid.grid(False)
    for y, line in enumerate(lines):
        if mean := line.relative_difference:
            low, high = (100 * bound for bound in mean.interval or [mean.value] * 2)
            means.hlines(y + 0.5, low, high, color=drawing.COLOURS[0], alpha=0.45, linewidth=3)
            means.plot(
                100 * mean.value,
                y + 0.5,
                "o",
                color=drawing.COLOURS[0],
                markersize=4,
                clip_on=False,
            )
    if means.get_xlim()[1] > 20:  # or one bad cell would make all the good ones look alike
        means.set_xscale("symlog", linthresh=1, linscale=0.5)
        means.xaxis.set_major_formatter("{x:g}")
    means.set_xlim(0, 1.1 * means.get_xlim()[1])
    means.tick_params(axis="y", length=0)
    means.set_xlabel("mean relative\ndifference, %")


def _shaded_cells(axes: Axes, summary: Summary, lines: list[Across]) -> None:
    decimals = score_decimals([c for line in lines for c in line.cells if c], summary.metric)
    shades = np.full((len(lines), len(summary.texts)), np.nan)
    for x, text in enumerate(summary.texts):
        best = abs(text.ranked[0].value(text.metric) or 0)
        for y, cell in enumerate(line.cells[x] for line in lines):
            if cell and cell.has(text.metric) and best:
                shades[y, x] = np.log1p(abs(text.gap(cell)) / best / _SLIGHT)
            weight = "bold" if cell is text.ranked[0] else "normal"
            shown = difference(text, cell, decimals, brief=True)
            axes.text(x + 0.5, y + 0.5, shown, ha="center", va="center", weight=weight, size=8.5)
    darkest = 1.7 * np.nanmax(shades, initial=2)  # the scale's dark end would hide the text
    axes.pcolormesh(shades, cmap="Oranges", vmin=0, vmax=darkest, edgecolors="white", linewidth=1)


def _curves(found: LearningCurves, curves: list[list[Any]], figure: Figure) -> None:
    scores, gaps = drawing.panels(figure, 2, 2)
    figure.set_figheight(max(3.2, 0.6 + 0.3 * len(curves)))
    keys = []
    for index, curve in enumerate(curves):
        steps = [(size, cell) for size, cell in zip(found.sizes, curve, strict=True) if cell]
        sizes, values = [size for size, _ in steps], [c.value(found.metric) for _, c in steps]
        bounds = [cell.interval(found.metric) for _, cell in steps]
        keys.append(drawing.curve(scores, index, sizes, values, bounds))
        paired = [found.gap(cell, curve[-1]) for _, cell in steps]
        drawing.curve(gaps, index, sizes, [gap for gap, _ in paired], [b for _, b in paired])
    for axes in scores, gaps:
        axes.set(xscale="log", xlabel="training lines")
        axes.minorticks_off()
        shown, _ = drawing.spread_over(found.sizes, 8, "sizes")
        drawing.ticks(axes, shown, [f"{size:,}" for size in shown])
    scores.set_ylabel(label(f"{words(found.metric)} ({found.steps[0].better} is better)", 44))
    gaps.set_ylabel(f"difference from {found.sizes[-1]:,} lines")
    drawing.legend(figure, keys, names_of([curve[-1] for curve in curves]))
