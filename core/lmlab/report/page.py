"""The HTML report: one file that loads nothing and runs nothing."""

import base64
import io
import shlex
import warnings
from collections.abc import Sequence
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from lmlab.data.outputs import replacing
from lmlab.report import (
    cell_plots,
    costs,
    findings,
    learning_curves,
    plots,
    predictor_plots,
    predictors,
    records,
    short_names,
    summary_plots,
    summary_tables,
)
from lmlab.report.drawing import Plot
from lmlab.report.escaping import printable
from lmlab.report.numbers import number, words
from lmlab.report.ranking import Ranking, rankings
from lmlab.report.rows import OWN_TOKENIZER, Row
from lmlab.report.summary import summaries
from lmlab.report.swept import PARTS
from lmlab.report.table import Column, Table, fits_in
from lmlab.report.titles import title

_BLOCK = 7  # columns of numbers
_ACROSS = 150  # characters


def write(rows: Sequence[Row], path: Path, inputs: Sequence[Path]) -> None:
    with replacing(path, inputs) as draft:
        draft.write_text(html(rows), encoding="utf-8")


def html(rows: Sequence[Row]) -> str:
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "number": number,
        "words": words,
        "image": _image,
        "blocks": _even_blocks,
    }
    source = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    tables = rankings(rows)
    facts = [row["provenance"] for row in rows]
    corpora, again = _distinct(row["corpus"] for row in rows), costs.repeated(tables)
    return environment.from_string(source).render(
        corpora=corpora if len(corpora) < 4 else [f"{len(corpora)} corpora"],
        names=_text_names(tables),
        findings=findings.of_rankings(tables),
        summaries=[
            (summary_tables.of_summary(found), summary_plots.of_summary(found))
            for found in summaries(tables)
        ],
        curves=[
            ([summary_tables.of_curves(found)], [summary_plots.of_curves(found)])
            for found in learning_curves.of_rankings(tables)
        ],
        predictors=[
            (list(found.tables()), list(predictor_plots.of_predictors(found)))
            for found in predictors.of_rankings(tables)
        ],
        counts={part: len({row[part] for row in rows} - {None}) for part in (*PARTS[1:], "seed")},
        sections=[(r, _blocks(r, r not in again), plots.of_ranking(r)) for r in tables],
        parts={r: [(part, _blocks(part, False)) for part in r.parts] for r in tables},
        options=plots.of_options(tables),
        losses=list(cell_plots.loss_by_epoch(tables)),
        samples=_samples(tables),
        commands=_distinct(fact.get("command") for fact in facts) or [_command(rows)],
        versions=_distinct(pair for fact in facts for pair in fact.get("versions", {}).items()),
        digests=_distinct(
            (" and ".join(_distinct([r["corpus"], r.get("on")])), d)
            for r in rows
            if (d := r["provenance"].get("data_digest"))
        ),
        hardware=_distinct((f["threads"], f.get("device")) for f in facts if "threads" in f),
        unrepeatable=_distinct(
            r["model"] for r in rows if r["provenance"].get("repeatable") is False
        ),
        resolved={row[p]: o for row in rows for p in PARTS if (o := row["options"].get(p))},
        jsonl=_data_address("application/jsonl", (records.as_jsonl(rows) + "\n").encode()),
    )


def _text_names(tables: Sequence[Ranking]) -> dict[Ranking, str]:
    """Empty if all tables are of one text."""
    names = short_names.of_texts(tables) if tables else []
    return dict(zip(tables, names, strict=True)) if len(set(names)) > 1 else {}


def _blocks(ranking: Ranking, with_costs: bool) -> dict[str, Any]:
    """The table in blocks that fit a page: those of the chief metrics, and those of the rest."""
    chief, whole = Table.of(ranking, False, False, with_costs=with_costs), Table.of(ranking, True)
    further = chief.costs + chief.others
    beside = further if len(chief.scores + further) <= _BLOCK + 1 else chief.costs

    def cut(columns: list[Column]) -> list[list[Column]]:
        return [chief.keys + columns[at : at + _BLOCK] for at in range(0, len(columns), _BLOCK)]

    shown = [chief.keys + chief.scores + beside, *cut(further[len(beside) :])]
    rest = cut([column for column in whole.others if column not in chief.others])
    return {"title": chief.title, "notes": chief.notes, "shown": shown, "rest": rest}


def _even_blocks(table: Table) -> list[list[Column]]:
    return table.blocks(partial(fits_in, _ACROSS)) if table.by_text else [table.columns]


def _distinct(items: Any) -> list[Any]:
    return list(dict.fromkeys(filter(None, items)))


def _data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _image(plot: Plot) -> str:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
        plot.save(file, "svg")
    return _data_address("image/svg+xml", file.getvalue())


def _samples(tables: Sequence[Ranking]) -> dict[str, list[dict[str, list[str]]]]:
    """By corpus and split, each sample sentence as each tokenizer cuts it."""
    found: dict[str, list[dict[str, list[str]]]] = {}
    for ranking in tables:
        sentences = found.setdefault(title(ranking).removeprefix(f"{ranking.evaluator} on "), [])
        for row in (line.done[0] for line in ranking.cells if line.done):
            own = row["tokenizer"] == OWN_TOKENIZER
            for index, tokens in enumerate(row["provenance"].get("samples", [])):
                if index == len(sentences):
                    sentences.append({})
                sentences[index][f"{row['model']} (its own)" if own else row["tokenizer"]] = tokens
    return {where: sentences for where, sentences in found.items() if sentences}


def _command(rows: Sequence[Row]) -> str:
    """For rows that came from Python, where nobody typed a command."""
    arguments = ["lmlab", "run"]
    for part in PARTS:
        specs = _distinct(row[part] for row in rows if row[part] != OWN_TOKENIZER)
        arguments += [word for spec in specs for word in (f"-{part[0]}", spec)]
    arguments += [
        word for spec in _distinct(row.get("on") for row in rows) for word in ("--on", spec)
    ]
    if rows:
        seeds = {row["seed"] for row in rows}
        arguments += ["--seed", str(min(seeds)), "--seeds", str(len(seeds))]
        if rows[0]["split"] == "test":
            arguments += ["--split", "test"]
    return shlex.join(arguments)
