"""A table for a document."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest

from rich.cells import cell_len

from lmlab.report.escaping import for_latex, for_markdown
from lmlab.report.table import Column, Table, fits_in

_SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_PAGE = 108  # characters of small type across a page
_PAGE_LINES = 42  # and its lines under a caption


def markdown(table: Table) -> str:
    grid = pipe_table(table.columns)
    return "\n\n".join([f"**{for_markdown(table.title)}**", grid, *map(for_markdown, table.notes)])


def pipe_table(columns: list[Column]) -> str:
    """Padded so that its source reads well too."""
    stacks = []
    for column in columns:
        header = "#" if column.header == "#" else for_markdown(column.header)
        texts = [header, *_cells(column, for_markdown if column.is_spec else str, "**{}**")]
        size = max(3, *map(cell_len, texts))
        pads = [" " * (size - cell_len(text)) for text in texts]
        pairs = zip(texts, pads, strict=True)
        head, *body = [text + pad if column.is_spec else pad + text for text, pad in pairs]
        stacks.append([head, "-" * (size - 1) + ("-" if column.is_spec else ":"), *body])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*stacks, strict=True))


def latex(table: Table) -> str:
    """A float that needs the booktabs and graphicx packages. One with a column for each text
    spans the page. It is cut into blocks rather than shrunk, and into several floats if long."""
    caption = " ".join([f"{table.title}.", *table.notes])
    if not table.by_text:
        return _float("table", caption, [table.columns])
    blocks = table.blocks(partial(fits_in, _PAGE))
    together = max(_PAGE_LINES // (len(table.keys[0].cells) + 3), 1)
    return "\n\n".join(
        _float(
            "table*", f"{table.title}, continued." if at else caption, blocks[at : at + together]
        )
        for at in range(0, len(blocks), together)
    )


def _float(kind: str, caption: str, blocks: list[list[Column]]) -> str:
    lines = [rf"\begin{{{kind}}}", r"\centering\small", rf"\caption{{{for_latex(caption)}}}"]
    lines += [r"\smallskip", "\n\\par\\medskip\n".join(map(tabular, blocks))]
    return "\n".join([*lines, rf"\end{{{kind}}}"])


def tabular(columns: list[Column]) -> str:
    stacks = [[for_latex(c.header), *_cells(c, for_latex, r"\textbf{{{}}}")] for c in columns]
    head, *body = [" & ".join(cells) + r" \\" for cells in zip(*stacks, strict=True)]
    alignment = "".join("l" if column.is_spec else "r" for column in columns)
    lines = [_SHRINK, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}"])


def _cells(column: Column, escape: Callable[[str], str], bold: str) -> list[str]:
    pairs = zip_longest(map(escape, column.cells), column.strong)
    return [bold.format(text) if strong else text for text, strong in pairs]
