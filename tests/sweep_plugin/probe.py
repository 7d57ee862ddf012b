"""A plugin whose fits can be counted, held up and made to fail. Tests load a copy of its folder."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
import probe_settings

import lmlab

SIGNALS = Path(__file__).parent / "signals"


@dataclass(frozen=True, eq=False)
class Frequencies(lmlab.FittedLanguageModel):
    probabilities: np.ndarray

    def next_probabilities(self, contexts):
        return np.tile(self.probabilities, (len(contexts), 1))


class Probe(lmlab.LanguageModel):
    """Add-k unigrams. A fault strikes only while the file `signals/armed` exists."""

    deterministic: ClassVar[bool] = True
    k: int = 1
    fault: Literal["off", "raise", "exit", "die", "hang", "scribble"] = "off"

    def fit(self, data, context) -> Frequencies:
        with (SIGNALS / "fits").open("a") as log:
            print(self.k, os.getpid(), context.threads, file=log)
        if self.fault != "off" and (SIGNALS / "armed").exists():
            self._strike(data)
        counts = np.bincount(data.train.targets(), minlength=len(data.vocabulary))
        counts = counts + self.k * probe_settings.SCALE + self.noise(context, len(counts))
        counts[lmlab.START] = 0
        return Frequencies(counts / counts.sum())

    def noise(self, context, size):
        return 0.0

    def _strike(self, data):
        if self.fault == "scribble":
            data.train.ids[:] = data.train.ids[0]
            return
        if self.fault == "raise":
            raise ValueError("no luck")
        if self.fault == "exit":
            raise SystemExit(3)
        if self.fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        (SIGNALS / f"hanging-{os.getpid()}").touch()
        while (SIGNALS / "armed").exists():
            time.sleep(0.02)


class Noisy(Probe):
    """The same, but for noise from the seed."""

    deterministic: ClassVar[bool] = False

    def noise(self, context, size):
        return 50 * np.random.default_rng(context.seed).random(size)
