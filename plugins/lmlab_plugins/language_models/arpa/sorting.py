"""From one pile of n-grams to its part of each level of the trie.

The rows are sorted by their first token, then by the node that this gave them and their second
token, and so on. Each distinct pair of a node and a token is a node of the next level. It has the
numbers of the row that ends there. If none does, it is a context that pruning left unlisted.
"""

from dataclasses import dataclass

import numpy as np

from lmlab import Array, kernel
from lmlab.trie import UNLISTED
from lmlab_plugins.language_models.arpa.piles import NUMBERS, Pile

u64 = np.uint64


@dataclass(frozen=True)
class Nodes:
    """One pile's part of one level."""

    tokens: Array
    weights: Array
    backoffs: Array
    children: Array  # by node of the level above: how many of these it has


class Repeated(Exception):
    """Its argument is the ids of an n-gram that two rows have."""


def most_rows(vocabulary_size: int) -> int:
    """A key has 64 bits for a node, a token and a row, and there are no more nodes than rows."""
    return 1 << (64 - vocabulary_size.bit_length()) // 2


def sort(pile: Pile, vocabulary_size: int) -> list[Nodes]:
    """The nodes of each level, down to the pile's highest order."""
    tables, size = pile.read(), len(pile)
    bits = vocabulary_size.bit_length(), (size - 1).bit_length()
    keys, nodes, contexts = np.empty(size, u64), np.zeros(size, np.int32), 1
    levels: list[Nodes] = []
    while tables:
        column, first = len(levels), 0
        for table in tables:
            rows = slice(first, first + len(table))
            _pack(nodes[rows], table, column, first, *bits, keys[rows])
            first = rows.stop
        keys.sort()
        tokens, children = np.empty(len(keys), np.int32), np.zeros(contexts, np.int32)
        contexts = _number(keys, *bits, nodes, tokens, children)
        weights, backoffs = np.full(contexts, UNLISTED, np.float32), np.ones(contexts, np.float32)
        if tables[0].shape[1] - NUMBERS == column + 1:
            ending = tables.pop(0)
            if (twice := _fill(ending.view(np.float32), nodes, weights, backoffs)) >= 0:
                raise Repeated(ending[twice, :-NUMBERS])
            keys, nodes = keys[len(ending) :], nodes[len(ending) :]
        levels.append(Nodes(tokens[:contexts], weights, backoffs, children))
    return levels


@kernel
def _pack(
    nodes: Array, table: Array, column: int, first: int, token_bits: int, row_bits: int, keys: Array
) -> None:
    for i in range(len(keys)):
        pair = u64(nodes[i]) << u64(token_bits) | u64(table[i, u64(column)])
        keys[i] = pair << u64(row_bits) | u64(first + i)


@kernel
def _number(
    keys: Array, token_bits: int, row_bits: int, nodes: Array, tokens: Array, children: Array
) -> int:
    """Give each row the node of its pair, and return the number of nodes. `keys` is sorted."""
    row_mask, token_mask = u64((1 << row_bits) - 1), u64((1 << token_bits) - 1)
    node, before = -1, ~(keys[0] >> u64(row_bits))
    for i in range(len(keys)):
        pair = keys[i] >> u64(row_bits)
        new, before = pair != before, pair
        node += new
        children[pair >> u64(token_bits)] += new
        tokens[u64(node)], nodes[keys[i] & row_mask] = pair & token_mask, node
    return node + 1


@kernel
def _fill(table: Array, nodes: Array, weights: Array, backoffs: Array) -> int:
    """Give each row's numbers to its node. Returns a row whose node had some already, or -1."""
    last = u64(table.shape[1] - 1)
    for row in range(len(table)):
        node = u64(nodes[row])
        if weights[node] != UNLISTED:
            return row
        weights[node], backoffs[node] = table[row, last - u64(1)], table[row, last]
    return -1
