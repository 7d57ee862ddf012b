"""The files of a pretrained model: in a folder, or on the Hub through Hugging Face's own cache."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from lmlab import InputError


class Source(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str | None = Field(None, description="A model on the Hub, such as openai-community/gpt2.")
    revision: str | None = Field(None, description="A branch, tag or commit of that model.")
    path: Path | None = Field(None, description="A folder that save_pretrained wrote.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.name is None) == (self.path is None):
            raise ValueError("give either name= or path=")
        return self

    @property
    def label(self) -> str:
        return str(self.name or self.path)

    def find(self, file: str) -> Path | None:
        if self.path:
            return self.path / file if (self.path / file).is_file() else None
        return _download(str(self.name), self.revision, file)

    def is_at_hand(self, file: str) -> bool:
        """Whether it is there without a download."""
        if self.path:
            return (self.path / file).is_file()
        from huggingface_hub import try_to_load_from_cache

        with suppress(ValueError):  # a name that no model can have, which `fetch` explains
            return isinstance(
                try_to_load_from_cache(str(self.name), file, revision=self.revision), str
            )
        return False

    def fetch(self, file: str) -> Path:
        if found := self.find(file):
            return found
        raise InputError(f"{self.label} has no {file}")


@cache
def _download(name: str, revision: str | None, file: str) -> Path | None:
    """None if the model has no such file."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except errors.RemoteEntryNotFoundError:
        return None
    except Exception as error:
        if try_to_load_from_cache(name, file, revision=revision):  # it is known to be absent
            return None
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot get {file} of the model {name}: {cause}") from None
