"""What a run adds to each row, whatever became of its cell: what it read, and with which code."""

import sys
from typing import Any

from lmlab.base import digests
from lmlab.report.escaping import printable
from lmlab.report.rows import Row
from lmlab.study.grid import Cell
from lmlab.study.rows import files_read
from lmlab.study.texts import Texts
from lmlab.workspace.keys import Keys

_NAMED = 4  # files of one split on stderr; the row has them all


def describe_text(texts: Texts, split: str) -> dict[str, Any]:
    """The provenance that all rows of a corpus share. Its files are named on stderr too."""
    facts = files_read(texts.corpus)
    cut = ", cut into train, valid and test" if texts.splits.copies_left_out else ""
    groups = [f"{name}: {_listed(paths)}{cut}" for name, paths in facts["files"].items()]
    if list(facts["files"]) == ["train"] and (cut or split == "all"):
        groups = [f"text: {_listed(facts['files']['train'])}{cut}"]
    if facts["files_left_out"]:
        groups.append(f"left out: {_listed(facts['files_left_out'])}")
    if groups and texts.context.show_progress:
        print(*map(printable, groups), sep="\n", file=sys.stderr)
    return {"data_digest": texts.digest(split), **facts}


def complete(rows: list[Row], cell: Cell, keys: Keys, shared: dict[str, Any]) -> list[Row]:
    """The cell's rows, with `shared` and the facts about their code and their evaluator's files."""
    versions = keys.versions(cell.components)
    for row, evaluator in zip(rows, cell.evaluators, strict=True):
        content = keys.content_of(evaluator.component)
        own = {
            "versions": versions,
            "evaluator_digest": digests.of_value(content) if content else None,
        }
        row["provenance"] = {**shared, **own, **row["provenance"]}
    return rows


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
