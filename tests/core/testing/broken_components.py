"""Components that are sound until `fault` names a promise to break. Loaded as a plugin file."""

import os
import pickle
import random
import unicodedata
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

import lmlab
from lmlab import END, START, Evaluation, Metric, Ratio, Strings, Tokens, Vocabulary, ragged

MEMORY = {}


@dataclass
class FittedLetters(lmlab.FittedTokenizer):
    vocabulary: Vocabulary
    fault: str

    def encode(self, text):
        lines = list(text)
        if self.fault == "empty-input":
            lines = [line[0] + line[1:] for line in lines]
        if self.fault == "unicode-input":
            lines = [unicodedata.normalize("NFKC", line) for line in lines]
        if self.fault == "round-trip":
            lines = [line.lower() for line in lines]
        offsets = ragged.offsets_of(list(map(len, lines)))
        tokens = self.vocabulary.encode(Strings.of("".join(lines)), offsets)
        if self.fault == "ids-in-range":
            tokens.ids[:1] = len(self.vocabulary)
        if self.fault == "reserved-ids" and lines == ["</s>"]:
            return Tokens.of([[END]])
        if self.fault == "batching" and len(lines) > 3:
            tokens.ids[0] += 1
        return tokens

    def encode_for_training(self, text, rng):
        return self.encode(lmlab.Text.of([line[1:] for line in text]))

    def spans(self, text, tokens):
        if self.fault == "spans":  # in characters
            return np.arange(len(tokens.ids))[:, None] + [0, 1]
        return super().spans(text, tokens)


class Letters(lmlab.Tokenizer):
    fault: str = "nothing"

    def fit(self, train, context) -> FittedLetters:
        letters = sorted(set("".join(train)))
        if self.fault == "fits":
            return letters
        if self.fault == "seed-repeats":
            letters.sort(key=hash)
        return FittedLetters(Vocabulary.of(letters), self.fault)

    def regularizes(self):
        return self.fault == "training-cuts"


class Mapped(Letters):
    sizes: dict[str, int] = {"a": 1}  # noqa: RUF012


class Shuffled(Letters):
    deterministic: ClassVar[bool] = True

    def fit(self, train, context) -> FittedLetters:
        letters = sorted(set("".join(train)))
        random.Random(context.seed).shuffle(letters)
        return FittedLetters(Vocabulary.of(letters), self.fault)


@dataclass
class FittedUnigram(lmlab.FittedLanguageModel):
    counts: np.ndarray
    fault: str

    def next_probabilities(self, contexts):
        rows = np.tile(self.counts, (len(contexts), 1))
        if self.fault == "no-future-leak":
            rows[np.arange(len(rows)), np.append(contexts.ids, END)[contexts.stops]] *= 2
        if self.fault == "batching":
            rows[:, END] += len(contexts)
        if self.fault == "save-and-load":
            rows[:, END] += MEMORY.get("extra", 0)
        if self.fault != "start":
            rows[:, START] = 0
        return rows / (rows.sum(axis=1, keepdims=True) + (self.fault == "distributions") * 9)

    def score(self, tokens):
        if self.fault == "scores":
            return np.exp(super().score(tokens))
        return super().score(tokens) / (np.log(2) if self.fault == "fast-scoring" else 1)

    def mass(self, tokens, members, at):
        return super().mass(tokens, ~members if self.fault == "mass" else members, at)

    def save(self, folder):
        super().save(folder)
        if self.fault == "pickle":
            (folder / "state.bin").write_bytes(pickle.dumps(self.counts))


class Counts(lmlab.LanguageModel):
    fault: str = "nothing"

    def fit(self, data, context) -> FittedUnigram:
        if self.fault == "fits":
            return data.valid.ids
        if self.fault == "dies" and os.getpid() != int(os.environ["CHECKING_PROCESS"]):
            os._exit(3)
        if self.fault == "save-and-load":
            MEMORY["extra"] = 100
        counts = np.bincount(data.train.targets(), minlength=len(data.vocabulary)) + 1.0
        if self.fault == "seed-repeats":
            counts += np.random.default_rng().random(len(counts))
        return FittedUnigram(counts, self.fault)


@dataclass
class FittedTable(lmlab.FittedModel):
    size: int
    fault: str

    def token_vectors(self):
        return np.eye(self.size + (self.fault == "token-vectors"))

    def document_vectors(self, tokens):
        vectors = super().document_vectors(tokens)
        if self.fault == "document-vectors":
            vectors[tokens.lengths == 0] = np.nan
        return vectors - vectors.mean(axis=0) if self.fault == "centred" else vectors

    def class_scores(self, tokens):
        return ["a", "b"], np.zeros((len(tokens), 2 + (self.fault == "class-scores")))


class Table(lmlab.Representation):
    offers = lmlab.Representation.offers | {"class scores"}
    fault: str = "nothing"

    def fit(self, data, context) -> FittedTable:
        return FittedTable(len(data.vocabulary), self.fault)


class Bits(lmlab.Evaluator):
    needs = frozenset({"line scores"})
    metrics = (Metric("bits_per_byte", "lower", ""), Metric("other", None, ""))
    fault: str = "nothing"

    def evaluate(self, trial):
        if self.fault == "evaluates":
            trial.model.embed("a")
        bits = -trial.model.score(trial.text) / np.log(2)
        sizes = trial.text.lines.lengths + (self.fault != "known-answers")
        other = {
            "metrics": np.nan,
            "deterministic": trial.context.seed,
            "seed-repeats": os.getpid(),
        }
        return Evaluation(
            {"bits_per_byte": bits.sum() / sizes.sum(), "other": other.get(self.fault, 0)},
            {"bits_per_byte": Ratio(bits, None if self.fault == "items" else sizes)},
            details={"seen": {1} if self.fault == "storing" else [1]},
        )


class Numbers(lmlab.Corpus):
    supplies = frozenset({"pairs"})
    fault: str = "nothing"

    def splits(self):
        numbers = range(hash("a") % 10**9 if self.fault == "seed-repeats" else 0, 10**10)
        numbers = iter(numbers) if self.fault == "read-twice" else numbers
        column = "sentence" if self.fault == "rows" else "text"

        def rows():  # never ends
            for number in numbers:
                yield {column: str(number)}

        return {"dev" if self.fault == "splits" else "train": lmlab.stream(rows)}

    def repeats(self):
        return True

    def supply(self, evaluator):
        return ["ab"] if self.fault == "supplies" else [("a", "b")]


class Listing(lmlab.Exporter):
    fault: str = "nothing"

    def write(self, path, tokenizer, model):
        if self.fault != "writes":
            path.write_text(str(os.getpid() if self.fault == "seed-repeats" else 1))
