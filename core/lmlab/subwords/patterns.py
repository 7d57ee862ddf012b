"""The regular expressions that split text into pre-tokens, in the dialect of `tokenizers`.

They define each way to split, and go into exported files. `scanning` finds the same matches faster.
"""

_BLANK = r" \t\n\x0B\f\r"
# A letter keeps its marks and joiners. Runs are cut at 64, since the cost of the library's
# trainer and of its WordPiece grows with the square of their length or faster.
_LETTERS = r"(?:\p{L}[\p{M}\x{200C}\x{200D}]{0,30}){1,64}"
_OTHERS = rf" ?(?:\p{{N}}\p{{M}}{{0,30}}){{1,64}}| ?[^{_BLANK}\p{{L}}\p{{N}}]{{1,64}}"
# A run of white space stays together, but leaves its last space to the word after it.
_BLANKS = rf"[{_BLANK}]{{1,64}}?(?= [^{_BLANK}])|[{_BLANK}]{{1,64}}"

WORDS = rf" ?{_LETTERS}|{_OTHERS}|{_BLANKS}"
WORDS_OF_FORMAT_1 = rf" ?{_LETTERS}|{_OTHERS}|[{_BLANK}]"
ACROSS_WORDS = rf" ?{_LETTERS}(?: {_LETTERS}){{0,63}}|{_OTHERS}|{_BLANKS}"
SPACES = rf" ?[^{_BLANK}]+|[{_BLANK}]+?(?= [^{_BLANK}])|[{_BLANK}]+"
GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def _gpt4(digits: str) -> str:
    return (
        rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{digits}"
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    )


GPT4 = _gpt4("{1,3}")
GPT4_WHOLE_NUMBERS = _gpt4("+")
GPT4_SINGLE_DIGITS = _gpt4("")  # as Qwen's

SINGLE_DIGITS = r"\p{N}"
DIGITS_IN_THREES = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"


def across_spaces(pattern: str) -> str:
    """Runs of `pattern`'s matches that meet at single spaces, with no digit on either side."""
    return rf"(?>{pattern})(?:(?<=[^\s\p{{N}}])(?= [^\s\p{{N}}])(?>{pattern}))*"
