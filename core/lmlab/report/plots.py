"""Every plot of a sweep, each as a file of its own."""

import re
from collections.abc import Sequence
from pathlib import Path

from lmlab.base.errors import InputError
from lmlab.data.outputs import replacing
from lmlab.report import cell_plots, cost_plots, option_plots
from lmlab.report.ranking import rankings
from lmlab.report.rows import Row


def write(rows: Sequence[Row], folder: Path, format: str, inputs: Sequence[Path]) -> list[Path]:
    tables = rankings(rows)
    makers = cell_plots.of_ranking, cost_plots.of_ranking
    plots = [plot for ranking in tables for make in makers for plot in make(ranking)]
    plots += [*option_plots.of_options(tables), *cell_plots.learning_curves(tables)]
    if not plots:
        raise InputError("these rows have nothing to plot; sweep over two cells or more")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    paths = []
    for number, plot in enumerate(plots, 1):
        subject = "-".join(re.findall("[a-z0-9]+", plot.title.lower()))
        paths.append(folder / f"{number:02}-{subject[:60] or 'plot'}.{format}")
        with replacing(paths[-1], inputs) as draft:
            plot.save(draft, format)
    return paths
