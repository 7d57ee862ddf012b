"""What this package offers. Every command loads it, so it imports no component."""

from lmlab import Record, hookimpl

_DEFAULTS = {"whitespace", "ngram", "perplexity", "agreement", "classify", "similarity"}
_ROLES = {**dict.fromkeys(_DEFAULTS, "default"), "hf": "hub", "pretrained": "hub"}

# kind: (folder, [(name, module:Class, summary)])
_COMPONENTS = {
    "tokenizer": (
        "tokenizers",
        [
            ("whitespace", "whitespace:Whitespace", "Words between white space"),
            ("char", "characters:Char", "Unicode characters"),
            ("byte", "characters:Byte", "UTF-8 bytes"),
            ("one-hot", "one_hot:OneHot", "Words or characters as one-hot vectors"),
            ("bpe", "bpe:Bpe", "Byte-pair encoding"),
            ("superbpe", "superbpe.model:SuperBpe", "BPE whose last merges join words"),
            ("picky-bpe", "picky_bpe:PickyBpe", "BPE that drops intermediate tokens"),
            ("parity-bpe", "parity_bpe:ParityBpe", "BPE that evens out languages"),
            ("unigram", "unigram.model:Unigram", "Unigram language model pieces"),
            ("wordpiece", "wordpiece:WordPiece", "Longest-match pieces"),
            ("pretrained", "pretrained.component:Pretrained", "A tokenizer trained elsewhere"),
        ],
    ),
    "representation": (
        "representations",
        [
            ("bow", "bow:Bow", "Bag of words: counts, binary or TF-IDF"),
            ("one-hot", "one_hot:OneHot", "One dimension for each token"),
            ("cbow", "cbow:Cbow", "word2vec: the context predicts the centre"),
            ("skipgram", "skipgram:Skipgram", "word2vec: the centre predicts the context"),
            ("fasttext", "fasttext:Fasttext", "Vectors from character n-grams"),
            ("vectors", "vectors:Vectors", "Vectors from a word2vec file"),
        ],
    ),
    "language-model": (
        "language_models",
        [
            ("ngram", "ngram.model:Ngram", "Smoothed n-gram counts"),
            ("fixed-window", "fixed_window:FixedWindow", "Bengio's feed-forward network"),
            ("lstm", "lstm:Lstm", "A recurrent network"),
            ("transformer", "transformer:Transformer", "A small causal transformer"),
            ("cache", "cache.model:Cache", "Counts of the document so far, for mixtures"),
            ("arpa", "arpa.model:Arpa", "An n-gram model from an ARPA file"),
            ("hf", "hf:Hf", "A pretrained causal model"),
            ("per-class", "per_class:PerClass", "One language model for each label"),
        ],
    ),
    "evaluator": (
        "evaluators",
        [
            ("perplexity", "perplexity:Perplexity", "Bits per byte and perplexity"),
            ("marginal", "marginal:Marginal", "Bits per byte over all tokenizations"),
            ("breakdown", "breakdown:Breakdown", "Bits per byte by word frequency and length"),
            ("agreement", "agreement:Agreement", "Subject-verb agreement across modifiers"),
            ("pairs", "pairs:Pairs", "Minimal pairs, such as BLiMP's"),
            ("reading-times", "reading_times.evaluator:ReadingTimes", "The fit to reading times"),
            ("classify", "classify:Classify", "Document classification"),
            ("similarity", "similarity:Similarity", "Word similarity against ratings"),
            ("analogy", "analogy:Analogy", "Word analogies"),
            ("token-stats", "token_stats:TokenStats", "Fertility, compression and entropy"),
            ("morphology", "morphology:Morphology", "Token boundaries against morphemes"),
        ],
    ),
    "exporter": (
        "exporters",
        [
            ("arpa", "arpa:Arpa", "An n-gram model as an ARPA file"),
            ("word2vec", "word2vec:Word2vec", "Token vectors as text"),
            ("word2vec-binary", "word2vec:Word2vecBinary", "Token vectors in binary"),
            ("tokenizer-json", "tokenizer_json:TokenizerJson", "A tokenizer.json"),
            ("transformers", "transformers:Transformers", "A folder for AutoTokenizer"),
        ],
    ),
}


@hookimpl
def lmlab_components() -> list[Record]:
    return [
        Record(
            kind,  # type: ignore[arg-type]
            name,
            f"lmlab_plugins.{folder}.{target}",
            summary,
            role=_ROLES.get(name),  # type: ignore[arg-type]
        )
        for kind, (folder, components) in _COMPONENTS.items()
        for name, target, summary in components
    ]
