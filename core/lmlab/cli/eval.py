"""`lmlab eval`"""

from pathlib import Path
from typing import Any

import click

from lmlab.cli import flags, output


@click.command()
@flags.together(flags.corpus, flags.evaluators, flags.settings("split"))
@flags.together(flags.output, flags.saved_model)
@click.pass_context
def command(
    ctx: click.Context, folder: Path, corpus: Any, evaluators: Any, split: str | None, **given: Any
) -> None:
    """Evaluate a saved model.

    A single file is scored whole, unless --split is given or an evaluator needs a train split.
    """
    from lmlab.api import models as api
    from lmlab.data.outputs import check_output

    shown = [given.pop(name) for name in ("format", "confounds", "report")]
    if shown[-1]:
        check_output(shown[-1], [folder])
    model = api.load(folder, **given)
    results = api.evaluate(model, corpus, evaluators, split=split, debug=ctx.meta["debug"], **given)
    for row in results.rows:
        row["provenance"]["command"] = ctx.meta["command"]
    output.show(results, *shown)
