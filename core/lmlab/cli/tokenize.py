"""`lmlab tokenize`"""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from lmlab.cli import flags, output

if TYPE_CHECKING:
    from lmlab.trained.model import TrainedModel

_WIDEST_VECTOR = 28  # larger ones don't fit on a line, and show only where their 1 is


@click.command()
@click.argument("text", nargs=-1, metavar="[TEXT]")
@flags.together(flags.corpus, flags.tokenizers)
@click.option(
    "--format", type=click.Choice(["table", "jsonl"]), default="table", help="For stdout."
)
@flags.training
def command(text: tuple[str, ...], corpus: Any, tokenizers: Any, format: str, **given: Any) -> None:
    """Show how each tokenizer cuts TEXT or the lines of stdin.

    The tokenizers are fitted on the corpus. Spaces show as ␣ and unknown tokens in ⟨⟩.
    """
    from lmlab.api import models as api
    from lmlab.data import STDIN, read_lines

    models = api.fit_tokenizers(corpus, tokenizers, **given)
    for number, line in enumerate([" ".join(text)] if text else read_lines(STDIN)):
        cuts = [_cut(model, line) for model in models]
        if format == "jsonl":
            output.write_lines(json.dumps(cut) for cut in cuts)
        else:
            output.write_lines([*([""] if number else []), *_table(models, cuts)])


def _cut(model: "TrainedModel", line: str) -> dict[str, Any]:
    label, ids = model.config.labels["tokenizer"], model.encode(line).ids.tolist()
    return {"text": line, "tokenizer": label, "tokens": model.tokenize(line)[0], "ids": ids}


def _table(models: list["TrainedModel"], cuts: list[dict[str, Any]]) -> Iterator[str]:
    from lmlab.data.tokens import UNKNOWN
    from lmlab.report import printable

    width = max(len(cut["tokenizer"]) for cut in cuts)
    for model, cut in zip(models, cuts, strict=True):
        shown = [
            ("⟨{}⟩" if index == UNKNOWN else "{}").format(printable(token).replace(" ", "␣"))
            for token, index in zip(cut["tokens"], cut["ids"], strict=True)
        ]
        yield f"{printable(cut['tokenizer']):{width}} {len(shown):3}  {' '.join(shown)}"
        if model.config.tokenizer.shows_vectors:
            for token, index in zip(shown, cut["ids"], strict=True):
                yield f"  {_vector(index, len(model.vocabulary))}  {token}"


def _vector(index: int, size: int) -> str:
    if size <= _WIDEST_VECTOR:
        return f"[{' '.join('01'[column == index] for column in range(size))}]"
    return f"[0 … 1 … 0]  at {index:{len(str(size))}} of {size}"
