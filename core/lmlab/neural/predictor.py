"""A plugin's network joined to the softmax: the whole model, from contexts to probabilities."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lmlab.arrays.kernels import Array
from lmlab.base.errors import LmlabError
from lmlab.components.component import methods
from lmlab.data.tokens import Contexts, Tokens
from lmlab.neural.batches import Batch, buffers
from lmlab.neural.clusters import Clusters
from lmlab.neural.options import NetworkOptions
from lmlab.neural.softmax import Softmax

_SCORING_BATCH = 2048


class Predictor(nn.Module):
    def __init__(self, model: NetworkOptions, clusters: Clusters) -> None:
        super().__init__()
        self.clusters = clusters
        self.reader = methods(model).reader()
        self.network = model.network(len(clusters.ranks))
        width = self._feature_width(type(model).__name__)
        tied = self.embedding.get_parameter("weight") if model.tie else None
        self.projection: nn.Module = nn.Identity()
        if tied is not None and width != tied.shape[1]:
            self.projection = nn.Linear(width, tied.shape[1], bias=False)
            width = tied.shape[1]
        self.softmax = Softmax(width, clusters.cutoffs, tied)

    @property
    def embedding(self) -> nn.Embedding:
        assert isinstance(self.network.embedding, nn.Embedding)
        return self.network.embedding

    @property
    def size(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    @property
    def device(self) -> torch.device:
        return self.embedding.weight.device

    def hidden_matrices(self) -> list[Tensor]:
        """The network's, without its embedding tables."""
        tables = {id(m.weight) for m in self.network.modules() if isinstance(m, nn.Embedding)}
        return [p for p in self.network.parameters() if p.dim() == 2 and id(p) not in tables]

    def initialise(self, counts: Array) -> None:
        """Xavier matrices (Glorot and Bengio 2010); vectors, and matrices of zeros, stay as the
        network set them."""
        for module in chain(self.network.modules(), [self.projection]):
            for parameter in module.parameters(recurse=False):
                if parameter.dim() < 2 or not parameter.requires_grad:
                    continue
                if isinstance(module, nn.Embedding):  # Xavier's would shrink with the vocabulary
                    nn.init.normal_(parameter, std=0.1)
                elif parameter.any():
                    nn.init.xavier_uniform_(parameter)
        self.softmax.start_from_unigrams(self.clusters.by_rank(counts))

    def forward(self, batch: Batch) -> Tensor:
        """(batch.rows, features)"""
        inputs = torch.as_tensor(self.clusters.ranks[batch.inputs], device=self.device)
        features = self.projection(self.network(inputs))
        if batch.picks is None:
            return features
        picks = torch.as_tensor(batch.picks, device=self.device)
        return features.flatten(0, 1).index_select(0, picks)

    @torch.no_grad()
    def scores(self, contexts: Contexts, targets: Array) -> Array:
        """The log-probability of each target."""
        scores, ranks = np.empty(len(contexts)), self.clusters.ranks[targets]
        for rows, features in self._features(contexts):
            scores[rows] = self.softmax.log_probabilities(features, ranks[rows]).cpu().numpy()
        return scores

    @torch.no_grad()
    def scores_with_mass(self, tokens: Tokens, members: Array, at: Array) -> tuple[Array, Array]:
        """See `FittedLanguageModel.score_with_mass`."""
        scores, masses = np.empty((2, tokens.predictions))
        wanted, first = np.isin(np.arange(tokens.predictions), at), 0
        mass_of = self.softmax.mass_of(self.clusters.by_rank(members))
        for contexts, targets in buffers(tokens):
            for rows, features in self._features(contexts):
                found = self.softmax.log_probabilities(features, self.clusters.ranks[targets[rows]])
                scores[first + rows] = found.cpu().numpy()
                (chosen,) = np.nonzero(wanted[first + rows])
                masses[first + rows[chosen]] = mass_of(features[chosen]).cpu().numpy()
            first += len(contexts)
        return scores, masses[at]

    def loss(self, tokens: Tokens) -> float:
        """Nats per prediction."""
        return -sum(self.scores(*buffer).sum() for buffer in buffers(tokens)) / tokens.predictions

    @torch.no_grad()
    def distributions(self, contexts: Contexts) -> Array:
        """(contexts, vocabulary), by id."""
        by_rank = np.empty((len(contexts), len(self.clusters.ranks)))
        for rows, features in self._features(contexts):
            by_rank[rows] = self.softmax.distributions(features).cpu().numpy()
        return self._by_id(by_rank)

    @torch.no_grad()
    def advance(self, ids: Array, state: Any, kept: Array) -> tuple[Array, Any]:
        """A `stepping.Advance`, for a network that has an `advance` method."""
        network: Any = self.eval().network
        if state is not None and not np.array_equal(kept, np.arange(len(state[0]))):
            state = [tensor[torch.as_tensor(kept, device=self.device)] for tensor in state]
        inputs = torch.as_tensor(self.clusters.ranks[ids], device=self.device)
        features, state = network.advance(inputs, state)
        by_rank = self.softmax.distributions(self.projection(features[:, -1]))
        return self._by_id(by_rank.cpu().numpy().astype(np.float64)), state

    def tensors(self) -> dict[str, Tensor]:
        """Everything to save, with tied weights once."""
        return dict(chain(self.named_parameters(), self.named_buffers()))

    def _by_id(self, by_rank: Array) -> Array:
        by_rank /= by_rank.sum(1, keepdims=True)  # float32 sums to 1 only within 1e-6
        return by_rank.take(self.clusters.ranks, axis=1)

    def _features(self, contexts: Contexts) -> Iterator[tuple[Array, Tensor]]:
        self.eval()
        for batch in self.reader.batches(contexts, _SCORING_BATCH):
            yield batch.rows, self(batch)

    @torch.no_grad()
    def _feature_width(self, owner: str) -> int:
        """Try the network once, and say what is wrong if it breaks the contract."""
        size, embedding = len(self.clusters.ranks), getattr(self.network, "embedding", None)
        if not isinstance(embedding, nn.Embedding) or embedding.num_embeddings != size:
            raise LmlabError(
                f"the network of {owner} must hold an nn.Embedding(vocabulary_size, …) "
                "called 'embedding'"
            )
        batch = next(self.reader.batches(Contexts.of([[]]), 1))
        features = self.network.eval()(torch.as_tensor(batch.inputs).long())
        axes = ("batch", "features") if batch.picks is None else ("batch", "time", "features")
        if not isinstance(features, Tensor) or features.dim() != len(axes):
            raise LmlabError(f"the network of {owner} must return one ({', '.join(axes)}) tensor")
        return features.shape[-1]
