"""The look of every plot, and the strokes that they share. No display or pyplot is involved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lmlab.report.escaping import printable
from lmlab.report.wrapping import SPEC_PARTS, WORDS, wrap

T = TypeVar("T")

# Okabe and Ito's palette, which colour-blind readers can tell apart, less its yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c8c8c")
MOST_CURVES = 12
MOST_POINTS = 24  # so many differ in their colour or their marker
_MARKERS = "osD^vP"
_FALLBACK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Microsoft YaHei",
    "Noto Sans Devanagari",
    "Arial Unicode MS",
)
_STYLE = {
    "text.parse_math": False,  # a $ in a label is a dollar sign
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "savefig.dpi": 160,
    "pdf.fonttype": 42,  # many venues refuse Type 3 fonts
    "svg.fonttype": "none",  # text stays text, and the viewer finds a font for every script
    "svg.hashsalt": "lmlab",
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}


@dataclass(frozen=True)
class Plot:
    title: str
    subtitle: str
    draw: Callable[[Figure], None]
    caption: str = ""
    minor: bool = False
    """The page shows it only when the reader asks."""
    corpus: str = ""
    """A short name of its text, for the name of its file."""

    def save(self, target: Path | IO[bytes], format: str) -> None:
        installed = set(font_manager.get_font_names())
        fonts = ["DejaVu Sans", *(f for f in _FALLBACK_FONTS if f in installed), "sans-serif"]
        with style.context(["default", {**_STYLE, "font.family": fonts}]):
            figure = Figure((7.6, 3.8))
            self.draw(figure)
            _head(figure, label(self.title, 80), label(self.subtitle, 100))
            figure.savefig(target, format=format, metadata=_UNDATED[format])


def label(text: str, width: int = 34) -> str:
    lines = wrap(printable(text), width, f"{WORDS}|{SPEC_PARTS}")
    return "\n".join(lines[:5]) + ("…" if len(lines) > 5 else "")


def _head(figure: Figure, title: str, subtitle: str) -> None:
    """Add room above the drawing, and write there. Heights are in inches."""
    upper, lower = (0.08 + 0.18 * (text.count("\n") + 1) for text in (title, subtitle))
    height = figure.get_figheight() + upper + lower
    figure.set_figheight(height)
    figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - (upper + lower) / height))
    figure.text(0.01, 1 - 0.08 / height, title, va="top", size=11, weight="bold")
    figure.text(0.01, 1 - (0.05 + upper) / height, subtitle, va="top", color="#57606a")


def spread_over(items: Sequence[T], most: int, noun: str) -> tuple[list[T], str]:
    """At most `most` items, from the first to the last, and a sentence that says so."""
    if len(items) <= most:
        return list(items), ""
    chosen = [items[round(step * (len(items) - 1) / (most - 1))] for step in range(most)]
    return chosen, f"Shows {most} of the {len(items)} {noun}, evenly from the first to the last."


def panels(figure: Figure, count: int, margin: float = 0) -> list[Axes]:
    """Three to a row, with `margin` inches for a legend."""
    across = 2 if count == 4 else min(count, 3)
    down = -(-count // across)
    figure.set_size_inches(3.1 * across + 1 + margin, 2.5 * down)
    return [figure.add_subplot(down, across, index + 1) for index in range(count)]


def curve(
    axes: Axes,
    index: int,
    xs: Sequence[float],
    ys: Sequence[float | None],
    bounds: Sequence[list[float] | None] = (),
    joined: bool = True,
) -> Any:
    """The `index`th curve of a plot, with a gap where it has no value. Returns its legend key."""
    colour = COLOURS[index % len(COLOURS)]
    if bars := [(x, *pair) for x, pair in zip(xs, bounds, strict=False) if pair]:
        axes.vlines(*zip(*bars, strict=True), color=colour, alpha=0.45, linewidth=2)
    (drawn,) = axes.plot(
        xs,
        [float("nan") if y is None else y for y in ys],
        color=colour,
        marker=_MARKERS[index % len(_MARKERS)],
        markersize=4,
        linewidth=1.4,
        linestyle=("-" if index < len(COLOURS) else "--") if joined else "",
    )
    return drawn


def legend(figure: Figure, keys: Sequence[Any], names: Sequence[str]) -> None:
    if any(names):
        figure.legend(keys, [label(name) for name in names], loc="outside right center")


def ticks(axes: Axes, places: Sequence[float], names: Sequence[str]) -> None:
    """Tilted where they would otherwise touch."""
    texts = [label(name, 30) for name in names]
    room = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
    crowded = len(texts) * (max(map(len, texts)) + 1) > 11 * room
    tilt: Any = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(places, texts, **tilt)
