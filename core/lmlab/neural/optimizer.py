"""Adam (Kingma and Ba 2015), AdamW (Loshchilov and Hutter 2019) and Muon, with the schedule of
the learning rate and clipping.

This calls torch's fused update directly: the classes of `torch.optim` import the compiler, which
takes longer than a small fit.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adam import adam
from torch.optim.adamw import adamw

from lmlab.neural.muon import muon
from lmlab.neural.options import NetworkOptions


def learning_rate(options: NetworkOptions, progress: float) -> float:
    """The rate when this share of training is done."""
    assert options.lr
    if options.schedule == "constant":
        return options.lr
    if progress < options.warmup:
        return options.lr * progress / options.warmup
    return options.lr * (1 - progress) / (1 - options.warmup)


class Optimizer:
    def __init__(
        self,
        module: nn.Module,
        options: NetworkOptions,
        weight_decay: float,
        hidden: Iterable[Tensor] = (),
    ) -> None:
        """`hidden` are the matrices that Muon is for."""
        self.options, self.weight_decay = options, weight_decay
        parameters = list(module.parameters())
        device, sizes = parameters[0].device, [p.numel() for p in parameters]
        # One buffer each for all parameters, so that clipping and zeroing are single passes.
        self.gradient, self.mean, self.square = (
            torch.zeros(sum(sizes), device=device) for _ in range(3)
        )
        self.steps = torch.zeros(len(parameters), device=device)

        for_muon = set(map(id, hidden)) if options.optimizer == "muon" else set()
        # By kind: the parameters, gradients, means, squares and step counts.
        self.groups: dict[str, list[list[Tensor]]] = {}
        pieces = (buffer.split(sizes) for buffer in (self.gradient, self.mean, self.square))
        for parameter, step, *flat in zip(parameters, self.steps, *pieces, strict=True):
            state = [piece.view_as(parameter) for piece in flat]
            parameter.grad = state[0]
            if parameter.requires_grad and parameter.numel():
                kind = "matrices" if parameter.dim() > 1 else "vectors"
                kind = "muon" if id(parameter) in for_muon else kind
                group = self.groups.setdefault(kind, [[] for _ in range(5)])
                for column, tensor in zip(group, [parameter, *state, step], strict=True):
                    column.append(tensor)

    @torch.no_grad()
    def step(self, progress: float) -> None:
        """Update the parameters from their gradients, and clear those."""
        options = self.options
        if options.clip and (norm := float(self.gradient @ self.gradient) ** 0.5) > options.clip:
            self.gradient.mul_(options.clip / norm)
        update = adam if options.optimizer == "adam" else adamw
        lr = learning_rate(options, progress)
        for kind, (parameters, gradients, means, squares, steps) in self.groups.items():
            if kind == "muon":
                muon(parameters, gradients, means, lr, self.weight_decay)
                continue
            update(
                parameters,
                gradients,
                means,
                squares,
                [],
                steps,
                fused=True,
                amsgrad=False,
                maximize=False,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                lr=lr,
                weight_decay=self.weight_decay if kind == "matrices" else 0.0,
            )
        self.gradient.zero_()

    def tensors(self) -> dict[str, Tensor]:
        """What a checkpoint must hold."""
        return {"mean": self.mean, "square": self.square, "steps": self.steps}
