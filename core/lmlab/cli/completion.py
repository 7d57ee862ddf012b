"""`lmlab completion`, and the completion of component names. Each Tab press imports this."""

from collections.abc import Callable

import click
from click.shell_completion import CompletionItem, get_completion_class

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and component names.

    \b
    bash and zsh:  eval "$(lmlab completion bash)"
    fish:          lmlab completion fish | source
    """
    completion = get_completion_class(shell)
    assert completion
    click.echo(completion(context.find_root().command, {}, "lmlab", "_LMLAB_COMPLETE").source())


def complete_names(flag: str | None) -> Completer:
    """For `shell_complete=`: the names that a flag takes, or with None all names."""

    def complete(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
        from lmlab.catalog import registry

        mixed, plus, last = typed.rpartition("+") if flag == "model" else ("", "", typed)
        names = {registry.spec_name(e): e.record.summary for e in registry.entries(flag)}
        items = [
            CompletionItem(mixed + plus + name, help=" ".join(summary.split()))
            for name, summary in sorted(names.items())
            if name.startswith(last)
        ]
        # Click's scripts drop all names once a file is offered, so files come only in their place.
        return items or ([CompletionItem(typed, type="file")] if flag == "corpus" else [])

    return complete
