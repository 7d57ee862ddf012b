"""The file format of the `tokenizers` library."""

import json
from pathlib import Path

from lmlab import Exporter, FittedModel, FittedTokenizer, Unfit
from lmlab_plugins.tokenizers.pretrained import FittedPretrained
from lmlab_plugins.tokenizers.subwords import Subwords


class TokenizerJson(Exporter):
    """A subword or pretrained tokenizer as a `tokenizer.json`."""

    def write(self, path: Path, tokenizer: FittedTokenizer, model: FittedModel) -> None:
        if not isinstance(tokenizer, Subwords | FittedPretrained):
            raise Unfit("only subword and pretrained tokenizers have a tokenizer-json form")
        path.write_text(json.dumps(tokenizer.definition, ensure_ascii=False), encoding="utf-8")
