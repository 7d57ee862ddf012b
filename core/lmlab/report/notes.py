"""The sentences under a table: how to read it, and what the reader must know to trust it."""

from lmlab.report import costs
from lmlab.report.numbers import TIED
from lmlab.report.ranking import CellRows, Ranking


def of(ranking: Ranking, brief: bool, with_costs: bool = True) -> list[str]:
    """With `brief`, intervals are shown by `±`."""
    done = [line for line in ranking.lines if line.done]
    said = [
        _legend(ranking, brief),
        *([_fairness(done), *_short_vocabularies(done)] if with_costs else []),
    ]
    return list(filter(None, [*said, *_overlap(done, ranking.split)]))


def _legend(ranking: Ranking, brief: bool) -> str:
    lines, rivals, said = ranking.lines, ranking.ranked[1:], []
    if rivals:
        said.append(f"{str(ranking.better).capitalize()} is better.")
    seeds = sorted({len(line.done) for line in lines if line.done})
    if seeds and seeds[-1] > 1:
        count = seeds[0] if len(seeds) == 1 else f"{seeds[0]} to {seeds[-1]}"
        said.append(f"Means of {count} seeds, with their standard deviation (sd).")
    if any(line.interval(ranking.metric) for line in lines):
        sentence = "± spans the 95% interval" if brief else "Brackets hold the 95% interval"
        if resampled := next(filter(None, map(_resampled, lines)), None):
            sentence += f" over {resampled}"
        if any(map(ranking.paired, rivals)):
            sentence += ", paired for differences"
        said.append(f"{sentence}.")
    if any(map(ranking.tied, rivals)):
        said.append(f"{TIED} can't be told from the best.")
    if any(line.interval(ranking.metric) and not ranking.paired(line) for line in rivals):
        said.append("Rows of format 1 from separate runs can't be paired; run them again.")
    return " ".join(said)


def _resampled(line: CellRows) -> str | None:
    if not line.bootstrap:
        return None
    items = f"{line.bootstrap.items:,} {line.done[0]['provenance'].get('items') or 'items'}"
    return f"{items} in {line.bootstrap.runs:,} runs" if line.bootstrap.runs else items


def _fairness(lines: list[CellRows]) -> str:
    said = [costs.held_equal(lines)]
    if any(map(costs.chose_its_order, lines)):
        said.insert(0, "Each order is the one past which held-out text no longer gains.")
    return " ".join(filter(None, said))


def _short_vocabularies(lines: list[CellRows]) -> list[str]:
    said = []
    for line in lines:
        wanted = line.rows[0]["options"].get("tokenizer", {}).get("vocab_size")
        size = line.fact("vocabulary_size")
        if isinstance(wanted, int) and size and size < wanted:
            short = f"{line.spec('tokenizer')} has {size:,.0f} ids, short of its vocab_size"
            said.append(f"{short} of {wanted:,}.")
    return list(dict.fromkeys(said))


def _overlap(lines: list[CellRows], split: str) -> list[str]:
    said, name = [], "lines" if split == "all" else f"{split} lines"
    by_place: dict[str, list[CellRows]] = {}
    for line in lines:
        if line.fact("lines_in_train") and line.fact("lines"):
            foreign = ":corpus=" in line.spec("tokenizer")
            place = f"train, or in what {line.spec('tokenizer')} was fitted on"
            by_place.setdefault(place if foreign else "train", []).append(line)
    in_train = {line.fact("lines_in_train") for line in by_place.get("train", [])}
    for place, counted in by_place.items():
        worst = max(counted, key=lambda line: line.fact("lines_in_train") or 0)
        seen, total = worst.fact("lines_in_train") or 0, worst.fact("lines") or 1
        if place != "train" and seen in in_train:
            continue
        verb = "occurs" if seen == 1 else "occur"
        said.append(
            f"{seen:,.0f} of the {total:,.0f} {name} ({seen / total:.1%}) also {verb} in {place}."
        )
    if any(line.fact("training_lines_unknown") for line in lines):
        said.append(
            "The model's folder, of format 1, doesn't record its training lines, so it may have "
            "been trained on this text. Fit it again to find out."
        )
    if copies := next(filter(None, (line.fact("copies_left_out") for line in lines)), None):
        left_out = "1 copy was" if copies == 1 else f"{copies:,.0f} copies were"
        said.append(f"The {split} split holds each line once; {left_out} left out.")
    return said
