"""The memory that reading takes. It grows with the 1-grams and the threads, not with the rest."""

from dataclasses import dataclass

from lmlab import Context, InputError
from lmlab_plugins.language_models.arpa.words import Words

# In bytes.
_PROCESS = 340 << 20  # the interpreter, its libraries, and the rows that are being dealt
_WORD = 300  # a word's Python objects and its places in tables, without its text
_COPIES = 8  # of a word's text
_LEAST, _MOST = 32 << 20, 100 << 20  # for a thread; more would not make it faster


@dataclass(frozen=True)
class Budget:
    threads: int
    per_thread: int

    @classmethod
    def of(cls, context: Context, words: Words) -> "Budget":
        """As many of the context's threads as its memory allows. Refuses too little for one."""
        fixed = _PROCESS + _WORD * len(words.ids) + _COPIES * len(words.names.strings().data)
        if (spare := context.memory - fixed) < _LEAST:
            needed = ((fixed + _LEAST) >> 20) + 1
            raise InputError(f"reading this ARPA file needs --memory {needed}M or more")
        threads = min(context.threads, spare // _LEAST)
        return cls(threads, min(spare // threads, _MOST))

    def rows_in_pile(self, order: int) -> int:
        """The most that a thread has room for. Each row may make a node of 16 bytes at every
        level, and two sorted piles for each thread may wait to be written."""
        return self.per_thread // (40 + 40 * order)
