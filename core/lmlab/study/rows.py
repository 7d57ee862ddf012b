"""The row of one cell and evaluator, as JSONL holds it."""

from pathlib import Path
from typing import Any

from lmlab.catalog import options
from lmlab.catalog.specs import Choice
from lmlab.components.component import methods
from lmlab.components.corpus import Corpus
from lmlab.report.rows import FORMAT, OWN_TOKENIZER, Row
from lmlab.study.grid import Cell


def make_row(cell: Cell, evaluator: Choice, status: str, **fields: Any) -> Row:
    """A row with no measurements, apart from the `fields` that are given."""
    config, metrics = cell.config, evaluator.component.metrics
    own = config.labels["tokenizer"] == OWN_TOKENIZER
    return {
        **config.labels,
        "evaluator": evaluator.label,
        "on": cell.on and cell.on.label,
        "seed": config.seed,
        "split": cell.split,
        "status": status,
        "reason": None,
        "metrics": {},
        "intervals": {},
        "infinite": [],
        "comparison": None,
        "ranking": {"metric": metrics[0].name, "better": metrics[0].better},
        "columns": [metric.name for metric in metrics if metric.in_table],
        "series": [],
        "details": {},
        "parts": {},
        "options": {
            "corpus": options.resolved(cell.corpus),
            "tokenizer": {} if own else options.resolved(config.tokenizer),
            "model": options.resolved(config.model) if config.model else {},
            "evaluator": options.resolved(evaluator.component),
            **({"on": options.resolved(cell.on.component)} if cell.on else {}),
        },
        "provenance": {},
        "bootstrap": None,
        "format": FORMAT,
        **fields,
    }


def files_read(corpus: Corpus) -> dict[str, Any]:
    """For a row's provenance: the files of each split, and those that were left out."""

    def names(paths: Any) -> list[str]:
        return [Path(path).as_posix() for path in paths]

    by_split = {split: names(paths) for split, paths in methods(corpus).files_by_split().items()}
    return {"files": by_split, "files_left_out": names(methods(corpus).files_left_out())}
