"""What a run found, in sentences: the best tokenizer for each model, by how much, at what cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean

from lmlab.evaluation.across_texts import mean_lead
from lmlab.report.numbers import number, words
from lmlab.report.ranking import CellRows, Ranking
from lmlab.report.summary import Summary, families
from lmlab.report.summary_tables import percent
from lmlab.report.table import estimate, score_decimals
from lmlab.report.titles import title

_COSTS = {
    "bytes_per_token": "tokens",
    "parameters": "parameters",
    "counts": "stored counts",
    "train_flops": "training compute",
}


@dataclass(frozen=True)
class Finding:
    """The words before the winner's name, that name, and the words after it."""

    before: str
    best: str
    after: str

    def __str__(self) -> str:
        return f"{self.before}{self.best}{self.after}"


def of_rankings(rankings: Sequence[Ranking]) -> dict[str, list[Finding]]:
    """By what was measured. Evaluators of models come first."""
    found = {}
    for family in sorted(families(rankings), key=lambda own: not own[0].cells[0].spec("model")):
        if said := list(_of_family(family)):
            found[Summary(family).title if family[1:] else title(family[0])] = said
    return found


def _of_family(family: list[Ranking]) -> Iterator[Finding]:
    """One for each model with several tokenizers. Where none has, the models are compared."""
    by_model: dict[str, set[str]] = {}
    for cell in (cell for ranking in family for cell in ranking.ranked):
        by_model.setdefault(cell.spec("model"), set()).add(cell.key)
    groups = {model: keys for model, keys in by_model.items() if len(keys) > 1}
    if not groups:
        yield from _of_rivals(family, "", "model")
    for model, keys in groups.items():
        rivals = [replace(r, cells=[c for c in r.cells if c.key in keys]) for r in family]
        if all(ranking.ranked for ranking in rivals):
            yield from _of_rivals(rivals, f"With {model}, " if model else "", "tokenizer")


def _of_rivals(texts: list[Ranking], before: str, part: str) -> Iterator[Finding]:
    summary = Summary(texts)
    if len(lines := [line for line in summary.lines if line.rank]) < 2:
        return
    best, second = lines[:2]
    if texts[1:]:
        lead = mean_lead(summary.scores, best.index, second.index)
        margin, bounds = (percent(lead), lead.interval) if lead else ("", None)
        said = [f" has the best {words(summary.metric)} on average."]
    else:
        margin, bounds, score = _margin(texts[0])
        said = [f" has the best {words(summary.metric)}, {score}."]
    behind = f"is behind by {margin}" if margin else "follows"
    doubt = ", too little to tell them apart" if bounds and bounds[0] <= 0 else ""
    said.append(f"The next, {second.spec(part)}, {behind}{doubt}.")
    if costs := _costs(best.cells, second.cells):
        said.append(f"Beside it, the best takes {costs}.")
    said.append(_wins(texts if texts[1:] else texts[0].parts, best.cells[0]))
    yield Finding(before, best.spec(part), " ".join(filter(None, said)))


def _margin(ranking: Ranking) -> tuple[str, list[float] | None, str]:
    """The best's lead in words, the lead's interval, and the best's score."""
    best, second = ranking.ranked[:2]
    score, gap = best.value(ranking.metric) or 0, abs(ranking.gap(second))
    sign = 1 if ranking.better == "lower" else -1
    bounds = sorted(sign * bound for bound in ranking.paired(second) or ()) or None
    decimals = score_decimals(ranking.ranked, ranking.metric)
    share = f", or {gap / abs(score):.1%}" if score else ""
    return estimate(gap, bounds, decimals, False) + share, bounds, number(score, decimals)


def _wins(texts: list[Ranking], best: CellRows | None) -> str:
    if not (texts and best):
        return ""
    wins = sum(text.ranked[0].key == best.key for text in texts if text.ranked)
    return f"The best comes first on {wins} of the {len(texts)} {Summary(texts).noun}."


def _costs(best: list[CellRows | None], second: list[CellRows | None]) -> str:
    """As geometric means over the texts."""
    said = []
    for fact, name in _COSTS.items():
        pairs = [
            (a and a.fact(fact), b and b.fact(fact)) for a, b in zip(best, second, strict=True)
        ]
        if ratios := [a / b for a, b in pairs if a and b]:
            ratio = geometric_mean(ratios) ** (-1 if fact == "bytes_per_token" else 1)
            said.append(f"{ratio:,.{2 if ratio < 10 else 0}f} times the {name}")
    return " and ".join(filter(None, [", ".join(said[:-1]), *said[-1:]]))
