"""What a cell pays for its score, and whether the cells of a table paid alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lmlab.report.numbers import short
from lmlab.report.ranking import CellRows, Ranking

_EQUAL = 1.2  # values within a fifth of each other count as equal


@dataclass(frozen=True)
class Fact:
    """A number from the rows' provenance."""

    name: str
    header: str
    show: Callable[[float], str]


ORDER = Fact("order", "order", "{:g}".format)
BYTES_PER_TOKEN = Fact("bytes_per_token", "bytes per token", "{:.2f}".format)
PARAMETERS = Fact("parameters", "params", short)
COUNTS = Fact("counts", "counts", short)
DIMENSIONS = Fact("dimensions", "dims", short)
CONTEXT = Fact("context_bytes", "context bytes", "{:.1f}".format)
EPOCHS = Fact("epochs", "epochs", "{:g}".format)
STEPS = Fact("steps", "steps", short)
FLOPS = Fact("train_flops", "train flops", short)
CONFOUNDS = (Fact("vocabulary_size", "vocabulary", "{:,.0f}".format), CONTEXT, EPOCHS, FLOPS)
_COMPARED = {
    EPOCHS: "epochs",
    STEPS: "steps",
    FLOPS: "compute",
    CONTEXT: "context",
    PARAMETERS: "parameters",
    COUNTS: "counts",
    DIMENSIONS: "dimensions",
}


def shown(lines: Sequence[CellRows]) -> list[Fact]:
    """The costs that every table of models has."""
    if not any(line.spec("model") for line in lines):
        return []
    order = [ORDER] if any(map(chose_its_order, lines)) else []
    return [*order, BYTES_PER_TOKEN, PARAMETERS, COUNTS, DIMENSIONS]


def repeated(rankings: Sequence[Ranking]) -> set[Ranking]:
    """Those whose costs an earlier table of the same text has shown, for another evaluator."""
    seen: set[Any] = set()
    found = set()
    for ranking in rankings:
        text, facts = (ranking.corpus, ranking.on, ranking.split), shown(ranking.cells)
        done = [line for line in ranking.cells if line.done]
        own = {(text, line.key, *(line.fact(fact.name) for fact in facts)) for line in done}
        if own <= seen:
            found.add(ranking)
        seen |= own
    return found


def chose_its_order(line: CellRows) -> bool:
    return line.rows[0]["options"].get("model", {}).get("order") == "auto"


def held_equal(lines: Sequence[CellRows]) -> str:
    """One line on what the cells have in common, and on what differs by more than a fifth.

    Tokenizers are compared under each model. With only one tokenizer, the models are compared.
    """
    by_model: dict[str, list[CellRows]] = {}
    for line in lines:
        by_model.setdefault(line.spec("model"), []).append(line)
    groups = [group for group in by_model.values() if len(group) > 1] or [list(lines)]
    equal, different, scope = [], [], ""
    for fact, word in _COMPARED.items():
        columns = [[value for line in group if (value := line.fact(fact.name))] for group in groups]
        if ratios := [max(values) / min(values) for values in columns if len(values) > 1]:
            if max(ratios) <= _EQUAL:
                equal.append(word)
                values = [value for column in columns for value in column]
                if max(values) > _EQUAL * min(values):
                    scope = " under each model"
            else:
                different.append(f"{word} ×{max(ratios):,.{1 if max(ratios) < 10 else 0}f}")
    parts = {f"Held equal{scope}": equal, "Not equal": different}
    return " ".join(f"{head}: {', '.join(words)}." for head, words in parts.items() if words)
