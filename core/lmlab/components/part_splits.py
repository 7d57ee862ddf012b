"""Reading the parts of a corpus, and giving each its train, valid and test lines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.arrayfile import RaggedFile
from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.base import digests
from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.components import alignment, few_documents, splits
from lmlab.components.corpus import Corpus
from lmlab.components.rows import Rows, batches
from lmlab.components.splits import NAMES

_BATCH = 1 << 22  # bytes
_ASK = "give aligned=true if the files are translations line by line, or else aligned=false"


@dataclass(frozen=True)
class Selection:
    """Some of a part's lines, which stay on disk until they are mixed."""

    lines: Strings
    rows: Array

    @classmethod
    def of(cls, lines: Strings, rows: Array | None = None) -> "Selection":
        """Without the blank lines."""
        filled = lines.lengths > 0
        return cls(lines, np.flatnonzero(filled) if rows is None else rows[filled[rows]])


@dataclass
class PartSplits:
    lines: dict[str, dict[str, Selection]] = field(default_factory=dict)
    """By split and then by part."""
    copies_left_out: dict[str, int] = field(default_factory=dict)
    alignments: dict[str, str] = field(default_factory=dict)
    """As in `Splits`."""


def read(
    parts: Mapping[str, Corpus],
    used: Sequence[str],
    aligned: bool | None,
    cut: bool,
    context: Context,
) -> PartSplits:
    by_split: dict[str, dict[str, Strings]] = {}
    with context.progress("reading the corpus", len(parts)) as advance:
        for name, part in parts.items():
            for split, rows in splits.open_streams(part).items():
                lines = _lines(part, rows, context)
                if not len(lines.data):
                    raise InputError(f"the part {name} has no {split} text; fill or remove it")
                by_split.setdefault(split, {})[name] = lines
            advance(1, name)
    given = {name: [split for split in by_split if name in by_split[split]] for name in parts}
    to_cut = [name for name in parts if cut and given[name] == ["train"]]
    rows_of = {s: _aligned_rows(by_split[s], list(parts), aligned, bool(to_cut)) for s in by_split}
    found = PartSplits()
    if len(to_cut) == len(parts) and (count := rows_of["train"]):
        whole = {name: lines.slice(0, count) for name, lines in by_split["train"].items()}
        chosen, copies = alignment.split_rows(whole)
        for split, numbers in zip(NAMES, chosen, strict=True):
            _add_aligned(found, split, whole, numbers, used)
        found.copies_left_out = {s: n * len(used) for s, n in zip(NAMES[1:], copies, strict=True)}
        return found
    for split, lines_of in by_split.items():
        if count := rows_of[split]:
            _add_aligned(found, split, lines_of, np.arange(count), used)
        else:
            found.lines[split] = {n: Selection.of(lines_of[n]) for n in used if n in lines_of}
    has_valid = to_cut or "valid" in by_split  # then every part needs one, to be scored at all
    for name in used:
        if name in to_cut:
            _cut(found, name, NAMES, context)
        elif has_valid and "valid" not in given[name] and "train" in given[name]:
            _cut(found, name, ("train", "valid", "train"), context)
    found.lines = {split: lines_of for split, lines_of in found.lines.items() if lines_of}
    return found


def _lines(part: Corpus, rows: Rows, context: Context) -> Strings:
    """With the blank ones, which hold the place of a missing translation."""
    file = RaggedFile(context.scratch, np.uint8)
    for lines, _ in batches(part, rows, context.threads, with_blanks=True):
        file.append(lines.data, lines.offsets)
    return Strings(*file.finish())


def _aligned_rows(
    parts: Mapping[str, Strings], names: Sequence[str], aligned: bool | None, will_cut: bool
) -> int | None:
    """The number of rows, if the parts are aligned. Doubt stops only a run that cuts them."""
    if aligned is False:
        return None
    rows = alignment.common_rows(parts) if len(parts) == len(names) else None
    if aligned and rows is None:
        lacking = [f"{name} lacks a split that others have" for name in names if name not in parts]
        cause = lacking[0] if lacking else alignment.describe_lengths(parts)
        raise InputError(f"the parts can't be aligned: {cause}; a gap needs a blank line")
    if aligned or len(names) < 2:
        return rows if aligned else None
    if rows is None:
        if will_cut and (sign := alignment.sign_for(parts)):
            remedy = "translations need equally many lines, with blank ones for gaps"
            raise InputError(f"{sign}; {remedy}, and other parts need aligned=false")
        return None
    if (sign := alignment.sign_against(parts, rows)) and will_cut:
        raise InputError(f"every part has {rows:,} lines, but {sign}; {_ASK}")
    return None if sign or rows < few_documents.FEW else rows


def _add_aligned(
    found: PartSplits, split: str, parts: Mapping[str, Strings], rows: Array, used: Sequence[str]
) -> None:
    found.lines[split] = {name: Selection.of(parts[name], rows) for name in used}
    filled = np.stack([lines.lengths[rows] > 0 for lines in parts.values()])
    if (filled == filled[0]).all():  # a gap in one language leaves it with other sentences
        arrays = [rows, *(lines.offsets for lines in parts.values())]
        found.alignments[split] = digests.of_value([digests.of_bytes(a.data) for a in arrays])


def _cut(found: PartSplits, part: str, names: tuple[str, ...], context: Context) -> None:
    """Split one part's train as it would be split as a corpus of its own."""
    train = found.lines["train"][part]
    runs = ragged.row_ranges(ragged.offsets_of(train.lines.lengths[train.rows]), _BATCH)
    read = ((train.lines.take(train.rows[start:stop]), None) for start, stop in runs)
    made = splits.deal(read, names, context)
    for split in dict.fromkeys(names):
        if not getattr(made, split):
            remedy = "give it more lines, or a folder with train, valid and test files"
            raise InputError(f"the part {part} is too small to get a {split} line; {remedy}")
        found.lines.setdefault(split, {})[part] = Selection.of(made[split].lines)
    for split, copies in made.copies_left_out.items():
        found.copies_left_out[split] = found.copies_left_out.get(split, 0) + copies
