"""Progress bars on stderr. Bars that are open at once share one display."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column

from lmlab.context import Advance

_display = Progress(
    TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, max_width=24)),
    BarColumn(16),
    TimeRemainingColumn(compact=True),
    TextColumn("{task.fields[note]}", markup=False, table_column=Column(no_wrap=True)),
    console=Console(stderr=True),
    transient=True,
    redirect_stdout=False,
    refresh_per_second=4,
)


@contextmanager
def bar(description: str, total: float | None) -> Iterator[Advance]:
    if not _display.tasks:
        _display.start()
    task = _display.add_task(description, total=total, note="")

    def advance(amount: float, note: str = "") -> None:
        _display.update(task, advance=amount, note=note)

    try:
        yield advance
    finally:
        _display.remove_task(task)
        if not _display.tasks:
            _display.stop()
