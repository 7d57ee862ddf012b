"""A ranking as a table for a document, with all its metrics."""

from rich.cells import cell_len

from lmlab.report.escaping import for_latex, for_markdown
from lmlab.report.ranking import Ranking
from lmlab.report.table import Table

_SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def markdown(ranking: Ranking, confounds: bool) -> str:
    """A pipe table, padded so that its source reads well too."""
    table = Table.of(ranking, confounds)
    stacks = []
    for column in table.columns:
        header = "#" if column.header == "#" else for_markdown(column.header)
        texts = [header, *(map(for_markdown, column.cells) if column.is_spec else column.cells)]
        size = max(3, *map(cell_len, texts))
        pads = [" " * (size - cell_len(text)) for text in texts]
        pairs = zip(texts, pads, strict=True)
        head, *body = [text + pad if column.is_spec else pad + text for text, pad in pairs]
        stacks.append([head, "-" * (size - 1) + ("-" if column.is_spec else ":"), *body])
    grid = "\n".join(f"| {' | '.join(cells)} |" for cells in zip(*stacks, strict=True))
    return "\n\n".join([f"**{for_markdown(table.title)}**", grid, *map(for_markdown, table.notes)])


def latex(ranking: Ranking, confounds: bool) -> str:
    """A float that needs the booktabs and graphicx packages."""
    table = Table.of(ranking, confounds)
    stacks = [[column.header, *column.cells] for column in table.columns]
    head, *body = [
        " & ".join(map(for_latex, cells)) + r" \\" for cells in zip(*stacks, strict=True)
    ]
    alignment = "".join("l" if column.is_spec else "r" for column in table.columns)
    caption = for_latex(" ".join([f"{table.title}.", *table.notes]))
    lines = [r"\begin{table}", r"\centering\small", rf"\caption{{{caption}}}"]
    lines += [_SHRINK, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", r"\end{table}"])
