"""The errors whose message alone is shown to users."""

from collections.abc import Iterable


class LmlabError(Exception):
    """Work that could not be done, such as a fit that diverged. The command exits with 1."""


class InputError(LmlabError):
    """A bad spec, option or file. The command exits with 2."""


class Unfit(LmlabError):
    """Components that cannot work together. In a sweep, the cell becomes a `skipped` row."""


def explain(error: BaseException) -> str:
    """One line for the user: our own message, or the type and message of anything else."""
    message = " ".join(str(error).split())
    return message if isinstance(error, LmlabError) else f"{type(error).__name__}: {message}"


def suggest(typed: str, known: Iterable[str]) -> str:
    """The end of an error about a wrong name: the nearest right one, or else all of them."""
    from difflib import get_close_matches

    names = sorted(known)
    if close := get_close_matches(typed, names, n=1):
        return f"did you mean '{close[0]}'?"
    return f"choose from {', '.join(names)}" if names else "there are none"
