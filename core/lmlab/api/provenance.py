"""What a run adds to each row, whatever became of its cell: what it read, and with which code."""

import sys
from collections.abc import Iterable
from typing import Any

from lmlab.base import digests
from lmlab.base.context import Context
from lmlab.report.escaping import printable
from lmlab.report.rows import Row
from lmlab.study import other_corpora
from lmlab.study.grid import Cell
from lmlab.study.rows import files_read
from lmlab.study.runner import Runner
from lmlab.study.texts import Texts
from lmlab.workspace.keys import Keys

_NAMED = 4  # files of one split on stderr; the row has them all
_HELD_OUT = ("valid:", "test:")


def describe_text(texts: Texts, split: str) -> dict[str, Any]:
    """The provenance that all rows of a corpus share. Its files are named on stderr too."""
    _say(_what_was_read(texts, split), texts.context)
    return _text_facts(texts, split)


def describe_texts(cells: list[Cell], runner: Runner) -> list[dict[str, Any]]:
    """`describe_text` for each cell of a sweep. What several of them read is named once."""
    described: dict[Any, dict[str, Any]] = {}
    said = []
    keys = [(cell.config.labels["corpus"], cell.on and cell.on.label, cell.split) for cell in cells]
    for key, cell in dict(zip(keys, cells, strict=True)).items():
        own, scored = runner.texts(cell.corpus), runner.scored_texts(cell)
        facts = _text_facts(own, cell.split) | {"train_lines": len(own.splits["train"])}
        if own.splits.parts:
            facts["train_lines_by_part"] = own.splits.parts
        if cell.on:
            facts["data_digest"] = digests.of_value(
                [own.digest("train"), scored.digest(cell.split)]
            )
            facts["on_files"] = files_read(cell.scored)["files"]
        said += [f"on, {line}" if cell.on else line for line in _what_was_read(scored, cell.split)]
        described[key] = facts
    for corpus in other_corpora.of_tokenizers(runner.sweep):
        texts = runner.texts_for_tokenizer(corpus)
        texts.splits["train"]  # raises if it is missing or empty
        lines = [line for line in _what_was_read(texts, "all") if not line.startswith(_HELD_OUT)]
        said += [f"for a tokenizer, {line}" for line in lines]
    _say(dict.fromkeys(said), runner.context)
    return [described[key] for key in keys]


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


def _text_facts(texts: Texts, split: str) -> dict[str, Any]:
    return {"data_digest": texts.digest(split), **files_read(texts.corpus)}


def _what_was_read(texts: Texts, split: str) -> list[str]:
    facts = files_read(texts.corpus)
    cut = ", cut into train, valid and test" if texts.splits.copies_left_out else ""
    groups = [f"{name}: {_listed(paths)}" for name, paths in facts["files"].items()]
    if list(facts["files"]) == ["train"] and (cut or split == "all"):
        groups = [f"text: {_listed(facts['files']['train'])}{cut}"]
    if parts := texts.splits.parts:
        kind = "aligned parts" if texts.splits.alignments else "parts that are not aligned"
        sizes = ", ".join(f"{name} {lines:,}" for name, lines in parts.items())
        unit = "lines" if list(texts.holders) == ["train"] else "training lines"
        groups.append(f"{kind}, with their {unit}: {sizes}")
    if facts["files_left_out"]:
        groups.append(f"left out: {_listed(facts['files_left_out'])}")
    return groups


def _say(lines: Iterable[str], context: Context) -> None:
    for line in lines if context.show_progress else ():
        print(printable(line), file=sys.stderr)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
