"""What a row holds. Each line of a results file is checked, so no report trips over one."""

import json
import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lmlab.base.errors import InputError
from lmlab.evaluation.intervals import REPLICATES

FORMAT = 2
Row = dict[str, Any]
OWN_TOKENIZER = "own"
"""The tokenizer of a row whose model brings its own."""

_PACKED = 4 * math.ceil(4 * REPLICATES / 3)  # characters of base64
_Interval = Annotated[list[float], Field(min_length=2, max_length=2)]


class _Record(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class _Ranking(_Record):
    metric: str
    better: Literal["lower", "higher"] | None


class _Comparison(_Record):
    mean: float
    mean_interval: _Interval | None
    best: bool
    difference: float
    difference_interval: _Interval | None
    tied: bool


class _Series(_Record):
    title: str
    x_label: str
    y_label: str
    points: dict[str, float | None]


class _Bootstrap(_Record):
    items: int = Field(ge=0)
    widening: float = Field(gt=0)
    is_share: bool
    runs: int | None = None
    replicates: str = Field(pattern="^[A-Za-z0-9+/]+==$", min_length=_PACKED, max_length=_PACKED)


class _Provenance(_Record):
    data_digest: str | None = None
    evaluator_digest: str | None = None
    training_digest: str | None = None
    text_digest: str | None = None
    alignment: str | None = None
    items: str | None = None
    train_lines: int | None = None
    command: str | None = None
    versions: dict[str, str] = {}
    samples: list[list[str]] = []
    curves: dict[str, list[float | None]] | None = None


class _Part(_Record):
    reason: str | None
    metrics: dict[str, float | None]
    intervals: dict[str, _Interval]
    infinite: list[str]
    provenance: _Provenance
    bootstrap: _Bootstrap | None


class _Row(_Record):
    corpus: str
    tokenizer: str
    model: str | None
    evaluator: str
    on: str | None = None
    seed: int
    split: str
    status: Literal["ok", "skipped", "failed"]
    reason: str | None
    metrics: dict[str, float | None]
    intervals: dict[str, _Interval]
    infinite: list[str]
    comparison: _Comparison | None
    ranking: _Ranking
    columns: list[str]
    series: list[_Series]
    details: dict[str, Any]
    parts: dict[str, _Part] = {}
    options: dict[str, dict[str, Any]]
    provenance: _Provenance
    bootstrap: _Bootstrap | None = None  # format 1 has none
    format: int


def part_row(row: Row, name: str) -> Row:
    """The row as if only one part of its text had been scored."""
    own = row.get("parts", {}).get(name, {"metrics": {}, "intervals": {}, "bootstrap": None})
    whole_only: Row = {"parts": {}, "series": [], "details": {}, "comparison": None}
    whole_only |= {"summary": None, "summary_of_parts": None}
    provenance = {**row["provenance"], "copies_left_out": None, **own.get("provenance", {})}
    return {**row, **whole_only, **own, "part": name, "provenance": provenance}


def with_parts(rows: Sequence[Row]) -> list[Row]:
    """Each row, followed by those of its parts."""
    return [one for row in rows for one in (row, *(part_row(row, n) for n in row.get("parts", ())))]


def parse_row(line: str, place: str) -> Row:
    try:
        row = json.loads(line, parse_constant=lambda constant: None)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise InputError(f"{place} is not a JSON object; write rows with run --format jsonl")
    if isinstance(row.get("format"), int) and row["format"] > FORMAT:
        found = f"{place} has result format {row['format']}"
        raise InputError(f"{found}, and this lmlab reads up to {FORMAT}; upgrade lmlab")
    try:
        _Row.model_validate(row)
    except ValidationError as errors:
        error = errors.errors()[0]
        cause = f"{'.'.join(map(str, error['loc']))}: {error['msg'].lower()}"
        raise InputError(f"{place} is not a row of --format jsonl ({cause})") from None
    return row
