"""From an ARPA file to a trie."""

from dataclasses import dataclass
from itertools import takewhile
from operator import methodcaller
from pathlib import Path

import numpy as np

import lmlab
from lmlab import END, RESERVED, START, UNKNOWN, Array, InputError, ragged
from lmlab.arrays import Interner, thread_map, unescape
from lmlab.trie import UNLISTED, Level, Trie
from lmlab_plugins.language_models.arpa.parsing import Block, Reader

_BLOCK = 1 << 16


@dataclass(frozen=True)
class Words:
    """A file's unigrams, and the id of each."""

    names: Interner
    ids: Array
    ordinary: list[bytes]
    """All but the start, end and unknown, as the file writes them, by id from `RESERVED`."""

    @classmethod
    def read(cls, path: Path, encoding: str) -> "Words":
        names = Interner()
        for block in takewhile(lambda block: block.order == 1, Reader(path, encoding)):
            entries, before = block.parse(), len(names)
            found = names.spans(block.data, entries.starts, entries.stops, add=True)
            new = found == before + np.arange(len(found))
            block.require(new, entries.lines, "this word is listed twice")
        listed = list(names.strings())
        if b"</s>" not in listed:
            raise InputError(f"{path} has no </s> among its 1-grams, so it can't end a line")
        unknown = b"<unk>" if b"<unk>" in listed else b"<UNK>"
        marks = {b"<s>": START, b"</s>": END, unknown: UNKNOWN}
        ids = np.array([marks.get(name, -1) for name in listed], np.int32)
        ordinary = [name for name in listed if name not in marks]
        ids[ids < 0] = np.arange(len(ordinary)) + RESERVED
        return cls(names, ids, ordinary)


@dataclass(frozen=True)
class _Section:
    ids: Array  # (order, n-grams)
    probabilities: Array
    backoffs: Array

    @classmethod
    def join(cls, parts: list["_Section"]) -> "_Section":
        columns = zip(
            *((part.ids, part.probabilities, part.backoffs) for part in parts), strict=True
        )
        return cls(*(np.concatenate(column, axis=-1) for column in columns))

    @classmethod
    def unlisted(cls, ids: Array) -> "_Section":
        """N-grams that are only the contexts of longer ones, as pruning leaves them."""
        size = ids.shape[1]
        return cls(ids, np.full(size, UNLISTED, np.float32), np.ones(size, np.float32))


def read(path: Path, encoding: str, threads: int) -> Trie:
    words = Words.read(path, encoding)
    sections = _sections(Reader(path, encoding), words, threads)
    size, first = RESERVED + len(words.ordinary), sections[0]
    weights, backoffs = np.zeros(size, np.float32), np.ones(size, np.float32)
    weights[first.ids[0]], backoffs[first.ids[0]] = first.probabilities, first.backoffs
    bounds = np.array([0, size], np.int32)
    levels = [Level(np.arange(size, dtype=np.int32), weights, bounds, np.zeros(1, np.float32))]
    context_backoffs = [backoffs]
    while (n := len(levels)) < len(sections):
        section = sections[n]
        parents = _contexts(levels, section.ids, threads)
        if (parents < 0).any():  # add the missing contexts, and build their level again
            missing = _Section.unlisted(np.unique(section.ids[:-1, parents < 0], axis=1))
            sections[n - 1] = _Section.join([sections[n - 1], missing])
            del levels[-1], context_backoffs[-1]
            continue
        order, keys = _sorted(parents, section.ids[-1])
        columns = section.probabilities, section.backoffs
        weights, backoffs = thread_map(methodcaller("take", order), columns, threads)
        if len(twice := order[1:][keys[1:] == keys[:-1]]):
            names = lmlab.Vocabulary.of(map(unescape, words.ordinary)).names()
            ngram = " ".join(names[token] for token in section.ids[:, twice[0]])
            raise InputError(f"{path} lists the {n + 1}-gram '{ngram}' twice")
        children = np.bincount(keys >> 32, minlength=len(context_backoffs[-1]))
        starts = ragged.offsets_of(children).astype(np.int32)
        levels.append(Level(keys.astype(np.int32), weights, starts, context_backoffs[-1]))
        context_backoffs.append(backoffs)
    return Trie(levels, [1.0] * len(levels), "back-off")


def _sorted(parents: Array, tokens: Array) -> tuple[Array, Array]:
    """The order of the n-grams by context and then token, and their keys in that order."""
    keys = parents.astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(keys), dtype=np.int32)
    keys.sort()  # several times faster than argsort
    order = keys.astype(np.int32)
    keys += tokens.take(order) - order
    if (keys[1:] >= keys[:-1]).all():  # as in most files
        return order, keys
    again = np.argsort(keys, kind="stable")
    return order[again], keys[again]


def _sections(reader: Reader, words: Words, threads: int) -> list[_Section]:
    def convert(block: Block) -> tuple[int, int, _Section]:
        entries = block.parse()
        found = words.names.spans(block.data, entries.starts, entries.stops, add=False)
        found = np.ascontiguousarray(found.reshape(-1, block.order).T)
        block.require(found.min(axis=0) >= 0, entries.lines, "a word is not among the 1-grams")
        section = _Section(words.ids.take(found), entries.probabilities, entries.backoffs)
        # No line holds the start anywhere but first, so such n-grams are never looked up.
        if not (kept := (section.ids[1:] != START).all(axis=0)).all():
            section = _Section(*(array[..., kept] for array in vars(section).values()))
        return block.order, len(kept), section

    parts: dict[int, list[_Section]] = {}
    counts: dict[int, int] = {}
    for order, count, section in thread_map(convert, reader, threads):
        parts.setdefault(order, []).append(section)
        counts[order] = counts.get(order, 0) + count
    sections = []
    for order, declared in enumerate(reader.declared, 1):
        if (found := counts.get(order, 0)) != declared:
            problem = f"{found} {order}-grams end here, and the header says {declared}"
            raise InputError(f"{reader.path}, line {reader.heads[order]}: {problem}")
        nothing = _Section.unlisted(np.empty((order, 0), np.int32))
        sections.append(_Section.join([nothing, *parts.pop(order, [])]))
    return sections


def _contexts(levels: list[Level], ids: Array, threads: int) -> Array:
    """The node of each n-gram without its last token; negative where the trie lacks it."""

    def descend(first: int) -> Array:
        nodes, *rest = ids[:-1, first : first + _BLOCK]
        for level, tokens in zip(levels[1:], rest, strict=True):
            nodes = level.children(nodes, tokens)
        return nodes

    blocks = thread_map(descend, range(0, ids.shape[1], _BLOCK), threads)
    return np.concatenate([np.empty(0, np.int32), *blocks])
