"""Breaking text into lines by the room that it takes: a Chinese character takes two columns."""

import re

from rich.cells import cell_len, chop_cells

WORDS = r"(?<= )"
SPEC_PARTS = r"(?=[:+])|(?<=/)"


def wrap(text: str, width: int, breaks: str, indent: str = "") -> list[str]:
    """Break where `breaks` matches, and anywhere in a piece that is too long by itself."""
    if cell_len(text) <= width:
        return [text]
    lines = [""]
    for piece in re.split(breaks, text):
        fits = cell_len(indent + piece.rstrip()) <= width
        for part in [piece] if fits else chop_cells(piece, max(2, width - len(indent))):
            if lines[-1] and cell_len(lines[-1] + part.rstrip()) > width:
                lines.append(indent)
            lines[-1] += part
    return [line.rstrip() for line in lines]
