"""Progress bars on stderr. Bars that are open at once share one display."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from rich.progress import Progress


class Advance(Protocol):
    def __call__(self, amount: float, note: str = "") -> None: ...


@cache
def _display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
    from rich.table import Column

    name = Column(no_wrap=True, max_width=24)
    return Progress(
        TextColumn("{task.description}", markup=False, table_column=name),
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
    display = _display()
    if not display.tasks:
        display.start()
    task = display.add_task(description, total=total, note="")

    def advance(amount: float, note: str = "") -> None:
        display.update(task, advance=amount, note=note)

    try:
        yield advance
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()
