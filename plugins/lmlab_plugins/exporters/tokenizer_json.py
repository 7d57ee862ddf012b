"""The file format of the `tokenizers` library."""

import json
from pathlib import Path

from lmlab import Exporter, FittedModel, FittedTokenizer, Unfit
from lmlab.subwords import Definition, Subwords
from lmlab_plugins.tokenizers.pretrained import FittedPretrained
from lmlab_plugins.tokenizers.pretrained.saved import SavedTokenizer


class TokenizerJson(Exporter):
    """A subword or pretrained tokenizer as a bare `tokenizer.json`, with no marks added."""

    def write(self, path: Path, tokenizer: FittedTokenizer, model: FittedModel) -> None:
        write_json(path, definition_of(unwrapped(tokenizer)))


def unwrapped(tokenizer: FittedTokenizer) -> FittedTokenizer:
    return unwrapped(tokenizer.inner) if isinstance(tokenizer, SavedTokenizer) else tokenizer


def definition_of(tokenizer: FittedTokenizer) -> Definition:
    if not isinstance(tokenizer, Subwords | FittedPretrained):
        raise Unfit("a tokenizer.json can't express this tokenizer; it can those of subwords")
    return tokenizer.as_definition()


def write_json(path: Path, content: Definition) -> None:
    path.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
