"""The `lmlab` command. Each subcommand is a module that imports nothing heavy until it runs."""

import gc
import os
import shlex
import sys
from importlib import import_module
from typing import Any

import click

from lmlab.base.errors import InputError, explain, suggest

COMMANDS = (
    *("run", "report", "cache"),
    *("fit", "eval", "score", "generate", "neighbors", "embed", "export", "tokenize"),
    *("list", "describe", "check", "new-plugin", "completion"),
)
INTERRUPTED = 130


class _Failure(click.ClickException):
    def __init__(self, message: str, exit_code: int) -> None:
        from lmlab.report import printable

        super().__init__(printable(message))
        self.exit_code = exit_code  # type: ignore[misc]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]  # the submodule `list` hides the built-in here

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = import_module(f"lmlab.cli.{cmd_name.replace('-', '_')}").command
        command.name = cmd_name
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["command"] = shlex.join(["lmlab", *args])
        ctx.meta["debug"] = "--debug" in args
        return super().parse_args(ctx, [arg for arg in args if arg != "--debug"])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            message = error.format_message()
            if not ctx.invoked_subcommand and message.startswith("No such command"):
                typed = shlex.split(ctx.meta["command"])[1]
                message = f"there is no command '{typed}'; {suggest(typed, COMMANDS)}"
            raise _Failure(message, 2) from None
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(INTERRUPTED)
        except Exception as error:
            if ctx.meta["debug"]:
                raise
            raise _Failure(explain(error), 2 if isinstance(error, InputError) else 1) from None


@click.group("lmlab", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--debug", is_flag=True, help="Show tracebacks. It goes with any command.")
@click.version_option(package_name="lmlab")
def cli(debug: bool) -> None:
    """Compare tokenizers, representations and language models fairly.

    \b
    lmlab run -t whitespace -t char -t bpe:vocab_size=300,500 -m ngram
    """


def main() -> None:
    gc.set_threshold(100_000)  # the libraries make many objects on import, and little garbage
    try:
        cli(windows_expand_args=False)  # a quoted glob is one corpus
    except SystemExit as stop:
        if stop.code == INTERRUPTED:  # don't wait for threads that are inside a library
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        gc.freeze()  # spares the last collection
        raise
