"""Scoring with a `transformers` model, in float32.

A line begins with the model's start token, or else its end token. One that is longer than the
window is read in windows that advance by half, so every token sees at least half a window.
"""

import shutil
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

import lmlab
from lmlab import END, RESERVED, START, UNKNOWN, Array, Contexts, InputError, Tokens, ragged
from lmlab.neural import computing

_DEFAULT_WINDOW = 2048
_BATCH_TOKENS = 512  # their logits take 100 MB with a vocabulary of 50,000


class FittedHf(lmlab.FittedLanguageModel):
    def __init__(self, files: list[Path], ids: Array, window: int | None) -> None:
        self.files = files
        self.ids = ids
        """Ours for each of the model's."""
        self.window = window

    def save(self, folder: Path) -> None:
        np.save(folder / "ids.npy", self.ids)
        (folder / "pretrained").mkdir()
        for file in self.files:
            shutil.copyfile(file, folder / "pretrained" / file.name)

    @classmethod
    def restore(cls, folder: Path, window: int | None) -> "FittedHf":
        return cls(sorted((folder / "pretrained").iterdir()), np.load(folder / "ids.npy"), window)

    def summary(self) -> dict[str, Any]:
        return {"parameters": self._network.num_parameters(), "context_tokens": self._width}

    def next_probabilities(self, contexts: Contexts) -> Array:
        theirs, others = self._numbering
        probabilities = np.zeros((len(contexts), len(theirs)))
        for rows, logits in self._logits(contexts):
            found = logits.double().softmax(1).cpu().numpy()
            probabilities[rows] = found[:, theirs]
            probabilities[rows, UNKNOWN] = found[:, others].sum(axis=1)
        probabilities[:, START] = 0
        return probabilities

    def score(self, tokens: Tokens) -> Array:
        theirs, others = self._numbering
        targets, scores = tokens.targets(), np.empty(tokens.predictions)
        for rows, logits in self._logits(tokens.contexts()):
            chosen = logits[np.arange(len(rows)), theirs[targets[rows]]]
            unknown = targets[rows] == UNKNOWN
            chosen[unknown] = logits[unknown][:, others].logsumexp(1)
            scores[rows] = (chosen - logits.logsumexp(1)).cpu().numpy()
        return scores

    def mass(self, tokens: Tokens, members: Array, at: Array) -> Array:
        theirs, others = self._numbering
        mask = (others & members[UNKNOWN]).astype(np.float32)
        known = np.r_[END, RESERVED : len(theirs)]
        mask[theirs[known]] = members[known]
        masses = np.empty(len(at))
        for rows, logits in self._logits(tokens.contexts().select(at)):
            masses[rows] = (logits.softmax(1) @ logits.new_tensor(mask)).cpu().numpy()
        return masses

    def _logits(self, contexts: Contexts) -> Iterator[tuple[Array, torch.Tensor]]:
        """Some rows of `contexts` and their logits. Contexts in one window share a pass."""
        theirs, width = self._numbering[0], self._width
        sizes = contexts.stops - contexts.starts + 1  # with the start token
        skipped = -(np.minimum(width - sizes, 0) // (width // 2)) * (width // 2)
        keys = np.stack([contexts.starts, skipped], axis=1)
        windows, which = np.unique(keys, axis=0, return_inverse=True)
        lengths = np.zeros(len(windows), np.int64)
        np.maximum.at(lengths, which, sizes - skipped)
        members = np.argsort(which, kind="stable"), ragged.offsets_of(np.bincount(which))
        waiting = np.argsort(-lengths, kind="stable")
        with computing(self._network, self.context) as device, torch.no_grad():
            while len(waiting):
                longest = lengths[waiting[0]]
                batch, waiting = np.split(waiting, [max(_BATCH_TOKENS // longest, 1)])
                # Padding comes after the tokens, so a causal model needs no mask for it.
                inputs = np.full((len(batch), longest), START)
                for row, (start, skip), length in zip(
                    inputs, windows[batch], lengths[batch], strict=True
                ):
                    row[not skip : length] = contexts.ids[start + max(skip - 1, 0) :][
                        : length - (not skip)
                    ]
                ids = torch.as_tensor(theirs[inputs], device=device)
                logits = self._network(ids, use_cache=False).logits
                rows, offsets = ragged.take_rows(*members, batch)
                yield rows, logits[ragged.row_of(offsets), (sizes - skipped)[rows] - 1]

    @cached_property
    def _network(self) -> Any:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        network, report = transformers.AutoModelForCausalLM.from_pretrained(
            self.files[0].parent,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            attn_implementation="eager",  # a config could otherwise name a kernel to download
            output_loading_info=True,
        )
        encoder_only = getattr(network.config, "architectures", None) or [""]
        if report["missing_keys"] or "MaskedLM" in encoder_only[0]:
            raise InputError("hf takes a causal language model with all of its weights")
        return network.eval()

    @cached_property
    def _width(self) -> int:
        own = getattr(self._network.config, "max_position_embeddings", None)
        if own and self.window and self.window > own:
            raise InputError(f"hf:context={self.window} is more than the model's {own}")
        return self.window or min(own or _DEFAULT_WINDOW, _DEFAULT_WINDOW)

    @cached_property
    def _numbering(self) -> tuple[Array, Array]:
        """The model's id for each of ours; and a mask of its others, which count as unknown."""
        config = self._network.config
        if config.eos_token_id is None:
            raise InputError("the model has no end token, so it can't score whole lines")
        end = int(np.ravel(config.eos_token_id)[0])
        others = np.ones(self._network.get_output_embeddings().out_features, np.bool_)
        ordinary = np.flatnonzero(self.ids >= RESERVED)
        others[ordinary] = others[end] = False
        start = end if config.bos_token_id is None else config.bos_token_id
        return np.r_[start, end, others.argmax(), ordinary], others
