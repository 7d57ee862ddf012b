"""Corpora beside the one that a model is trained on: those it is scored on, and its tokenizer's.

A single file among them is used whole, as `eval` and `fit` use it. But one that a run both learns
from and scores is cut as `-c` cuts it, so that no line is on both sides.
"""

from collections.abc import Iterable
from typing import Any

from lmlab.base.errors import InputError
from lmlab.components.component import Component, family
from lmlab.components.corpus import Corpus
from lmlab.components.tokenizer import corpus_of
from lmlab.data.cleaning import Cleaning
from lmlab.trained.reading import Reading
from lmlab.workspace.keys import Keys


def cleaned_like(corpus: Any, cleaning: Cleaning, reading: Reading) -> Corpus:
    """The corpus, read and cleaned as a model's training text was."""
    wanted = cleaning.model_dump()
    if wanted["spaces"] == "auto" and corpus.spaces == "collapse":  # the same on single lines
        wanted["spaces"] = "collapse"
    for option in wanted.keys() & corpus.model_fields_set:
        if getattr(corpus, option) != wanted[option]:
            raise InputError(f"the model cleans all text with {option}={wanted[option]}")
    return reading.applied_to(corpus).model_copy(update=wanted)


def of_tokenizers(fitted: Iterable[Component]) -> list[Corpus]:
    """Those that `corpus=` names."""
    found = (corpus_of(member) for component in fitted for member in family(component))
    return list({repr(corpus): corpus for corpus in found if corpus}.values())


def origins(corpora: Iterable[Corpus], keys: Keys) -> frozenset[str]:
    """Where their text comes from: the content of their files, or else their class."""
    return frozenset(
        origin for corpus in corpora for origin in keys.content_of(corpus) or [repr(type(corpus))]
    )
