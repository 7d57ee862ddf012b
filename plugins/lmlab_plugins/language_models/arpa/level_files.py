"""The levels of a trie, written to disk pile by pile."""

from pathlib import Path

import numpy as np

from lmlab import ragged
from lmlab.arrays import ArrayFile, narrowest
from lmlab.trie import Level
from lmlab_plugins.language_models.arpa.sorting import Nodes


class LevelFiles:
    def __init__(self, folder: Path, order: int, vocabulary_size: int) -> None:
        def files(dtype: type) -> list[ArrayFile]:
            return [ArrayFile(folder, dtype) for _ in range(order)]

        self._tokens, self._starts = files(narrowest(vocabulary_size - 1)), files(np.int32)
        self._weights, self._backoffs = files(np.float32), files(np.float32)
        self._starts[0].append(np.zeros(1))
        self._backoffs[0].append(np.zeros(1))

    def append(self, levels: list[Nodes], shared: int) -> None:
        """In the first `shared` levels, the pile's one node was written with an earlier pile."""
        for n, nodes in enumerate(levels[shared:], shared):
            self._tokens[n].append(nodes.tokens)
            self._weights[n].append(nodes.weights)
            if n + 1 < len(self._tokens):  # the nodes are the next level's contexts
                children = (
                    levels[n + 1].children if levels[n + 1 :] else np.zeros_like(nodes.tokens)
                )
                starts = ragged.offsets_of(children)[:-1] + self._tokens[n + 1].size
                self._starts[n + 1].append_growing(starts)
                self._backoffs[n + 1].append(nodes.backoffs)

    def finish(self) -> list[Level]:
        for tokens, starts in zip(self._tokens, self._starts, strict=True):
            starts.append_growing(np.array([tokens.size]))
        by_level = zip(self._tokens, self._weights, self._starts, self._backoffs, strict=True)
        return [Level(*(file.finish() for file in files)) for files in by_level]
