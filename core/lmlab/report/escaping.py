"""Users' text stays text: what each output format must not take for its own syntax."""

import re

# Controls, line separators, the marks that reorder text, and the bytes of undecodable file names.
CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

# An underscore inside a word is not emphasis, and specs are full of them.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        **{character: "{" + character + "}" for character in "[]*"},  # they could extend a \\
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "≈": r"$\approx$",
        "–": "--",
        "→": r"$\rightarrow$",
        "×": r"$\times$",
    }
)


def printable(text: str) -> str:
    """One line that can't command a terminal: an escape character shows as `\\x1b`."""
    return CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def for_csv(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def for_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def for_latex(text: str) -> str:
    return re.sub("-(?=-)", "-\0", printable(text)).translate(_LATEX).replace("\0", "{}")
