"""lmlab: compare tokenizers, representations and language models fairly.

Names are imported on first use, so that a plugin's manifest and `lmlab --help` stay fast.
"""

# ruff: noqa: F401

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lmlab import ragged, vectors
    from lmlab.api import evaluate, fit, fit_tokenizers, load
    from lmlab.arrayfile import ArrayFile
    from lmlab.cleaning import Cleaning
    from lmlab.component import Component
    from lmlab.context import Context
    from lmlab.corpus import Corpus, import_datasets, stream
    from lmlab.errors import InputError, LmlabError, Unfit
    from lmlab.evaluator import Evaluation, Evaluator, Metric, Series, Trial
    from lmlab.files import (
        STDIN,
        Encoding,
        create_binary,
        format_suffix,
        open_binary,
        read_blocks,
        read_lines,
    )
    from lmlab.interning import Interner, hash_spans
    from lmlab.kernels import Array, Kernel, kernel, prefetch, thread_map
    from lmlab.manifest import API_VERSION, Record, hookimpl
    from lmlab.mixture import Mixture
    from lmlab.models import (
        LANGUAGE_MODEL,
        VECTORS,
        Capability,
        FittedLanguageModel,
        FittedModel,
        LanguageModel,
        Matrix,
        Model,
        Representation,
        TrainingData,
    )
    from lmlab.results import Results
    from lmlab.segmenter import Segmenter
    from lmlab.statistics import RankCorrelation, Ratio
    from lmlab.stored import Stored, save_in
    from lmlab.strings import Strings, escape, unescape
    from lmlab.sweeps import Interrupted, run, sweep
    from lmlab.tables import TABLE_SUFFIXES, Column, read_table
    from lmlab.text import Lexicon, Text, find_words
    from lmlab.tokenizer import FittedTokenizer, Tokenizer, WholeWords, WordTokenizer
    from lmlab.tokens import END, RESERVED, START, UNKNOWN, Contexts, Tokens
    from lmlab.trained import TrainedModel
    from lmlab.vocabulary import Spacing, Vocabulary

_EXPORTS = {
    "api": "evaluate fit fit_tokenizers load",
    "arrayfile": "ArrayFile",
    "cleaning": "Cleaning",
    "component": "Component",
    "context": "Context",
    "corpus": "Corpus import_datasets stream",
    "errors": "InputError LmlabError Unfit",
    "evaluator": "Evaluation Evaluator Metric Series Trial",
    "files": "STDIN Encoding create_binary format_suffix open_binary read_blocks read_lines",
    "interning": "Interner hash_spans",
    "kernels": "Array Kernel kernel prefetch thread_map",
    "manifest": "API_VERSION Record hookimpl",
    "mixture": "Mixture",
    "models": "LANGUAGE_MODEL VECTORS Capability FittedLanguageModel FittedModel "
    "LanguageModel Matrix Model Representation TrainingData",
    "results": "Results",
    "segmenter": "Segmenter",
    "statistics": "RankCorrelation Ratio",
    "stored": "Stored save_in",
    "strings": "Strings escape unescape",
    "sweeps": "Interrupted run sweep",
    "tables": "TABLE_SUFFIXES Column read_table",
    "text": "Lexicon Text find_words",
    "tokenizer": "FittedTokenizer Tokenizer WholeWords WordTokenizer",
    "tokens": "END RESERVED START UNKNOWN Contexts Tokens",
    "trained": "TrainedModel",
    "vocabulary": "Spacing Vocabulary",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
_MODULES = ("ragged", "vectors")
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"lmlab.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'lmlab' has no attribute '{name}'")
    return getattr(import_module(f"lmlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
