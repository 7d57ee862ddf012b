"""The flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from lmlab.base.settings import SETTINGS, Setting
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


def settings(*names: str) -> Decorator:
    """The flags of these settings."""
    return together(*(_flag(name, SETTINGS[name]) for name in names))


def _flag(name: str, setting: Setting) -> Decorator:
    kind: Any = PATH if setting.is_path else int if setting.integers else str
    is_list = setting.default == ()
    return click.option(
        "--" + (name.removesuffix("s") if is_list else name).replace("_", "-"),
        name,
        type=click.Choice(setting.choices) if setting.choices else kind,
        default=setting.default,
        multiple=is_list,
        metavar=setting.metavar,
        help=setting.help,
    )


encoding = click.option("--encoding", default="utf-8", help="The input's text encoding.")

summary = click.option("--summary", is_flag=True, help="Print only the tables that span corpora.")
output = together(
    click.option("--format", type=click.Choice(FORMATS), default="table", help="For stdout."),
    click.option("--confounds", is_flag=True, help="Also show vocabulary, context and compute."),
    click.option("--report", type=PATH, metavar="FILE.html", help="Also write a report."),
)
computing = settings("threads", "device", "plugins")
training = together(settings("seed"), computing, settings("memory", "workspace", "workspace_limit"))
saved_model = together(click.argument("folder", type=PATH, metavar="MODEL"), computing)
input_file = together(
    click.argument("file", default="-"),
    encoding,
    click.option(
        "--format", type=click.Choice(["tsv", *FORMATS]), default="tsv", help="For stdout."
    ),
)
