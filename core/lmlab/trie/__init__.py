"""Counting and looking up n-grams: the engine under the speller and the count-based models."""

from lmlab.trie.counting import Counts, Smoothing, count
from lmlab.trie.model import MAX_ORDER, UNLISTED, Level, Trie

__all__ = ["MAX_ORDER", "UNLISTED", "Counts", "Level", "Smoothing", "Trie", "count"]
