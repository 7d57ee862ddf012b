"""A model whose right answers are known: bytes as tokens, and 1/256 for every prediction."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.base.context import Context
from lmlab.components.corpus import Corpus
from lmlab.components.fitted_models import FittedLanguageModel
from lmlab.components.models import LANGUAGE_MODEL, VECTORS, Capability, LanguageModel, TrainingData
from lmlab.components.splits import Splits
from lmlab.components.tokenizer import FittedTokenizer, Tokenizer
from lmlab.data.text import Text
from lmlab.data.tokens import RESERVED, START, Contexts, Tokens
from lmlab.data.vocabulary import Vocabulary
from lmlab.study.pipeline import Pipeline
from lmlab.study.texts import Texts
from lmlab.trained.config import Config
from lmlab.trained.model import TrainedModel

# UTF-8 never holds the bytes FE and FF. With the end and the unknown token, 256 ids can follow.
_BYTES = 254
_SIZE = RESERVED + _BYTES


@dataclass(eq=False)
class _FittedBytes(FittedTokenizer):
    vocabulary: Vocabulary

    def encode(self, text: Text) -> Tokens:
        return Tokens(text.lines.data.astype(np.int32) + RESERVED, text.lines.offsets)


class _Bytes(Tokenizer):
    def fit(self, train: Text, context: Context) -> _FittedBytes:
        return _FittedBytes(Vocabulary.of(bytes([byte]) for byte in range(_BYTES)))


@dataclass(eq=False)
class _FittedUniform(FittedLanguageModel):
    labels: list[str]

    def next_probabilities(self, contexts: Contexts) -> Array:
        probabilities = np.full((len(contexts), _SIZE), 1 / 256)
        probabilities[:, START] = 0
        return probabilities

    def score(self, tokens: Tokens) -> Array:
        return np.full(tokens.predictions, np.log(1 / 256))

    def token_vectors(self) -> Array:
        return np.eye(_SIZE, dtype=np.float32)

    def class_scores(self, tokens: Tokens) -> tuple[list[str], Array]:
        return self.labels, np.zeros((len(tokens), len(self.labels)))


class _Uniform(LanguageModel):
    def fit(self, data: TrainingData, context: Context) -> _FittedUniform:
        labels = data.train_labels.texts() if data.train_labels else []
        return _FittedUniform(sorted(set(labels) - {""}))


class _UniformVectors(_Uniform):
    offers: ClassVar[frozenset[Capability]] = VECTORS


class _UniformClasses(_Uniform):
    offers: ClassVar[frozenset[Capability]] = frozenset({"class scores"})


class _NoCorpus(Corpus):
    """Stands for the corpus of text that is in memory already."""

    def splits(self) -> dict[str, Any]:
        return {}


def uniform_model(train: Text, needs: Iterable[Capability] = LANGUAGE_MODEL) -> TrainedModel:
    """A model of bytes for testing evaluators, with as little more than `needs` as can be.

    Any text costs exactly 8 bits per byte, token vectors are one-hot, and all classes tie.
    """
    models = [_Uniform(), _UniformVectors(), _UniformClasses()]
    model = next((model for model in models if model.offers & set(needs)), None)
    labels = {"corpus": None, "tokenizer": "bytes", "model": "the uniform model" if model else None}
    texts = Texts.given(_NoCorpus(), Splits(train), Context(threads=1))
    return Pipeline(texts, Config(_Bytes(), model, labels)).trained
