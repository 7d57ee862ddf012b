"""A folder that transformers' `AutoTokenizer` loads, and in which every token has lmlab's id."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from lmlab import (
    END,
    RESERVED,
    START,
    UNKNOWN,
    Array,
    Exporter,
    FittedModel,
    FittedTokenizer,
    WholeWords,
)
from lmlab.subwords import Definition, Splitter, definitions, notation
from lmlab_plugins.exporters.tokenizer_json import definition_of, unwrapped, write_json
from lmlab_plugins.tokenizers.characters import Bytes, Characters
from lmlab_plugins.tokenizers.pretrained import FittedPretrained

# The wide bar is no byte's symbol, so no byte-level pre-token can be cut into one of these.
_START, _END, _UNKNOWN, _PADDING = "<｜start｜>", "<｜end｜>", "<｜unknown｜>", "<｜padding｜>"
_SPECIAL = {
    "single_word": False,
    "lstrip": False,
    "rstrip": False,
    "normalized": False,
    "special": True,
}


class Transformers(Exporter):
    """A tokenizer with start, end and padding tokens, ready for training with transformers."""

    writes_folder: ClassVar[bool] = True

    def write(self, path: Path, tokenizer: FittedTokenizer, model: FittedModel) -> None:
        definition, ids = _definition(unwrapped(tokenizer))
        marks = {"bos_token": (START, _START), "eos_token": (END, _END)}
        marks["pad_token"] = UNKNOWN, _PADDING
        if _has_unknown(definition):
            marks["unk_token"] = UNKNOWN, _UNKNOWN
            marks["pad_token"] = len(tokenizer.vocabulary), _PADDING
        write_json(path / "tokenizer.json", _renumbered(definition, ids, dict(marks.values())))
        config = {
            # Without its class, a config.json beside it would choose one, with rules of its own.
            "tokenizer_class": "PreTrainedTokenizerFast",
            **{role: name for role, (_, name) in marks.items()},
            "split_special_tokens": True,
            "clean_up_tokenization_spaces": False,
            "model_input_names": ["input_ids", "attention_mask"],
        }
        write_json(path / "tokenizer_config.json", config)


def _definition(tokenizer: FittedTokenizer) -> tuple[Definition, Array]:
    """Its `tokenizer.json`, and lmlab's id for each id in that."""
    pieces = tokenizer.vocabulary.pieces.slice(RESERVED, len(tokenizer.vocabulary))
    ids = np.arange(len(pieces)) + RESERVED
    if type(tokenizer) is Bytes:
        model = {
            "type": "BPE",
            "vocab": definitions.numbered(notation.names_of(pieces)),
            "merges": [],
        }
        return definitions.define(model, Splitter((), prefix=False)), ids
    if type(tokenizer) in (Characters, WholeWords):
        return _whole_tokens(pieces.texts(), type(tokenizer) is WholeWords), ids
    return definition_of(tokenizer), tokenizer.ids if isinstance(
        tokenizer, FittedPretrained
    ) else ids


def _whole_tokens(names: list[str], are_words: bool) -> Definition:
    model = {"type": "WordLevel", "vocab": definitions.numbered(names), "unk_token": _UNKNOWN}
    splitter = Splitter((r"[^ \t\n\x0B\f\r]+|\n" if are_words else r"[\s\S]",), prefix=False)
    definition = definitions.define(model, splitter, byte_level=False)
    definition["pre_tokenizer"]["pretokenizers"][0] |= {"behavior": "Removed", "invert": True}
    return {**definition, "decoder": None if are_words else {"type": "Fuse"}}


def _has_unknown(definition: Definition) -> bool:
    model = definition["model"]
    named = (
        model.get("unk_token") == _UNKNOWN
        or model.get("unk_token") in notation.names_by_id(definition).values()
    )
    return named or model.get("unk_id") is not None


def _renumbered(definition: Definition, ids: Array, marks: dict[int, str]) -> Definition:
    """With lmlab's ids, and these marks in place of any special tokens."""
    model: dict[str, Any] = dict(definition["model"])
    added = [token for token in definition["added_tokens"] if not token["special"]]
    theirs = notation.names_by_id(definition) | {token["id"]: token["content"] for token in added}
    ours = {int(ids[index]): index for index in theirs if ids[index] >= RESERVED}
    names = dict(sorted(({new: theirs[old] for new, old in ours.items()} | marks).items()))
    has_unknown = marks[UNKNOWN] == _UNKNOWN
    if model["type"] == "Unigram":
        scores = dict(enumerate(score for _, score in model["vocab"]))
        model["vocab"] = [[name, scores.get(ours.get(new, -1), 0.0)] for new, name in names.items()]
        model["unk_id"] = UNKNOWN if has_unknown else None
    else:
        model["vocab"] = {name: new for new, name in names.items()}
        model |= {"unk_token": _UNKNOWN} if has_unknown else {}
        model |= {"dropout": None} if model["type"] == "BPE" else {}
    added = [{**token, "id": int(ids[token["id"]])} for token in added]
    added += [{"id": index, "content": name, **_SPECIAL} for index, name in marks.items()]
    plain = dict.fromkeys(("padding", "truncation", "post_processor"))
    return {
        **definition,
        **plain,
        "model": model,
        "added_tokens": sorted(added, key=lambda t: t["id"]),
    }
