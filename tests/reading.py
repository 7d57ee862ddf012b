"""What lmlab reads from a corpus or from an evaluator's file, with no training."""

import lmlab
from lmlab.catalog import specs
from lmlab.study.texts import Texts


def corpus_of(spec):
    return specs.one(str(spec), "corpus").component


def splits_of(spec, cut=False):
    return Texts.read(corpus_of(spec), cut, lmlab.Context()).splits


def rows_of(spec):
    text = splits_of(spec).train
    return list(text) if text.labels is None else list(zip(text, text.labels.texts(), strict=True))


def items_of(spec):
    return [tuple(item) for item in specs.one(spec, "evaluator").component.items(None)]


def save(folder, name, content):
    """Write a file. `name` may end in options, which the spec that is returned keeps."""
    path = folder / name.partition(":")[0]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return f"{folder}/{name}"


def table(rows, delimiter="\t"):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)
