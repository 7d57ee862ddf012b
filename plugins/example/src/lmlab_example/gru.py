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

    embed_dim: EmbedDim = 96
    dropout: DropoutRate = 0.1

    def network(self, vocabulary_size: int) -> Network:
        return Network(vocabulary_size, self.embed_dim, self.dropout)
