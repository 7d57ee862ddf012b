"""Ragged arrays, kernels and saving. The names here are public, for plugins that need speed."""

from lmlab.arrays.arrayfile import ArrayFile, index_type, narrowest, release
from lmlab.arrays.interning import Interner, hash_spans, hash_strings
from lmlab.arrays.kernels import Kernel, prefetch, thread_map
from lmlab.arrays.stored import save_in
from lmlab.arrays.strings import escape, unescape

__all__ = [
    "ArrayFile",
    "Interner",
    "Kernel",
    "escape",
    "hash_spans",
    "hash_strings",
    "index_type",
    "narrowest",
    "prefetch",
    "release",
    "save_in",
    "thread_map",
    "unescape",
]
