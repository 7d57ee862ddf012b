"""A pretrained causal model from Hugging Face, as a reference row. It is never trained."""

import json
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

import lmlab
from lmlab import Context, FittedLanguageModel, InputError, Tokenizer, TrainingData
from lmlab_plugins import downloads
from lmlab_plugins.language_models import hf_marks
from lmlab_plugins.tokenizers.pretrained import FittedPretrained, Pretrained

_WEIGHTS = "model.safetensors"
_INDEX = f"{_WEIGHTS}.index.json"
_TOKENIZER_SETTINGS = ("special_tokens_map.json", "tokenizer_config.json")


class Hf(lmlab.LanguageModel, downloads.Source):
    """A causal language model with its own tokenizer. It needs lmlab's `[hf]` extra. Only
    safetensors weights are loaded, and no code that comes with a model is run."""

    deterministic: ClassVar[bool] = True
    needs_training: ClassVar[bool] = False
    knows_documents: ClassVar[bool] = True

    context: int | None = Field(
        None, ge=2, description="The window in tokens; by default the model's, up to 2,048."
    )
    start: str | None = Field(None, description="The token before a line; by default the model's.")
    end: str | None = Field(None, description="The token after a line; by default the model's.")

    def tokenizer(self, given: Tokenizer) -> Pretrained:
        return Pretrained(name=self.name, revision=self.revision, path=self.path)

    def check(self) -> None:
        if not find_spec("transformers"):
            raise InputError("hf needs transformers: install lmlab's [hf] extra")
        if not (self.is_at_hand(_WEIGHTS) or self.is_at_hand(_INDEX)):
            from lmlab_plugins.language_models import hf_network

            # It may refuse, so do it before the download.
            hf_network.read_config(self.fetch("config.json").parent, self.label)
        super().check()

    def check_before_fit(self) -> None:
        from lmlab_plugins.language_models import hf_network

        network = hf_network.load(self.fetch("config.json").parent, self.label)
        tokenizer = FittedPretrained.read(self.fetch("tokenizer.json"))
        size = network.config.get_text_config().vocab_size
        ordinary = np.flatnonzero(tokenizer.ids[:size] >= lmlab.RESERVED)
        hf_network.require_causal(network, ordinary.tolist(), self.label)
        self._marks(network.config, tokenizer)
        hf_network.window(network, self.context)

    def files(self) -> list[Path]:
        return [self.fetch("tokenizer.json"), *self._network_files(), *self._tokenizer_settings()]

    def fit(self, data: TrainingData, context: Context) -> FittedLanguageModel:
        from lmlab_plugins.language_models import hf_network
        from lmlab_plugins.language_models.hf_scoring import FittedHf

        files = self._network_files()
        tokenizer = FittedPretrained.read(self.fetch("tokenizer.json"))
        marks = self._marks(hf_network.read_config(files[0].parent, self.label), tokenizer)
        return FittedHf(files, tokenizer.ids, self.context, marks)

    def load(self, folder: Path) -> FittedLanguageModel:
        from lmlab_plugins.language_models.hf_scoring import FittedHf

        return FittedHf.restore(folder, self.context)

    def _network_files(self) -> list[Path]:
        names = ["config.json", _WEIGHTS]
        if not self.find(_WEIGHTS) and (index := self.find(_INDEX)):
            shards = json.loads(index.read_bytes())["weight_map"].values()
            names[-1:] = [_INDEX, *sorted({Path(shard).name for shard in shards})]
        return list(map(self.fetch, names))

    def _tokenizer_settings(self) -> list[Path]:
        """The files that name the special tokens. Only a folder is searched for the older one."""
        found = []
        for name in _TOKENIZER_SETTINGS if self.path else _TOKENIZER_SETTINGS[-1:]:
            with suppress(InputError):  # offline, a file that is absent looks like a failure
                found.append(self.fetch(name))
        return found

    def _marks(self, config: Any, tokenizer: FittedPretrained) -> hf_marks.Marks:
        given = {"start": self.start, "end": self.end}
        return hf_marks.find(config, tokenizer, self._tokenizer_settings(), given, self.label)
