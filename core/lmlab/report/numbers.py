"""Numbers and names as a reader sees them."""

import math
import re

MISSING = "–"
TIED = "≈"


def words(name: str) -> str:
    return re.sub(r"(?<=\d)_(?=\d)", "–", name).replace("_", " ")


def number(value: float | None, decimals: int | None = None, sign: str = "") -> str:
    if value is None or value == math.inf:
        return MISSING if value is None else "inf"
    if isinstance(value, int) and decimals is None:
        return f"{value:{sign},}"
    if abs(value) >= 1e7:
        return f"{value:{sign}.2e}"
    return f"{value:{sign},.{decimals_for(value) if decimals is None else decimals}f}"


def decimals_for(value: float) -> int:
    return 3 if abs(value) < 10 else 1 if abs(value) < 1000 else 0


def short(value: float) -> str:
    """Three digits and a letter, as a spec takes it: `920k` or `2.76M`."""
    value = float(f"{value:.3g}")
    power = min(int(math.log10(max(value, 1))) // 3, 5)
    return f"{value / 1000**power:g}{' kMGTP'[power].strip()}"
