"""A pretrained causal model from Hugging Face, as a reference row. It is never trained."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, model_validator

import lmlab
from lmlab import Context, FittedLanguageModel, InputError, Tokenizer, TrainingData
from lmlab_plugins import downloads
from lmlab_plugins.tokenizers.pretrained import FittedPretrained, Pretrained

_WEIGHTS = "model.safetensors"
_INDEX = f"{_WEIGHTS}.index.json"


class Hf(lmlab.LanguageModel):
    """A causal language model with its own tokenizer. It needs lmlab's `[hf]` extra. Only
    safetensors weights are loaded, and no code that comes with a model is run."""

    name: str | None = Field(None, description="A model on the Hub, such as distilbert/distilgpt2.")
    revision: str | None = Field(None, description="A branch, tag or commit of that model.")
    path: Path | None = Field(None, description="A folder that save_pretrained wrote.")
    context: int | None = Field(
        None, ge=2, description="The window in tokens; by default the model's, up to 2,048."
    )

    deterministic: ClassVar[bool] = True

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        self.tokenizer(None)  # type: ignore[arg-type]
        return self

    def tokenizer(self, given: Tokenizer) -> Pretrained:
        if (self.name is None) == (self.path is None):
            raise ValueError("give either name= or path=")
        return Pretrained(name=self.name, revision=self.revision, path=self.path)

    def check(self) -> None:
        if not find_spec("transformers"):
            raise InputError("hf needs transformers: install lmlab's [hf] extra")
        super().check()

    def files(self) -> list[Path]:
        names = ["tokenizer.json", "config.json", _WEIGHTS]
        if not self._find(_WEIGHTS) and (index := self._find(_INDEX)):
            shards = json.loads(index.read_bytes())["weight_map"].values()
            names[-1:] = [_INDEX, *sorted({Path(shard).name for shard in shards})]
        for name in names:
            if not self._find(name):
                raise InputError(f"the model {self.name or self.path} has no {name}")
        return list(filter(None, map(self._find, names)))

    def fit(self, data: TrainingData, context: Context) -> FittedLanguageModel:
        from lmlab_plugins.language_models.hf_scoring import FittedHf

        tokenizer, *files = self.files()
        return FittedHf(files, FittedPretrained.read(tokenizer).ids, self.context)

    def load(self, folder: Path) -> FittedLanguageModel:
        from lmlab_plugins.language_models.hf_scoring import FittedHf

        return FittedHf.restore(folder, self.context)

    def _find(self, file: str) -> Path | None:
        if self.path:
            return self.path / file if (self.path / file).is_file() else None
        return downloads.find(str(self.name), self.revision, file)
