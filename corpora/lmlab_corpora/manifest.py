"""What this package offers. Every command loads it, so it imports no component."""

from lmlab import Record, hookimpl


@hookimpl
def lmlab_components() -> list[Record]:
    return [
        Record(
            "corpus",
            "toy",
            "lmlab_corpora.toy.corpus:Toy",
            "A grammar of English-like sentences",
            role="default",
        ),
        Record(
            "corpus",
            "files",
            "lmlab_corpora.files:Files",
            "Local text files and tables",
            role="path",
        ),
        Record("corpus", "mix", "lmlab_corpora.mix:Mix", "Several languages or domains"),
        Record("corpus", "hub", "lmlab_corpora.hub:Hub", "A Hugging Face data set"),
        Record(
            "language-model",
            "oracle",
            "lmlab_corpora.toy.oracle:Oracle",
            "The toy grammar's true probabilities",
        ),
    ]
