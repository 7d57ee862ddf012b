"""Every plot of a sweep, each as a file of its own."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lmlab.base.errors import InputError
from lmlab.data.outputs import replacing
from lmlab.report import (
    cell_plots,
    cost_plots,
    learning_curves,
    option_plots,
    predictor_plots,
    predictors,
    short_names,
    summary_plots,
)
from lmlab.report.drawing import Plot
from lmlab.report.ranking import Ranking, rankings
from lmlab.report.rows import Row
from lmlab.report.summary import summaries


def of_ranking(ranking: Ranking) -> list[Plot]:
    plots = [*cell_plots.of_ranking(ranking), *cost_plots.of_ranking(ranking)]
    return [replace(plot, corpus=short_names.of_text(ranking.corpus, ranking.on)) for plot in plots]


def of_options(tables: Sequence[Ranking]) -> list[Plot]:
    drawn = {step for found in learning_curves.of_rankings(tables) for step in found.steps}
    return list(option_plots.of_options(tables, drawn))


def write(rows: Sequence[Row], folder: Path, format: str, inputs: Sequence[Path]) -> list[Path]:
    tables = rankings(rows)
    plots = [plot for found in summaries(tables) for plot in summary_plots.of_summary(found)]
    plots += map(summary_plots.of_curves, learning_curves.of_rankings(tables))
    for found in predictors.of_rankings(tables):
        plots += predictor_plots.of_predictors(found)
    plots += [plot for ranking in tables for plot in of_ranking(ranking)]
    plots += [*of_options(tables), *cell_plots.loss_by_epoch(tables)]
    if not plots:
        raise InputError("these rows have nothing to plot; sweep over two cells or more")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    paths = []
    for number, plot in enumerate(plots, 1):
        subject = "-".join(filter(None, map(_for_a_name, (plot.corpus, plot.title))))
        paths.append(folder / f"{number:02}-{subject or 'plot'}.{format}")
        with replacing(paths[-1], inputs) as draft:
            plot.save(draft, format)
    return paths


def _for_a_name(text: str) -> str:
    """Its letters and digits, in at most 60 bytes."""
    name = "-".join(re.findall(r"[^\W_]+", text.lower()))
    return name.encode()[:60].decode(errors="ignore").rstrip("-")
