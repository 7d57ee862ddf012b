"""Plots of one ranking's cells: the heat map, the gaps, an evaluator's series, training loss."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lmlab.report import drawing
from lmlab.report.drawing import Plot, label
from lmlab.report.numbers import TIED, number, words
from lmlab.report.ranking import CellRows, Ranking
from lmlab.report.short_names import of_text
from lmlab.report.titles import title


def of_ranking(ranking: Ranking) -> Iterator[Plot]:
    where, metric = title(ranking), words(ranking.metric)
    if len(ranking.ranked) > 1:
        sides = [
            list(dict.fromkeys(c.spec(p) for c in ranking.cells if c.done))
            for p in ("tokenizer", "model")
        ]
        if all(1 < len(side) <= 40 for side in sides):
            caption = f"Darker is a better rank. The best is bold; {TIED} can't be told from it."
            yield Plot(
                f"{metric.capitalize()} by tokenizer and model",
                where,
                partial(_heat_map, ranking, sides[0], sides[1]),
                caption,
            )
        else:
            lines, omitted = drawing.spread_over(ranking.ranked, 30, "cells")
            caption = f"Bars are paired 95% intervals. {omitted}"
            yield Plot("Difference from the best", where, partial(_gaps, ranking, lines), caption)
    shared: dict[str, dict[CellRows, list[Any]]] = {}
    for line in ranking.lines:
        for series in (series for row in line.done for series in row["series"]):
            if any(y is not None for y in series["points"].values()):
                shared.setdefault(series["title"], {}).setdefault(line, []).append(series)
    for name, found in shared.items():
        lines, omitted = drawing.spread_over(list(found), drawing.MOST_CURVES, "cells")
        yield Plot(name, where, partial(_series, {n: found[n] for n in lines}), omitted)


def loss_by_epoch(rankings: Sequence[Ranking]) -> Iterator[Plot]:
    by_corpus: dict[str, dict[str, CellRows]] = {}
    for line in (line for ranking in rankings for line in ranking.lines):
        if line.done and line.done[0]["provenance"].get("curves"):
            by_corpus.setdefault(line.spec("corpus"), {}).setdefault(names_of([line])[0], line)
    for corpus, cells in by_corpus.items():
        lines, omitted = drawing.spread_over(list(cells.values()), 12, "cells")
        caption = f"Loss is per token, so it can't be compared across tokenizers. {omitted}"
        yield Plot(
            "Loss by epoch",
            f"on {corpus}",
            partial(_losses, lines),
            caption,
            corpus=of_text(corpus),
        )


def names_of(lines: Sequence[CellRows]) -> list[str]:
    """Without a spec that all of them share, unless there is nothing else to say."""
    parts = ["tokenizer", "model"]
    telling = [part for part in parts if len({line.spec(part) for line in lines}) > 1] or parts
    return [", ".join(filter(None, map(line.spec, telling))) for line in lines]


def _heat_map(ranking: Ranking, tokenizers: list[str], models: list[str], figure: Figure) -> None:
    left, below = [*map(label, tokenizers)], [label(model, 16) for model in models]
    tallest, deepest = (1 + max(name.count("\n") for name in side) for side in (left, below))
    height = (0.25 + 0.15 * tallest) * len(tokenizers) + 0.15 + 0.17 * deepest
    figure.set_size_inches(max(7.6, 1.8 + 1.2 * len(models)), height)
    axes = figure.add_subplot()
    # By rank, or one bad cell would make all the good ones look alike.
    gaps = {line: abs(ranking.gap(line)) for line in ranking.ranked}
    levels = sorted(set(gaps.values()))
    shades = np.full((len(tokenizers), len(models)), np.nan)
    for line in ranking.cells:
        if line.spec("tokenizer") not in tokenizers or line.spec("model") not in models:
            continue
        y, x = tokenizers.index(line.spec("tokenizer")), models.index(line.spec("model"))
        if line in gaps:
            shades[y, x] = 1 - levels.index(gaps[line]) / len(levels)
        text = (TIED if ranking.tied(line) else "") + number(line.value(ranking.metric))
        colour = "white" if shades[y, x] > 0.6 else "#222222"
        weight = "bold" if line is ranking.ranked[0] else "normal"
        text = text if line.done else line.status
        axes.text(x + 0.5, y + 0.5, text, ha="center", va="center", color=colour, weight=weight)
    axes.pcolormesh(shades, cmap="Blues", vmin=-0.08, vmax=1.08, edgecolors="white", linewidth=1)
    axes.set_xticks([x + 0.5 for x in range(len(models))], below)
    axes.set_yticks([y + 0.5 for y in range(len(tokenizers))], left)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)


def _gaps(ranking: Ranking, lines: list[CellRows], figure: Figure) -> None:
    names = [label(name, 44) for name in names_of(lines)]
    tallest = 1 + max(name.count("\n") for name in names)
    figure.set_size_inches(7.6, 0.7 + (0.12 + 0.15 * tallest) * len(lines))
    axes = figure.add_subplot()
    axes.axvline(0, color="#777777", linewidth=0.8)
    for y, line in enumerate(lines):
        if bounds := ranking.paired(line):
            axes.hlines(y, bounds[0], bounds[1], color=drawing.COLOURS[0], alpha=0.45, linewidth=3)
        axes.plot(ranking.gap(line), y, "o", color=drawing.COLOURS[0], markersize=4)
    axes.set_yticks(range(len(lines)), names)
    axes.set_ylim(len(lines) - 0.5, -0.5)
    axes.set_xlabel(label(f"{words(ranking.metric)} ({ranking.better} is better)", 60))


def _series(found: dict[CellRows, list[Any]], figure: Figure) -> None:
    """Each line has one series for each seed, and their mean is drawn."""
    axes = figure.add_subplot()
    xs = list(dict.fromkeys(x for seeds in found.values() for s in seeds for x in s["points"]))
    keys = []
    for index, seeds in enumerate(found.values()):
        ys = np.array([[series["points"].get(x) for x in xs] for series in seeds], float)
        keys.append(drawing.curve(axes, index, range(len(xs)), ys.mean(axis=0).tolist()))
    shown = range(0, len(xs), max(1, -(-len(xs) // 24)))
    drawing.ticks(axes, shown, [xs[x] for x in shown])
    first = next(iter(found.values()))[0]
    axes.set(xlabel=label(first["x_label"], 60), ylabel=label(first["y_label"], 40))
    drawing.legend(figure, keys, names_of(list(found)))


def _losses(lines: list[CellRows], figure: Figure) -> None:
    keys = {}
    for axes, line, name in zip(
        drawing.panels(figure, len(lines), 1), lines, names_of(lines), strict=True
    ):
        for curves in (row["provenance"].get("curves", {}) for row in line.done):
            epochs = max(map(len, curves.values()), default=0)
            for index, (split, losses) in enumerate(curves.items()):
                if losses:  # without early stopping, only the last epoch is validated
                    xs = range(epochs - len(losses) + 1, epochs + 1)
                    keys[split] = drawing.curve(axes, index, xs, losses)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.set(title=label(name), xlabel="epoch", ylabel="loss")
    drawing.legend(figure, list(keys.values()), list(keys))
