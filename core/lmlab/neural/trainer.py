"""The training loop: minimise NLL = −Σ log P(xₜ | x₁ … xₜ₋₁) by minibatch gradient descent."""

import copy
import math
import time
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import torch
from torch import nn

from lmlab.arrays.kernels import Array
from lmlab.base.context import Context
from lmlab.base.errors import InputError, LmlabError
from lmlab.base.progress import Advance
from lmlab.components.models import TrainingData
from lmlab.data.tokens import Tokens
from lmlab.neural import hardware, weights
from lmlab.neural.batches import Batch, buffers
from lmlab.neural.clusters import Clusters
from lmlab.neural.fitted import FittedNetwork
from lmlab.neural.optimizer import Optimizer
from lmlab.neural.options import NetworkOptions
from lmlab.neural.predictor import Predictor
from lmlab.neural.sizing import sized


def train(model: NetworkOptions, data: TrainingData, context: Context) -> FittedNetwork:
    if not len(data.train):
        raise InputError("the train split is empty")
    with hardware.threads(context.threads):
        fitted = Training(model, data, context).run()
    fitted.use(context)
    return fitted


class Training:
    """One fit. Each epoch has its own seed, so a resumed fit equals an uninterrupted one."""

    def __init__(self, model: NetworkOptions, data: TrainingData, context: Context) -> None:
        self.data, self.context = data, context
        self.device = hardware.find_device(context.device)
        counts = np.zeros(len(data.vocabulary), np.int64)
        for _, targets in buffers(data.train):
            counts += np.bincount(targets, minlength=len(counts))
        clusters = Clusters.of(counts, adaptive=model.softmax == "adaptive")
        with hardware.seeded(0, torch.device("cpu")):  # trying networks out draws random numbers
            self.model, self.costs = sized(model, data, clusters, counts, context.memory)
        self.chosen = {name: value for name, value in self.model if getattr(model, name) != value}
        self.epochs, self.batch_size = self.model.epochs or 1, self.model.batch_size or 1

        self.predictor = self._new_predictor(clusters, counts).to(self.device)
        decay, hidden = self.model.weight_decay or 0, self.predictor.hidden_matrices()
        self.optimizer = Optimizer(self.predictor, self.model, decay, hidden)
        self.best = weights.snapshot(self.predictor.tensors()) if model.patience else {}
        self.average = copy.deepcopy(self._weights()) if model.average else {}
        self.curves: dict[str, list[float]] = {"train": [], "valid": []}
        # The first lines of train show whether an epoch's last steps did harm.
        first = [data.train[line][:64].tolist() for line in range(min(len(data.train), 16))]
        self.probe = Tokens.of(first)
        self.first_loss = max(self.predictor.loss(self.probe), math.log(len(data.vocabulary)))

    def run(self) -> FittedNetwork:
        checkpoint = self.context.checkpoints and self.context.checkpoints / "epoch.safetensors"
        if checkpoint and checkpoint.exists():
            with suppress(InputError):  # a damaged checkpoint costs only the work that it held
                self.curves = weights.load(checkpoint, self._state())
        predictions = self.data.train.predictions
        with self.context.progress(type(self.model).__name__, self.epochs * predictions) as advance:
            advance(self.done * predictions)
            while not self._finished():
                self._epoch(advance)
                if checkpoint and not self._finished():
                    checkpoint.parent.mkdir(parents=True, exist_ok=True)
                    weights.save(checkpoint, self._state(), self.curves)
        if self.best_epoch < self.done:
            weights.assign(self.predictor.tensors(), self.best)
        self.predictor.zero_grad()
        with hardware.seeded(0, torch.device("cpu")):
            flops = self.costs.flops(self.model, self.done)
        facts = {
            "curves": self.curves,
            "best_epoch": self.best_epoch,
            "epochs": self.done,
            "steps": int(self.optimizer.steps.max()),
            "batch_size": self.batch_size,
            "lr": self.model.lr,
            "weight_decay": self.model.weight_decay,
            "train_flops": flops,
            "chosen": self.chosen,
            "device": self.device.type,
            "repeatable": self.device.type == "cpu",
        }
        return FittedNetwork(self.predictor, facts)

    @property
    def done(self) -> int:
        """Epochs finished."""
        return len(self.curves["train"])

    @property
    def best_epoch(self) -> int:
        """The epoch whose weights are kept, counted from 1."""
        valid = self.curves["valid"]
        return 1 + int(np.argmin(valid)) if valid and self.model.patience else self.done

    def _finished(self) -> bool:
        return self.done == self.epochs or 0 < self.model.patience <= self.done - self.best_epoch

    def _new_predictor(self, clusters: Clusters, counts: Array) -> Predictor:
        with hardware.seeded(self._seed(0), torch.device("cpu")):
            predictor = Predictor(self.model, clusters)
            if self.model.init == "xavier":
                predictor.initialise(counts)
        for module in predictor.modules():
            if isinstance(module, nn.Embedding) and self.device.type == "cpu":
                module.sparse = True  # adds to the rows in use, and makes no new table each step
        return predictor

    def _epoch(self, advance: Advance) -> None:
        predictions, seed = self.data.train.predictions, self._seed(self.done + 1)
        total, seen, started = 0.0, 0, time.perf_counter()
        self.predictor.train()
        with hardware.seeded(seed, self.device), torch.enable_grad():
            for batch, targets in self._batches(np.random.default_rng(seed)):
                total += self._backward(batch, targets)
                seen += len(targets)
                self._check(total / seen)
                middle = (seen - len(targets) / 2) / predictions
                self.optimizer.step(progress=(self.done + middle) / self.epochs)
                self._update_average(self.done * predictions + seen, len(targets))
                speed = seen / (time.perf_counter() - started)
                note = f"epoch {self.done + 1}, loss {total / seen:.3f}, {speed:,.0f} tokens/s"
                advance(len(targets), note)
        if self.done + 1 == self.epochs and self.average:
            weights.assign(self._weights(), self.average)
        self._check(self.predictor.loss(self.probe))
        if self.data.valid:
            valid = self.predictor.loss(self.data.valid)
            if not math.isfinite(valid):  # a high loss here may be overfitting, which patience ends
                self._check(valid)
            self.curves["valid"].append(valid)
        self.curves["train"].append(total / seen)
        if self.best_epoch == self.done:
            weights.assign(self.best, self.predictor.tensors())

    def _update_average(self, seen: int, last: int) -> None:
        """Polyak's averaging, in which a step weighs as much as its `last` predictions do."""
        since = seen - (1 - self.model.average) * self.epochs * self.data.train.predictions
        if self.average and since > 0:
            for name, weight in self._weights().items():
                self.average[name].lerp_(weight, min(last / since, 1))

    def _weights(self) -> weights.Tensors:
        return {name: weight.detach() for name, weight in self.predictor.named_parameters()}

    def _batches(self, random: np.random.Generator) -> Iterator[tuple[Batch, Array]]:
        for contexts, targets in buffers(self.data.train, random):
            for batch in self.predictor.reader.batches(contexts, self.batch_size, random):
                yield batch, self.predictor.clusters.ranks[targets[batch.rows]]

    def _backward(self, batch: Batch, targets: Array) -> float:
        """Compute the gradients and return the summed loss."""
        features = self.predictor(batch)
        # Dividing by the full size gives a short batch's tokens no more weight than the others.
        loss, gradient = self.predictor.softmax.backward(features, targets, 1 / self.batch_size)
        features.backward(gradient)
        return loss

    def _check(self, loss: float) -> None:
        if not loss < 2 * self.first_loss + 10:  # NaN fails too
            raise LmlabError(
                f"training diverged in epoch {self.done + 1} (the loss went from "
                f"{self.first_loss:.3g} to {loss:.3g}); "
                f"lower the learning rate from lr={self.model.lr:g}"
            )

    def _seed(self, epoch: int) -> int:
        return int(np.random.SeedSequence([self.context.seed % 2**64, epoch]).generate_state(1)[0])

    def _state(self) -> weights.Tensors:
        parts = {
            "now": self.predictor.tensors(),
            "best": self.best,
            "average": self.average,
            "adam": self.optimizer.tensors(),
        }
        return {f"{part}.{name}": t for part, group in parts.items() for name, t in group.items()}
