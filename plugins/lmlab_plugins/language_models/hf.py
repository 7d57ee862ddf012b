"""A pretrained causal model from Hugging Face, as a reference row. It is never trained."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar

from pydantic import Field

import lmlab
from lmlab import Context, FittedLanguageModel, InputError, Tokenizer, TrainingData
from lmlab_plugins import downloads
from lmlab_plugins.tokenizers.pretrained import FittedPretrained, Pretrained

_WEIGHTS = "model.safetensors"
_INDEX = f"{_WEIGHTS}.index.json"


class Hf(lmlab.LanguageModel, downloads.Source):
    """A causal language model with its own tokenizer. It needs lmlab's `[hf]` extra. Only
    safetensors weights are loaded, and no code that comes with a model is run."""

    deterministic: ClassVar[bool] = True

    context: int | None = Field(
        None, ge=2, description="The window in tokens; by default the model's, up to 2,048."
    )

    def tokenizer(self, given: Tokenizer) -> Pretrained:
        return Pretrained(name=self.name, revision=self.revision, path=self.path)

    def check(self) -> None:
        if not find_spec("transformers"):
            raise InputError("hf needs transformers: install lmlab's [hf] extra")
        super().check()

    def files(self) -> list[Path]:
        names = ["tokenizer.json", "config.json", _WEIGHTS]
        if not self.find(_WEIGHTS) and (index := self.find(_INDEX)):
            shards = json.loads(index.read_bytes())["weight_map"].values()
            names[-1:] = [_INDEX, *sorted({Path(shard).name for shard in shards})]
        return list(map(self.fetch, names))

    def fit(self, data: TrainingData, context: Context) -> FittedLanguageModel:
        from lmlab_plugins.language_models.hf_scoring import FittedHf

        tokenizer, *files = self.files()
        return FittedHf(files, FittedPretrained.read(tokenizer).ids, self.context)

    def load(self, folder: Path) -> FittedLanguageModel:
        from lmlab_plugins.language_models.hf_scoring import FittedHf

        return FittedHf.restore(folder, self.context)
