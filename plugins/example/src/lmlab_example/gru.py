"""A GRU language model (Cho et al. 2014). lmlab's trainer adds the softmax, and trains it."""

from torch import Tensor, nn

from lmlab.neural import DropoutRate, EmbedDim, NeuralLanguageModel


class Network(nn.Module):
    def __init__(self, vocabulary_size: int, width: int, dropout: float) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary_size, width)
        self.gru = nn.GRU(width, width, batch_first=True)
        self.dropout = nn.Dropout(dropout)

    def forward(self, ids: Tensor) -> Tensor:
        """(batch, time) ids to (batch, time, width) features."""
        states, _ = self.gru(self.dropout(self.embedding(ids)))
        return self.dropout(states)


class Gru(NeuralLanguageModel):
    """One layer of gated recurrent units, as wide as the embeddings."""

    embed_dim: EmbedDim = None
    dropout: DropoutRate = 0.1

    def widths(self, size: int) -> dict[str, int]:
        """With this, lmlab solves the width, so that all tokenizers get the same compute."""
        return {"embed_dim": size}

    def network(self, vocabulary_size: int) -> Network:
        assert self.embed_dim
        return Network(vocabulary_size, self.embed_dim, self.dropout)
