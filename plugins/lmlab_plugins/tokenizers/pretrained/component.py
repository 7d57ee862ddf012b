"""The `pretrained` component, which chooses the reader for its file."""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from lmlab import Context, FittedTokenizer, InputError, Text, Tokenizer
from lmlab.data import format_suffix
from lmlab.subwords import Cut, SplitOptions
from lmlab_plugins import downloads
from lmlab_plugins.tokenizers.pretrained import tiktoken_file
from lmlab_plugins.tokenizers.pretrained.imported import Imported
from lmlab_plugins.tokenizers.pretrained.json_file import FittedPretrained
from lmlab_plugins.tokenizers.pretrained.saved import SavedTokenizer
from lmlab_plugins.tokenizers.pretrained.sentencepiece_file import FittedSentencePiece

_MANIFEST = "model.json"


class Pretrained(SplitOptions, Tokenizer, downloads.Source):
    """A tokenizer of Hugging Face, SentencePiece or tiktoken, or that of a saved model. Special
    tokens are never matched in text. One that loses text gets no `bits_per_byte`."""

    deterministic: ClassVar[bool] = True

    path: Path | None = Field(
        None,
        description="A tokenizer.json or its folder, a .model or .tiktoken file, or a saved model.",
    )
    split: Literal["words", "gpt2", "gpt4", "spaces"] | None = Field(  # type: ignore[assignment]
        None, description="For a .tiktoken file, which doesn't say how it splits text."
    )
    cut: Cut | None = Field(
        None,
        description="Use the vocabulary by longest match or fewest tokens, not in its own way.",
    )

    def files(self) -> list[Path]:
        if self.path and (not self.path.is_dir() or self._format == "saved"):
            return [self.path]
        return [self.fetch("tokenizer.json")]

    def check(self) -> None:
        super().check()
        if self._format == "tiktoken" and not (self.split or self.pattern):
            raise InputError(
                f"{self.path} doesn't say how to split text; give split=gpt2, gpt4 or a pattern="
            )
        if self._format != "tiktoken" and (self.split or self.pattern or self.digits):
            raise InputError(
                f"{self.label} splits text in its own way; "
                "only a .tiktoken file takes split=, pattern= or digits="
            )
        if self._format == "saved" and self.cut:
            raise InputError(
                f"{self.label} is used as it was fitted; give cut= to the tokenizer there"
            )

    def fit(self, train: Text, context: Context) -> FittedTokenizer:
        (path,) = self.files()
        if self._format == "saved":
            return SavedTokenizer.load(path)
        fitted = self._read(path)
        is_bpe = (
            isinstance(fitted, FittedPretrained) and fitted.definition["model"]["type"] == "BPE"
        )
        if self.cut == "merges" and not is_bpe:
            raise InputError(f"{self.label} lists no merges; leave cut= out to cut in its own way")
        return replace(fitted, cut=self.cut)

    def load(self, folder: Path) -> FittedTokenizer:
        if (folder / _MANIFEST).exists():
            return SavedTokenizer.load(folder)
        is_sentencepiece = (folder / "content.npy").exists()
        return (FittedSentencePiece if is_sentencepiece else FittedPretrained).load(folder)

    def _read(self, path: Path) -> Imported:
        if self._format == "sentencepiece":
            return FittedSentencePiece.read(path)
        if self._format == "tiktoken":
            return FittedPretrained.of(
                tiktoken_file.read(path, replace(self.splitter(), prefix=False))
            )
        return FittedPretrained.read(path)

    @property
    def _format(self) -> str:
        if not self.path or self.path.is_dir():
            return "saved" if self.path and (self.path / _MANIFEST).is_file() else "json"
        suffix = format_suffix(self.path)
        if suffix == ".model":
            return "tiktoken" if self.split or self.pattern else "sentencepiece"
        return "tiktoken" if suffix == ".tiktoken" else "json"
