"""The flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lmlab.cli.completion import complete_names
from lmlab.report import FORMATS

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path)


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _specs(flag: str, name: str, help: str) -> Decorator:
    how: Any = {"multiple": True, "metavar": "SPEC", "shell_complete": complete_names(flag)}
    return click.option(f"-{flag[0]}", f"--{flag}", name, help=help, **how)


corpus = _specs("corpus", "corpus", "A corpus, or the path of a file or folder.")
tokenizers = _specs("tokenizer", "tokenizers", "A tokenizer, such as bpe:vocab_size=8000.")
models = _specs("model", "models", "A language model or a representation.")
evaluators = _specs("evaluator", "evaluators", "An evaluator; by default those that fit.")

seed = click.option("--seed", type=click.IntRange(0), default=0, help="The random seed.")
split = click.option(
    "--split",
    type=click.Choice(["valid", "test"]),
    help="Choose on valid (the default); report once on test.",
)
encoding = click.option("--encoding", default="utf-8", help="The input's text encoding.")

output = together(
    click.option("--format", type=click.Choice(FORMATS), default="table", help="For stdout."),
    click.option("--confounds", is_flag=True, help="Show vocabulary, model and context sizes."),
    click.option("--report", type=PATH, metavar="FILE.html", help="Also write a report."),
)
computing = together(
    click.option("--threads", type=click.IntRange(1), help="Threads for each cell."),
    click.option(
        "--device",
        type=click.Choice(["auto", "cpu", "cuda", "mps"]),
        default="auto",
        help="Where neural models run.",
    ),
    click.option(
        "--plugin",
        "plugins",
        type=PATH,
        multiple=True,
        metavar="FILE.py",
        help="Use the components that a file defines.",
    ),
)
training = together(
    computing,
    click.option("--memory", metavar="SIZE", help="Such as 4G; by default half of the machine's."),
    click.option("--workspace", type=PATH, metavar="DIR", help="Where finished stages are kept."),
)
saved_model = together(click.argument("folder", type=PATH, metavar="DIR"), computing)
input_file = together(
    click.argument("file", type=click.Path(path_type=Path, allow_dash=True), default="-"), encoding
)
