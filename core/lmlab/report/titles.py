"""The titles of tables and plots, which say what was scored."""

from collections.abc import Sequence

from lmlab.report.ranking import CellRows, Ranking


def title(ranking: Ranking) -> str:
    text = ranking.on or ranking.corpus
    text = f"{ranking.part} of {text}" if ranking.part else text
    return f"{ranking.evaluator} on {text}, {scored_lines(ranking)}{trained_on(ranking)}"


def scored_lines(ranking: Ranking) -> str:
    return "all lines" if ranking.split == "all" else f"{ranking.split} split"


def shared_model(lines: Sequence[CellRows]) -> str:
    first, *others = {line.spec("model") for line in lines}
    return f", with {first}" if first and not others else ""


def trained_on(ranking: Ranking) -> str:
    return f", trained on {ranking.corpus}" if ranking.on else ""
