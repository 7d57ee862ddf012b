"""Counting and looking up n-grams: the engine under the speller and the count-based models."""

from lmlab.trie.counting import count, count_orders, count_rising
from lmlab.trie.model import MAX_ORDER, UNLISTED, Level, Trie
from lmlab.trie.smoothing import Counts, Smoothing

__all__ = [
    "MAX_ORDER",
    "UNLISTED",
    "Counts",
    "Level",
    "Smoothing",
    "Trie",
    "count",
    "count_orders",
    "count_rising",
]
