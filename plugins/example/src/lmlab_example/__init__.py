"""The manifest. Every lmlab command loads it, so it names its components and imports none."""

from lmlab import Record, hookimpl


@hookimpl
def lmlab_components() -> list[Record]:
    return [
        Record("tokenizer", "morfessor", f"{__name__}.morphs:Morfessor", "Learned morphs", api=1),
        Record("tokenizer", "dice-bpe", f"{__name__}.dice:DiceBpe", "Merges by association", api=1),
        Record("language-model", "gru", f"{__name__}.gru:Gru", "A gated recurrent network", api=1),
        Record("evaluator", "word-order", f"{__name__}.order:WordOrder", "Swapped words", api=1),
    ]
