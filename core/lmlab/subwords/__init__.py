"""What subword tokenizers share. The names here are public."""

from lmlab.subwords import characters, definitions, library, notation, patterns
from lmlab.subwords.alphabet import BYTES, Alphabet
from lmlab.subwords.bases import MergeTokenizer, PieceTokenizer, SubwordTokenizer
from lmlab.subwords.distinct import ByPreToken, ByWord, for_batches_of
from lmlab.subwords.fitted import Cut, Merge, Subwords
from lmlab.subwords.library import Definition
from lmlab.subwords.matching import Matcher
from lmlab.subwords.merge_loop import MergeLoop
from lmlab.subwords.merging import Merges
from lmlab.subwords.notation import Notation
from lmlab.subwords.scored import Pairs
from lmlab.subwords.splitting import SplitOptions, Splitter

__all__ = [
    "BYTES",
    "Alphabet",
    "ByPreToken",
    "ByWord",
    "Cut",
    "Definition",
    "Matcher",
    "Merge",
    "MergeLoop",
    "MergeTokenizer",
    "Merges",
    "Notation",
    "Pairs",
    "PieceTokenizer",
    "SplitOptions",
    "Splitter",
    "SubwordTokenizer",
    "Subwords",
    "characters",
    "definitions",
    "for_batches_of",
    "library",
    "notation",
    "patterns",
]
