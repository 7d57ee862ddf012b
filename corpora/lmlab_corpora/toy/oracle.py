"""The toy grammar's exact probabilities: the floor that no model can beat beyond noise."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

import lmlab
from lmlab import END, Array, Context, Contexts, Text, Tokens, Vocabulary, WholeWords
from lmlab_corpora.toy import grammar
from lmlab_corpora.toy.corpus import Toy


class ToyWords(lmlab.Tokenizer):
    """Every word of the language, whether or not it occurs in train."""

    deterministic: ClassVar[bool] = True

    def fit(self, train: Text, context: Context) -> WholeWords:
        return WholeWords(Vocabulary.of(grammar.automaton().words, "between"))


@dataclass(eq=False)
class FittedOracle(lmlab.FittedLanguageModel):
    probabilities: Array
    following: Array

    def next_probabilities(self, contexts: Contexts) -> Array:
        tokens = contexts.tokens()
        return self.probabilities[self._states(tokens)[tokens.prediction_offsets[1:] - 1]]

    def score(self, tokens: Tokens) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.probabilities[self._states(tokens), tokens.targets()])

    def summary(self) -> dict[str, Any]:
        return {"states": len(self.following)}

    def _states(self, tokens: Tokens) -> Array:
        """The state before each prediction."""
        states, state = [], grammar.BEGIN
        for token in tokens.targets().tolist():
            states.append(state)
            state = grammar.BEGIN if token == END else self.following.item(state, token)
        return np.array(states, np.int64)


class Oracle(lmlab.LanguageModel):
    """The toy grammar itself, with its own word tokenizer. Its score is the true entropy."""

    deterministic: ClassVar[bool] = True

    def tokenizer(self, given: lmlab.Tokenizer) -> lmlab.Tokenizer:
        return ToyWords()

    def unfit(self, corpus: lmlab.Corpus, labelled: bool) -> str | None:
        return None if isinstance(corpus, Toy) else "oracle knows only the toy corpus"

    def fit(self, data: lmlab.TrainingData, context: Context) -> FittedOracle:
        automaton = grammar.automaton()
        return FittedOracle(automaton.probabilities, automaton.following.astype(np.int16))
