"""A table as plain text that fits the terminal, with nothing cut off."""

import re
import shutil
from dataclasses import replace
from itertools import zip_longest

from rich.cells import cell_len

from lmlab.report.escaping import printable
from lmlab.report.table import Column, Table
from lmlab.report.wrapping import SPEC_PARTS, WORDS, wrap

_NARROWEST_SPEC = 10


def as_text(table: Table, width: int | None) -> str:
    """Where room is short: tighten, then move metrics to a block below, then fold the specs."""
    width = width or shutil.get_terminal_size().columns
    keys, scores, others = (
        [replace(c, header=printable(c.header), cells=[*map(printable, c.cells)]) for c in group]
        for group in (table.keys, table.scores, table.costs + table.others)
    )
    heading = [table.title]
    if not _fits(_tight(keys + scores + others), 1, width) or not _fits(keys + scores, 2, width):
        shared = [c for c in keys if c.is_spec and len(set(c.cells)) == 1]
        heading += [f"{column.header} {column.cells[0]}" for column in shared]
        keys = [column for column in keys if column not in shared]
    blocks = [keys + scores + others]
    if table.by_text:
        shown = replace(table, keys=keys, scores=scores, others=others)
        blocks = shown.blocks(lambda block: _fits(_tight(_folded(block, width // 2)), 1, width))
    elif not _fits(_tight(blocks[0]), 1, width):
        # The costs stand beside the scores, unless even folded specs leave them no room.
        costs = others[: len(table.costs)]
        costs = costs if _fits(_tight(_folded(keys + scores + costs, 12)), 1, width) else []
        blocks, others = [keys + scores + costs], others[len(costs) :]
        blocks += [keys] if others else []
        for column in others:
            wider = [*blocks[-1], column]
            fits = _fits(wider, 1, width) or _fits(_folded(wider, 22), 2, width)
            if not fits and len(blocks[-1]) > len(keys):
                blocks.append(keys)
            blocks[-1] = [*blocks[-1], column]
    parts = [_paragraphs(heading, width), *(aligned(block, width) for block in blocks)]
    parts.append(_paragraphs(table.notes, width))
    return "\n\n".join("\n".join(line.rstrip() for line in part) for part in parts if part)


def aligned(columns: list[Column], width: int, breaks: str = SPEC_PARTS) -> list[str]:
    if not _fits(columns, 2, width):
        columns = _tight(columns)
    gap = 2 if _fits(columns, 2, width) else 1
    widths = [_width(column) for column in columns]
    specs = [index for index, column in enumerate(columns) if column.is_spec]
    for _ in range(sum(widths) + gap * (len(columns) - 1) - width if specs else 0):
        widest = max(specs, key=widths.__getitem__)
        widths[widest] = max(widths[widest] - 1, min(widths[widest], _NARROWEST_SPEC))

    def row(stacks: list[list[str]]) -> list[str]:
        return [
            (" " * gap).join(map(_padded, texts, widths, columns))
            for texts in zip_longest(*stacks, fillvalue="")
        ]

    headers = [wrap(c.header, size, WORDS) for c, size in zip(columns, widths, strict=True)]
    height = max(map(len, headers))
    lines = row([[""] * (height - len(header)) + header for header in headers])
    lines += row([["─" * size] for size in widths])
    for cells in zip(*(column.cells for column in columns), strict=True):
        if not any(cell for cell, column in zip(cells, columns, strict=True) if not column.is_spec):
            continue  # a skipped cell, in a block of further metrics
        lines += row([wrap(*pair, breaks, " ") for pair in zip(cells, widths, strict=True)])
    return lines


def _width(column: Column) -> int:
    """A header can break between its words."""
    return max(map(cell_len, [*column.cells, *column.header.split()]))


def _fits(columns: list[Column], gap: int, width: int) -> bool:
    return sum(map(_width, columns)) + gap * (len(columns) - 1) <= width


def _tight(columns: list[Column]) -> list[Column]:
    """`1.619±.012` for `1.619 ±0.012`."""
    return [
        c if c.is_spec else replace(c, cells=[re.sub(r" ±(0(?=\.))?", "±", t) for t in c.cells])
        for c in columns
    ]


def _folded(columns: list[Column], size: int) -> list[Column]:
    """As wide as they need be if long specs take more than one line."""
    return [replace(c, cells=[" " * min(_width(c), size)]) if c.is_spec else c for c in columns]


def _padded(text: str, size: int, column: Column) -> str:
    padding = " " * (size - cell_len(text))
    return text + padding if column.is_spec else padding + text


def _paragraphs(texts: list[str], width: int) -> list[str]:
    return [line for text in texts for line in wrap(printable(text), width, WORDS)]
