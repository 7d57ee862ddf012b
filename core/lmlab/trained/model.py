"""A model that takes text: the cleaning, tokenizer, speller and fitted model together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, cast

import numpy as np
from pydantic import ValidationError

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array, Matrix
from lmlab.arrays.strings import Strings
from lmlab.base.context import Context
from lmlab.base.errors import InputError, LmlabError, Unfit, explain
from lmlab.catalog import specs
from lmlab.components.component import family, methods
from lmlab.components.exporter import Exporter
from lmlab.components.fitted_models import FittedLanguageModel, FittedModel
from lmlab.components.models import Capability
from lmlab.components.tokenizer import FittedTokenizer, checked
from lmlab.data import vectors
from lmlab.data.cleaning import Cleaning
from lmlab.data.line_set import LineSet
from lmlab.data.outputs import adding_to, replacing
from lmlab.data.passages import Join
from lmlab.data.text import Lexicon, Text
from lmlab.data.tokens import UNKNOWN, Tokens
from lmlab.data.vocabulary import Vocabulary
from lmlab.trained import lost_text, mismatch, model_folder, scoring
from lmlab.trained.config import Config
from lmlab.trained.cuts import Cuts, joined
from lmlab.trained.marginal import Marginals, of_lines
from lmlab.trained.mismatch import Mismatch
from lmlab.trained.reading import Reading
from lmlab.trained.regions import RegionScorer
from lmlab.trained.sampling import Sampling
from lmlab.trained.speller import Speller

Lines = str | Iterable[str] | Text
"""One line or document, many of them, or text that is clean already."""


@dataclass(frozen=True, eq=False)
class TrainedModel:
    config: Config
    cleaning: Cleaning
    lexicon: Lexicon
    """The words of the training text."""
    tokenizer: FittedTokenizer
    fitted: FittedModel = field(default_factory=FittedModel)
    speller: Speller | None = None
    training_lines: LineSet | None = None
    """None for a folder of format 1, which didn't record them."""
    inputs: tuple[Path, ...] = ()
    """The files or the folder that it came from, which no output may replace."""
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def load(cls, path: Path, context: Context) -> "TrainedModel":
        manifest = model_folder.read_manifest(path)

        def optional(name: str, load: Callable[[Path], Any]) -> Any:
            return load(path / name) if f"{name}/fields.json" in manifest["files"] else None

        try:
            config = Config.from_json(manifest)
            tokenizer = methods(config.effective_tokenizer).load(path / "tokenizer")
            fitted = methods(config.model).load(path / "model") if config.model else FittedModel()
            fitted.use(replace(context, vocabulary_size=len(tokenizer.vocabulary)))
            return cls(
                config,
                Cleaning(**manifest["cleaning"]),
                Lexicon.load(path / "lexicon"),
                tokenizer,
                fitted,
                optional("speller", Speller.load),
                optional("training-lines", LineSet.load),
                (path.absolute(),),
                Reading(**manifest.get("documents", {})),
            )
        except LmlabError:
            raise
        except Exception as error:
            raise InputError(f"cannot load {path}: {explain(error)}") from error

    @property
    def vocabulary(self) -> Vocabulary:
        return self.tokenizer.vocabulary

    @property
    def offers(self) -> frozenset[Capability]:
        return self.config.model.offers if self.config.model else frozenset()

    @property
    def has_corpus(self) -> bool:
        """False for a model that needs no training and was given directly."""
        return bool(len(self.lexicon.counts))

    @cached_property
    def words(self) -> Strings:
        """The words that the model was trained on, most frequent first."""
        if (own := self.fitted.known_words()) is not None:
            return own
        ranking = self.lexicon.ranking()
        return self.lexicon.types.take(ranking[ranking != self.lexicon.line_break])

    @property
    def takes_documents(self) -> bool:
        """Whether a line break belongs to the text. If not, it counts as a space."""
        return self.reading.text != "lines"

    @property
    def ends_documents(self) -> bool:
        """Whether its end mark stands for the end of a document, which a sentence seldom is."""
        members = family(self.config.model) if self.config.model else ()
        return self.takes_documents or any(getattr(m, "knows_documents", False) for m in members)

    def clean(self, lines: Lines) -> Text:
        """The lines cleaned as the training text was. A blank one stays, as an empty line."""
        if isinstance(lines, Text):
            return lines
        clean = self.cleaning.clean_documents if self.takes_documents else self.cleaning.clean_each
        return Text.of(clean([lines] if isinstance(lines, str) else lines))

    def read(self, path: str | Path, encoding: str = "utf-8") -> Iterator[Text]:
        """A file's lines or documents in clean batches; `-` is standard input."""
        return map(Text.of, self.reading.read(Path(path), encoding, self.cleaning))

    def encode(self, lines: Lines) -> Tokens:
        text = self.clean(lines)
        return checked(self.tokenizer.encode(text), text, self.vocabulary)

    def decode(self, tokens: Tokens) -> list[str]:
        return self.tokenizer.decode(tokens).texts()

    def tokenize(self, lines: Lines) -> list[list[str]]:
        """The text of each line's tokens. Part of a UTF-8 character shows as `\\xNN`."""
        tokens = self.encode(lines)
        pieces = iter(self.vocabulary.pieces_of(tokens))
        return [[_shown(next(pieces)) for _ in range(size)] for size in tokens.lengths]

    def one_hot(self, lines: Lines) -> Matrix:
        """The sparse tokens × vocabulary matrix, with a single 1 in each row."""
        return vectors.one_hot(self.encode(lines).ids, len(self.vocabulary))

    def lost_lines(self, text: Text, tokens: Tokens) -> Array:
        """The indices of the lines that their tokens don't spell exactly."""
        return np.flatnonzero(~self.tokenizer.decode(tokens).equals(text.lines))

    def describe_loss(self, line: bytes) -> str:
        """For one of the `lost_lines`: what its tokens change, and what the user can do."""

        def round_trip(clean: str) -> str:
            spelled = self.tokenizer.decode(self.encode(Text.of([clean])))
            return spelled[0].decode(errors="replace")

        return lost_text.describe(line.decode(), round_trip, self.cleaning)

    def scores(self, tokens: Tokens) -> scoring.Scores:
        return scoring.Scores.of(self._language_model, cast(Speller, self.speller), tokens)

    def scores_in_runs(self, tokens: Tokens) -> Iterator[scoring.Run]:
        """What `scores` gives, in bounded memory however long a line is."""
        return scoring.in_runs(self._language_model, cast(Speller, self.speller), tokens)

    def score(self, lines: Lines) -> Array:
        """The natural log-probability of each line, with its end and its unknown tokens spelled."""
        tokens = self.encode(lines)
        return scoring.by_line(self.scores_in_runs(tokens), len(tokens))

    def score_beginnings(self, lines: Lines) -> Array:
        """What `score` gives, but for text that may go on after white space: the end counts only
        as one way to complete the last word."""
        text = self.clean(lines)
        return self._regions.beginnings(text, self.encode(text))

    def marginals(self, tokens: Tokens, samples: int = 32, seed: int = 0) -> Marginals:
        """`scores` summed over all tokens that spell the same text. Unless the model is an n-gram
        model, that is estimated from up to `samples` tokenizations of each line."""
        model, usual = self._language_model, self.scores(tokens)
        return of_lines(model, self._regions.pieces, usual, samples, seed)

    def marginal(self, lines: Lines, samples: int = 32, seed: int = 0) -> Array:
        """What `score` gives, but summed over all tokenizations of each line."""
        found = self.marginals(self.encode(lines), samples, seed)
        return found.usual.by_line(found.total)

    def score_words(self, lines: Lines) -> tuple[Array, Array]:
        """The log-probability of each line's words and then its end; and offsets by line."""
        text = self.clean(lines)
        values = self._score_cut(text, Cuts.after_words(text))
        return values, text.word_offsets + np.arange(len(text) + 1)

    def score_regions(
        self, passages: Sequence[Sequence[str]], join: Join = "auto", marginal: bool = False
    ) -> tuple[Array, Array]:
        """As `score_words`, for passages that are lists of regions. A blank region gets 0. With
        `marginal`, all tokenizations count even where no token crosses a region's edge."""
        text, cuts, filled = joined(passages, join, self.cleaning)
        offsets = ragged.offsets_of([len(passage) for passage in passages])
        scored = np.insert(filled, offsets[1:], True)
        values = np.zeros(len(scored))
        values[scored] = self._score_cut(text, cuts, marginal)
        return values, offsets + np.arange(len(offsets))

    def join(self, passages: Sequence[Sequence[str]], join: Join = "auto") -> Text:
        """The clean lines that `score_regions` scores."""
        return joined(passages, join, self.cleaning)[0]

    def find_mismatch(self, text: Text, held_out: Text | None = None) -> Mismatch | None:
        """Why far more of the text's words are new to the model than those of `held_out` text, or
        of more text like its own. None if they aren't."""
        if not self.config.model or self.config.model.needs_training:
            return mismatch.from_train(text, self.lexicon, held_out.lexicon if held_out else None)
        lists_words = self.vocabulary.spacing == "between"
        return mismatch.from_word_list(text, self.vocabulary.pieces) if lists_words else None

    def generate(
        self, count: int = 1, prompt: str = "", seed: int = 0, **options: Any
    ) -> list[str]:
        """Sample lines or documents; `options` are those of `Sampling`.
        An unknown token gets spelled out."""
        try:
            sampling = Sampling(**options)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"{first['loc'][0]}: {first['msg'].lower()}") from None
        model, start = self._language_model, self.encode(self._clean_prompt(prompt))
        rngs, begun = np.random.default_rng(seed).spawn(count), start.ids.tolist()
        drawn = sampling.continuations(model.stepper, begun, rngs, len(self.vocabulary))
        counts = [ids.count(UNKNOWN) for ids in drawn]
        rngs = [
            child for rng, count in zip(rngs, counts, strict=True) for child in rng.spawn(count)
        ]
        spelled = iter(cast(Speller, self.speller).sample(sampling, rngs))
        unknown = [piece for count in counts for piece in (*start.unknown, *islice(spelled, count))]
        lines = [begun + ids for ids in drawn]
        texts = self.decode(Tokens.of(lines, unknown))
        line_break = "\n" if self.takes_documents else " "
        return [text.replace("\n", line_break).replace("\r", " ") for text in texts]

    def embed(self, lines: Lines) -> Matrix:
        """One document vector for each line."""
        self.require("document vectors")
        return self.fitted.document_vectors(self.encode(lines))

    def encode_words(self, words: Strings) -> Tokens:
        """One line of tokens for each clean word, cut as it is after a space. The space is part
        of the first token, or is left out where it would be a token of its own."""
        if self.vocabulary.spacing == "none":
            words = words.prefixed(b" ")
        tokens = self.encode(Text.of(words))
        space = np.zeros(len(tokens.ids), np.bool_)
        firsts = tokens.offsets[:-1][tokens.lengths > 0]
        lone = Strings.of([" "]).take(np.zeros(len(firsts), np.int64))
        space[firsts] = self.vocabulary.pieces_of(tokens).take(firsts).equals(lone)
        offsets = ragged.offsets_of(ragged.row_sums(~space, tokens.offsets).astype(np.int64))
        unknown = tokens.unknown.take(~space[tokens.ids == UNKNOWN])
        return Tokens(tokens.ids[~space], offsets, unknown)

    def word_vectors(self, words: Iterable[str] | Strings) -> tuple[Matrix, Array]:
        """The pooled vector of each word, and whether the model covers the word."""
        self.require("token vectors")
        words = words if isinstance(words, Strings) else self.cleaning.clean_each(words)
        tokens = self.encode_words(words)
        matrix = self.fitted.word_vectors(tokens)
        covered = vectors.norms(matrix) > 0
        if self.fitted.unknown_vectors(tokens.unknown.slice(0, 0)) is None:
            covered &= np.diff(tokens.unknown_offsets) == 0
        return matrix, covered

    def neighbors(
        self, word: str, count: int = 10, among: int | None = None
    ) -> list[tuple[str, float]]:
        """The training words whose vectors are nearest by cosine, perhaps only `among` so many
        of the most frequent."""
        vector, covered = self.word_vectors([word])
        if not covered[0]:
            raise InputError(f"the model has no vector for {word!r}")
        words, candidates = self._unit_vectors
        cosines = vectors.dense(candidates[:among] @ vectors.unit_rows(vector).T)[:, 0]
        own = self.cleaning.clean_each([word])[0]
        best = [i for i in np.argsort(-cosines, kind="stable")[: count + 1] if words[i] != own]
        return [(words[i].decode(), float(cosines[i])) for i in best[:count]]

    def export(self, to: str | Exporter, path: str | Path) -> None:
        """Write a file that other tools read. If that fails, what was there before is left."""
        exporter = specs.one(to, "exporter", "export").component
        writing = adding_to if exporter.writes_folder else replacing
        with writing(Path(path), self.inputs) as draft:
            exporter.write(draft, self.tokenizer, self.fitted)

    def save(self, folder: str | Path) -> None:
        """Write a self-contained folder for `lmlab.load`. Only a model folder is ever replaced."""
        model_folder.check_target(Path(folder), filter(Path.is_file, self.inputs))
        parts = {
            "lexicon": self.lexicon,
            "training-lines": self.training_lines,
            "tokenizer": self.tokenizer,
            "model": self.fitted if self.config.model else None,
            "speller": self.speller,
        }
        facts = {**self.config.to_json(), "cleaning": self.cleaning.model_dump()}
        model_folder.write(Path(folder), parts, facts | {"documents": asdict(self.reading)})

    def require(self, capability: Capability) -> None:
        if capability not in self.offers:
            raise Unfit(f"{self.config.labels['model'] or 'a tokenizer'} has no {capability}")

    def _score_cut(self, text: Text, cuts: Cuts, marginal: bool = False) -> Array:
        tokens = self.encode(text)
        if len(lost := self.lost_lines(text, tokens)):
            loss = self.describe_loss(text.lines[lost[0]])
            raise Unfit(f"words can't be scored, since the tokenizer loses text: {loss}")
        return self._regions.score(text, tokens, cuts, marginal)

    def _clean_prompt(self, prompt: str) -> Text:
        """A prompt is only the beginning of a document, so a line break at its end stays."""
        if not (self.takes_documents and prompt.endswith("\n")):
            return self.clean(prompt)
        (begun,) = self.cleaning.clean_documents([f"{prompt}\n"]).texts()
        return Text.of([begun.removesuffix("\n") + "\n"])

    @property
    def _language_model(self) -> FittedLanguageModel:
        self.require("line scores")
        return cast(FittedLanguageModel, self.fitted)

    @cached_property
    def _regions(self) -> RegionScorer:
        return RegionScorer(self._language_model, cast(Speller, self.speller), self.vocabulary)

    @cached_property
    def _unit_vectors(self) -> tuple[Strings, Matrix]:
        matrix, covered = self.word_vectors(self.words)
        return self.words.take(covered), vectors.unit_rows(matrix[covered])


def _shown(piece: bytes) -> str:
    return piece.decode(errors="backslashreplace")
