import lmlab
from lmlab_plugins.tokenizers.bpe import Bpe, FittedBpe


class Few(Bpe):
    """A BPE variant: trains on the first three lines."""

    def fit(self, train, context) -> FittedBpe:
        return super().fit(lmlab.Text.of(list(train)[:3]), context)
