"""The output layer: a full softmax, or an adaptive one (Grave et al. 2017).

    P(token | h) = P_head(token | h)                              for a token in the head
    P(token | h) = P_head(its cluster | h) · P_cluster(token | h)   for any other

Each factor is softmax(Uh + c) over its own rows of U, so the whole is exactly normalised. Every
cluster keeps the full width of h, which lets U be the embedding table. Tokens are ranks here.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from lmlab.arrays.kernels import Array
from lmlab.neural.products import linear

_FIRST = 1  # START has rank 0 and is never predicted
_LOGITS = 1 << 20  # about the most that are held at once, so that they stay in the cache


class Softmax(nn.Module):
    def __init__(self, width: int, cutoffs: list[int], weight: nn.Parameter | None = None) -> None:
        """`weight` is the embedding table, if that is to serve as U."""
        super().__init__()
        self.cutoffs = cutoffs
        self.spans = [slice(*span) for span in pairwise([_FIRST, *cutoffs])]

        def uniform(*shape: int) -> nn.Parameter:  # as in nn.Linear
            return nn.Parameter(torch.empty(shape).uniform_(-(width**-0.5), width**-0.5))

        self.weight = uniform(cutoffs[-1], width) if weight is None else weight
        self.bias = uniform(cutoffs[-1])
        self.cluster_weight = uniform(len(cutoffs) - 1, width)
        self.cluster_bias = uniform(len(cutoffs) - 1)

    @torch.no_grad()
    def start_from_unigrams(self, counts: Array) -> None:
        """Set the biases so that h = 0 gives the tokens' relative frequencies."""
        smoothed = torch.from_numpy(counts + 0.5)
        totals = torch.stack([smoothed[span].sum() for span in self.spans])
        for cluster, span in enumerate(self.spans):
            self.bias[span] = (
                smoothed[span] / (totals[cluster] if cluster else totals.sum())
            ).log()
        self.cluster_bias.copy_((totals[1:] / totals.sum()).log())

    def distributions(self, features: Tensor) -> Tensor:
        """(rows, vocabulary) probabilities."""
        head, *tails = (
            nn.functional.linear(features, *self._layer(cluster)).softmax(1)
            for cluster in range(len(self.spans))
        )
        direct = self.cutoffs[0] - _FIRST
        tails = [tail * head[:, direct + i, None] for i, tail in enumerate(tails)]
        return torch.cat([head.new_zeros(len(head), _FIRST), head[:, :direct], *tails], 1)

    def mass_of(self, members: Array) -> Callable[[Tensor], Tensor]:
        """A function from features to the probability of the tokens where `members` is true."""
        masks = [self.bias.new_tensor(members[span]) for span in self.spans]
        layers = [self._layer(cluster) for cluster in range(len(self.spans))]
        step = max(_LOGITS // 4 // max(len(bias) for _, bias in layers), 32)

        def mass(features: Tensor) -> Tensor:
            head, *tails = (linear(features, *layer).softmax(1) for layer in layers)
            masses = head[:, : len(masks[0])] @ masks[0]
            for column, (tail, mask) in enumerate(
                zip(tails, masks[1:], strict=True), len(masks[0])
            ):
                masses += head[:, column] * (tail @ mask)
            return masses

        return lambda features: torch.cat([mass(part) for part in features.split(step)])

    def log_probabilities(self, features: Tensor, targets: Array) -> Tensor:
        """(rows,): of each row's target, computing only the clusters that it needs."""
        scores = features.new_zeros(len(targets))
        for cluster, rows, choices in self._choices(targets):
            at, chosen = (torch.as_tensor(a, device=features.device) for a in (rows, choices))
            logits = nn.functional.linear(features[at], *self._layer(cluster))
            scores[at] -= nn.functional.cross_entropy(logits, chosen, reduction="none")
        return scores

    @torch.no_grad()
    def backward(self, features: Tensor, targets: Array, scale: float) -> tuple[float, Tensor]:
        """The summed loss, and the gradient of `scale` times that with respect to `features`.

        The parameters' gradients are added to their `grad`. Written out, ∂loss/∂logits is
        p − onehot(target), made in place; autograd would pass over the logits four more times.
        """
        token_weight, token_bias, cluster_weight, cluster_bias = (
            cast(Tensor, parameter.grad)
            for parameter in (self.weight, self.bias, self.cluster_weight, self.cluster_bias)
        )
        loss = features.new_zeros(())
        gradient = torch.zeros_like(features)
        for cluster, rows, choices in self._choices(targets):
            (weight, bias), span = self._layer(cluster), self.spans[cluster]
            at = torch.as_tensor(rows, device=features.device)
            inputs = features.index_select(0, at)
            errors = torch.mm(inputs, weight.T).add_(bias)  # (rows, choices)
            loss += _to_errors(errors, choices)
            gradient.index_add_(0, at, errors @ weight)

            # In the head, the columns after its own tokens stand for the other clusters.
            own, sums = span.stop - span.start, errors.sum(0)
            token_weight[span].addmm_(errors[:, :own].T, inputs, alpha=scale)
            token_bias[span].add_(sums[:own], alpha=scale)
            if own < len(bias):
                cluster_weight.addmm_(errors[:, own:].T, inputs, alpha=scale)
                cluster_bias.add_(sums[own:], alpha=scale)
        return float(loss), gradient.mul_(scale)

    def _layer(self, cluster: int) -> tuple[Tensor, Tensor]:
        """U and c of one cluster. The head's also have a row for each other cluster."""
        weight, bias = self.weight[self.spans[cluster]], self.bias[self.spans[cluster]]
        if cluster or len(self.spans) == 1:
            return weight, bias
        return torch.cat([weight, self.cluster_weight]), torch.cat([bias, self.cluster_bias])

    def _choices(self, targets: Array) -> Iterator[tuple[int, Array, Array]]:
        """A cluster, rows that choose within it, and what each of them must choose."""
        homes = np.searchsorted(self.cutoffs, targets, side="right")
        in_head = np.where(homes == 0, targets, self.cutoffs[0] + homes - 1)
        for cluster, span in enumerate(self.spans):
            rows = np.flatnonzero(homes == cluster) if cluster else np.arange(len(targets))
            choices = (targets[rows] if cluster else in_head) - span.start
            step = max(_LOGITS // (span.stop - span.start), 128)
            for start in range(0, len(rows), step):
                yield cluster, rows[start : start + step], choices[start : start + step]


def _to_errors(logits: Tensor, choices: Array) -> Tensor:
    """Turn logits into p − onehot(choice) in place, and return the summed loss."""
    torch.softmax(logits, 1, out=logits)
    places = np.arange(len(choices)) * logits.shape[1] + choices
    flat, at = logits.view(-1), torch.as_tensor(places, device=logits.device)
    probabilities = flat.index_select(0, at)
    flat.index_copy_(0, at, probabilities - 1)
    return -probabilities.clamp_(min=1e-37).log_().sum()
