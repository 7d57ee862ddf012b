"""The speller, which makes a model pay for the text of each unknown token.

It can decide a ranking, so it is fixed: an order-5 Witten-Bell model over 256 bytes and an end
mark that backs off to the uniform distribution.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.components.fitted_models import Stateless, Stepper
from lmlab.data.tokens import END, Tokens
from lmlab.data.vocabulary import Vocabulary
from lmlab.trained.sampling import Sampling
from lmlab.trie import Smoothing, Trie, count

ORDER = 5
FIRST_BYTE = END + 1  # the id of the byte 0: the speller has no unknown


@dataclass(frozen=True, eq=False)
class Speller(Stored):
    trie: Trie

    @classmethod
    def fit(cls, train: Tokens, vocabulary: Vocabulary, context: Context) -> "Speller":
        """Fit on the training tokens that became unknown or, if none did, on the rarest."""
        examples = train.unknown
        if not len(examples):
            counts = train.counts(len(vocabulary))
            rarest = counts[counts > 0].min(initial=train.predictions + 1)
            examples = vocabulary.pieces.take(counts == rarest)
        counted = count(_as_bytes(examples), FIRST_BYTE + 256, ORDER, context)
        return cls(counted.smooth([Smoothing(per_type=1)] * ORDER))

    def score(self, pieces: Strings) -> Array:
        """The natural log-probability of each piece's bytes and its end."""
        spelled = _as_bytes(pieces)
        return ragged.row_sums(self.trie.score(spelled), spelled.prediction_offsets)

    def sample(self, sampling: Sampling, rngs: Sequence[np.random.Generator]) -> list[bytes]:
        """A made-up piece for each generator."""
        short = sampling.model_copy(update={"max_tokens": 40})
        drawn = short.continuations(self._stepper, [], rngs, FIRST_BYTE + 256)
        return [bytes(token - FIRST_BYTE for token in ids) for ids in drawn]

    def _stepper(self) -> Stepper:
        return Stateless(self.trie.next_probabilities)


def _as_bytes(pieces: Strings) -> Tokens:
    return Tokens(np.add(pieces.data, FIRST_BYTE, dtype=np.int32), pieces.offsets)
