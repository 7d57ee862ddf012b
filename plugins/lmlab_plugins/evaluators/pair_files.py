"""The layouts in which minimal pairs are published. Each reader yields good, bad and paradigm."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from statistics import median

from lmlab import InputError
from lmlab.data import Column, Table, read_lines

Pair = tuple[str, str, str]

_HEADINGS = (
    ("good", "bad"),
    ("sentence_good", "sentence_bad"),  # BLiMP
    ("good_sentence", "bad_sentence"),  # TurBLiMP, JBLiMP
    ("source_sentence", "target_sentence"),  # RuBLiMP
    ("sen", "wrong_sen"),  # MultiBLiMP
    ("grammatical", "ungrammatical"),
    ("acceptable", "unacceptable"),
    ("correct", "incorrect"),
)
GOOD, BAD = zip(*_HEADINGS, strict=True)
PARADIGM = ("paradigm", "UID", "PID")

_IS_GOOD = {"true": True, "1": True, "false": False, "0": False}
_SENTENCE_ENDS = tuple(".!?。！？؟।")
_ALTERNATING = "layout=good-bad or layout=bad-good, to say which of each two lines is the good one"


def in_columns(table: Table, columns: Sequence[Column]) -> Iterator[Pair]:
    """A pair in each row."""
    named = table.keyed or table.has(columns) or columns[0].given or columns[1].given
    if table.width and not named:
        _check_two_sentences(table)
    for line, cells in table.rows(columns, ordered=True, starts_with_item=_starts_with_sentence):
        good, bad, paradigm = ((cell or "").strip() for cell in cells)
        if not (good and bad):
            raise InputError(f"{table.path}, line {line}: a sentence of the pair is missing")
        yield good, bad, paradigm


def labelled(table: Table, columns: Sequence[Column]) -> Iterator[Pair]:
    """A sentence and its label in each row, as in CLAMS. A good one is followed by its bad ones."""
    good, unpaired = None, None
    for line, cells in table.rows(columns, starts_with_item=_starts_with_label):
        sentence, label, paradigm = ((cell or "").strip() for cell in cells)
        is_good = _IS_GOOD.get(label.lower())
        if is_good is None or not sentence:
            found = f"expected a sentence and True, False, 1 or 0, not {[sentence, label]}"
            raise InputError(f"{table.path}, line {line}: {found}")
        if is_good and unpaired:
            break
        if is_good:
            good, unpaired = sentence, line
        elif good is None:
            raise InputError(f"{table.path}, line {line}: a bad sentence comes before any good one")
        else:
            unpaired = None
            yield good, sentence, paradigm
    if unpaired:
        raise InputError(f"{table.path}, line {unpaired}: no bad sentence follows this good one")


def alternating(path: Path, encoding: str, good_first: bool) -> Iterator[Pair]:
    """A sentence on each line, as in Zorro."""
    lines = [line.strip() for line in read_lines(path, encoding) if line.strip()]
    if len(lines) % 2:
        raise InputError(f"{path} has {len(lines)} sentences, so one of them has no partner")
    if any("\t" in line for line in lines):
        raise InputError(f"{path} has tabs, so it is a table; leave out layout=")
    for first, second in zip(lines[::2], lines[1::2], strict=True):
        yield (first, second, "") if good_first else (second, first, "")


def _check_two_sentences(table: Table) -> None:
    """Two columns are a pair only if they are alike, which an id and a sentence are not."""
    if table.width == 1:
        raise table.refusal("has one sentence a line", f"give {_ALTERNATING}")
    rows = [cells for cells in table.head if len(cells) > 1]
    likeness = median(SequenceMatcher(None, cells[0], cells[1]).quick_ratio() for cells in rows)
    if table.width == 2 and likeness >= 0.6:
        return
    if table.width == 2 and all(cells[0].lower() in ("true", "false") for cells in rows):
        raise table.refusal("has a label and one sentence a line", "give label=1:sentence=2")
    raise table.refusal(
        "has no known headings, and is not just two columns of like sentences",
        "give good=N:bad=N, where N is a column's heading or its number from 1; for one sentence "
        f"a line, give sentence=N:label=N, or {_ALTERNATING}",
    )


def _starts_with_sentence(rows: list[list[str]]) -> bool:
    """A heading has no full stop, and is shorter than the sentences or in another script."""

    def shape(text: str) -> tuple[bool, int, bool]:
        words = min(len(text.split()), 3)
        return text.endswith(_SENTENCE_ENDS), words, words < 3 and text.isascii()

    first, *rest = (shape(cells[0]) for cells in rows)
    return rows[0][0].endswith(_SENTENCE_ENDS) or not rest or first in rest


def _starts_with_label(rows: list[list[str]]) -> bool:
    return rows[0][1].lower() in _IS_GOOD
