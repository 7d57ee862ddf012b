"""Scoring with a `transformers` model, in float32.

A line or document begins with the model's start token, or else its end token. One that is longer
than the window is read in windows that advance by half, so every token sees at least half a window.
"""

import json
import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

import lmlab
from lmlab import END, RESERVED, START, UNKNOWN, Array, Contexts, Stepper, Tokens
from lmlab.neural import Prefixes, computing, stepper
from lmlab_plugins.language_models import hf_network
from lmlab_plugins.language_models.hf_marks import Marks, config_ids

_BATCH_TOKENS = 512  # their logits take 100 MB with a vocabulary of 50,000


class FittedHf(lmlab.FittedLanguageModel):
    def __init__(
        self, files: list[Path], ids: Array, window: int | None, marks: Marks | None
    ) -> None:
        self.files = files
        self.ids = ids
        """Maps each of the model's token ids to lmlab's id."""
        self.window = window
        self.marks = marks
        """None in a model saved by lmlab 0.1, which took them from the config."""

    def save(self, folder: Path) -> None:
        np.save(folder / "ids.npy", self.ids)
        (folder / "marks.json").write_text(json.dumps(self.marks))
        (folder / "pretrained").mkdir()
        for file in self.files:
            shutil.copyfile(file, folder / "pretrained" / file.name)

    @classmethod
    def restore(cls, folder: Path, window: int | None) -> "FittedHf":
        files, path = sorted((folder / "pretrained").iterdir()), folder / "marks.json"
        saved = json.loads(path.read_bytes()) if path.exists() else None
        return cls(files, np.load(folder / "ids.npy"), window, Marks(*saved) if saved else None)

    def summary(self) -> dict[str, Any]:
        return {"parameters": self._network.num_parameters(), "context_tokens": self._reader.length}

    def next_probabilities(self, contexts: Contexts) -> Array:
        probabilities = np.zeros((len(contexts), len(self._numbering[0])))
        for rows, logits, places in self._logits(contexts):
            probabilities[rows] = self._probabilities(logits[places])
        return probabilities

    def stepper(self) -> Stepper:
        def advance(ids: Array, state: Any, kept: Array) -> tuple[Array, Any]:
            with computing(self._network, self.context) as device:
                theirs = torch.as_tensor(self._numbering[0][ids], device=device)
                logits, state = hf_network.advance(self._network, theirs, state, kept)
                return self._probabilities(logits), state

        return stepper(self._reader, advance)

    def first_token_needed(self, position: int) -> int:
        return self._reader.first_token_needed(position)

    def score(self, tokens: Tokens) -> Array:
        nothing = np.zeros(len(self._numbering[0]), np.bool_)
        return self.score_with_mass(tokens, nothing, np.empty(0, np.int64))[0]

    def mass(self, tokens: Tokens, members: Array, at: Array) -> Array:
        return self.score_with_mass(tokens, members, at)[1]

    def score_with_mass(self, tokens: Tokens, members: Array, at: Array) -> tuple[Array, Array]:
        theirs, others = self._numbering
        mask = (others & members[UNKNOWN]).astype(np.float32)
        known = np.setdiff1d(np.r_[END, RESERVED : len(theirs)], self._end_as_text)
        mask[theirs[known]] = members[known]
        targets, (scores, masses) = tokens.targets(), np.empty((2, tokens.predictions))
        for rows, logits, places in self._logits(tokens.contexts()):
            chosen = logits[places, theirs[targets[rows]]]
            unknown = targets[rows] == UNKNOWN
            chosen[unknown] = logits[places[unknown]][:, others].logsumexp(1)
            # In place and with the padding, since copying the logits takes longer than all this.
            highest = logits.amax(1)
            weights = logits.sub_(highest[:, None]).exp_()
            totals = weights.sum(1)
            scores[rows] = (chosen - (highest + totals.log())[places]).cpu().numpy()
            if len(at):
                masses[rows] = (weights @ weights.new_tensor(mask) / totals)[places].cpu().numpy()
        scores[np.isin(targets, self._end_as_text)] = -np.inf
        return scores, masses[at]

    def _probabilities(self, logits: torch.Tensor) -> Array:
        """By lmlab's ids."""
        theirs, others = self._numbering
        found = logits.cpu().double().softmax(1).numpy()  # MPS has no float64
        probabilities = found.take(theirs, axis=1)
        probabilities[:, UNKNOWN] = found.compress(others, axis=1).sum(axis=1)
        probabilities[:, START] = probabilities[:, self._end_as_text] = 0
        return probabilities

    def _logits(self, contexts: Contexts) -> Iterator[tuple[Array, torch.Tensor, Array]]:
        """Some rows of `contexts`, (places, vocabulary) logits, and the place of each of those
        rows. Contexts in one window share a pass."""
        with computing(self._network, self.context) as device:
            for batch in self._reader.batches(contexts, _BATCH_TOKENS):
                assert batch.picks is not None
                lines, columns = np.divmod(batch.picks, batch.inputs.shape[1])
                # Padding comes after the tokens, so a causal model needs no mask for it.
                inputs = self._numbering[0][batch.inputs[:, : columns.max() + 1]]
                ids, needed = torch.as_tensor(inputs, device=device), int(np.ptp(columns)) + 1
                logits = hf_network.logits(self._network, ids, needed)
                places = (lines + 1) * logits.shape[1] + columns - inputs.shape[1]
                yield batch.rows, logits.flatten(0, 1), places

    @cached_property
    def _network(self) -> Any:
        return hf_network.load(self.files[0].parent, "the saved model")

    @cached_property
    def _reader(self) -> Prefixes:
        width = hf_network.window(self._network, self.window)
        return Prefixes(width, stride=width // 2)

    @cached_property
    def _numbering(self) -> tuple[Array, Array]:
        """The model's id for each of lmlab's ids, and a mask of the model's remaining ids. Those
        are its special tokens, whose probability counts as that of an unknown token."""
        if self.marks:
            start, end = self.marks
        else:
            starts, ends = (config_ids(self._network.config, role) for role in ("bos", "eos"))
            start, end = (starts or ends)[0], ends[0]
        probe = torch.tensor([[start]], device=self._network.device)
        others = np.ones(hf_network.logits(self._network, probe).shape[-1], np.bool_)
        ordinary = np.flatnonzero(self.ids >= RESERVED)
        others[ordinary] = others[end] = False
        return np.r_[start, end, others.argmax(), ordinary], others

    @cached_property
    def _end_as_text(self) -> Array:
        """lmlab's id of the end token, where the tokenizer also has it as an ordinary piece.
        Its probability belongs to the end, and must not be counted twice."""
        ids = self.ids[self.marks.end :][:1] if self.marks else self.ids[:0]
        return ids[ids >= RESERVED]
