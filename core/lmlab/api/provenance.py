"""What a run adds to each row, whatever became of its cell: what it read, and with which code."""

import sys
from typing import Any

from lmlab.base import digests
from lmlab.components.splits import Splits
from lmlab.report.escaping import printable
from lmlab.report.rows import Row
from lmlab.study import other_corpora
from lmlab.study.grid import Cell
from lmlab.study.rows import files_read
from lmlab.study.runner import Runner
from lmlab.study.texts import Texts
from lmlab.workspace.keys import Keys

_NAMED = 4  # files of one split on stderr; the row has them all


def describe_text(texts: Texts, split: str) -> dict[str, Any]:
    """The provenance that all rows of a corpus share. Its files are named on stderr too."""
    _name_files(texts, split)
    return {"data_digest": texts.digest(split), **files_read(texts.corpus)}


def describe_texts(cells: list[Cell], runner: Runner) -> list[dict[str, Any]]:
    """`describe_text` for each cell of a sweep. Each corpus's files are named once."""
    described: dict[Any, dict[str, Any]] = {}
    keys = [(cell.config.labels["corpus"], cell.on and cell.on.label, cell.split) for cell in cells]
    for key, cell in zip(keys, cells, strict=True):
        if key in described:
            continue
        own = runner.texts(cell.corpus)
        if cell.on:
            other = runner.scored_texts(cell)
            if all(known[1:] != key[1:] for known in described):
                _name_files(other, cell.split, "scored ")
            digest = digests.of_value([own.digest("train"), other.digest(cell.split)])
            facts = {"data_digest": digest, **files_read(cell.corpus)}
            facts["on_files"] = files_read(cell.scored)["files"]
        else:
            facts = describe_text(own, cell.split)
        described[key] = facts | {"train_lines": len(own.splits["train"])}
    for corpus in other_corpora.of_tokenizers(runner.sweep):
        texts = runner.texts_for_tokenizer(corpus)
        texts.splits["train"]  # raises if it is missing or empty
        _name_files(texts, "all", "a tokenizer's ", only_train=True)
    return [described[key] for key in keys]


def _name_files(texts: Texts, split: str, use: str = "", only_train: bool = False) -> None:
    """On stderr. `use` begins each line."""
    facts = files_read(texts.corpus)
    if only_train:
        facts["files"] = {name: paths for name, paths in facts["files"].items() if name == "train"}
    cut = ", cut into train, valid and test" if texts.splits.copies_left_out else ""
    groups = [f"{name}: {_listed(paths)}{cut}" for name, paths in facts["files"].items()]
    if list(facts["files"]) == ["train"] and (cut or split == "all"):
        groups = [f"text: {_listed(facts['files']['train'])}{cut}"]
    if texts.splits.parts:
        groups.append(_parts(texts.splits))
    if facts["files_left_out"]:
        groups.append(f"left out: {_listed(facts['files_left_out'])}")
    if groups and texts.context.show_progress:
        print(*(printable(use + group) for group in groups), sep="\n", file=sys.stderr)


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


def _parts(splits: Splits) -> str:
    kind = "aligned parts" if splits.alignments else "parts, not aligned"
    return f"{kind}: {', '.join(splits.parts)}"


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
