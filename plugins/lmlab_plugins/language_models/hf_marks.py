"""Which of a pretrained model's tokens begin and end a line.

A model's config often keeps its class's default ids, which may be any words of the tokenizer
that it was trained with. So the config is believed only where the tokenizer agrees.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lmlab import RESERVED, InputError
from lmlab.subwords import notation
from lmlab_plugins.tokenizers.pretrained import FittedPretrained

_USUAL_STARTS = ("<s>", "<bos>", "[BOS]", "<|startoftext|>", "<|begin_of_text|>", "[CLS]")
_USUAL_ENDS = ("</s>", "<eos>", "[EOS]", "<|endoftext|>", "<|end_of_text|>", "[SEP]")


class Marks(NamedTuple):
    """The model's own ids."""

    start: int
    end: int


def config_ids(config: Any, role: str) -> list[int]:
    """The ids that a config gives for `bos` or `eos`."""
    for part in config, config.get_text_config():
        if (ids := getattr(part, f"{role}_token_id", None)) is not None:
            return np.ravel(ids).tolist()
    return []


def find(
    config: Any,
    tokenizer: FittedPretrained,
    settings: Iterable[Path],
    given: dict[str, str | None],
    name: str,
) -> Marks:
    """`settings` are the tokenizer's files that name its special tokens. `given` holds the
    user's options `start` and `end`."""
    ids = {piece: index for index, piece in notation.names_by_id(tokenizer.definition).items()}
    ids |= {token["content"]: token["id"] for token in tokenizer.definition["added_tokens"]}
    for option, token in given.items():
        if token is not None and token not in ids:
            raise InputError(f"hf:{option}={token} is not a token of {name}")
    named = _named_tokens(settings)
    ordinary = set(np.flatnonzero(tokenizer.ids >= RESERVED).tolist())
    size = config.get_text_config().vocab_size
    stated = config_ids(config, "bos")[:1] + config_ids(config, "eos")[:1]
    believed = all(0 <= index < size and index not in ordinary for index in stated)

    def choose(option: str, role: str, usual: tuple[str, ...]) -> int | None:
        if token := given[option]:
            return ids[token]
        from_config = config_ids(config, role) if believed else []
        from_tokenizer = ids.get(named.get(role, ""))
        if from_config and from_tokenizer in (None, *from_config):
            return from_config[0]
        if from_tokenizer is not None:
            return from_tokenizer
        if believed and stated and role == "bos":
            return None  # the config names only an end token, so that one begins a line too
        return next((ids[token] for token in usual if token in ids), None)

    start, end = choose("start", "bos", _USUAL_STARTS), choose("end", "eos", _USUAL_ENDS)
    if end is None:
        raise InputError(f"{name} has no special token that ends a text; name one with end=")
    marks = Marks(end if start is None else start, end)
    if (highest := max(*marks, *ordinary)) >= size:
        raise InputError(
            f"the tokenizer of {name} has the id {highest}, but its model only {size} ids"
        )
    return marks


def _named_tokens(settings: Iterable[Path]) -> dict[str, str]:
    named = {}
    for path in settings:
        try:
            content = json.loads(path.read_bytes())
        except ValueError as error:
            raise InputError(f"{path} is not JSON: {error}") from None
        for role in "bos", "eos":
            if token := content.get(f"{role}_token"):
                named[role] = token["content"] if isinstance(token, dict) else token
    return named
