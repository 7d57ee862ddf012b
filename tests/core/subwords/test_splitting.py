"""The kernels that split text, against the library's regular expressions."""

from collections import Counter

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

import lmlab
from lmlab import Strings, Text
from lmlab.subwords import SplitOptions, Splitter, patterns, scanning

PARTS = [*"aSé猫ſ19٣²'.-_ \t\n\r\x0b\x1c\x85\u00a0\u3000\u0301\u200dि😀", " ", "  "]
PARTS += [
    "'s",
    "'T",
    "'re",
    "'VE",
    "'lL",
    "'l",
    "a" * 63,
    "7" * 63,
    "\u0301" * 29,
    " " * 63,
    "." * 63,
]
lines = st.lists(
    st.lists(st.sampled_from(PARTS) | st.characters(codec="utf-8"), max_size=12).map("".join),
    max_size=5,
)


def by_library(found, line):
    parts = [line] if line else []
    for pattern in found:
        split = tokenizers.pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated")
        parts = [piece for part in parts for piece, _ in split.pre_tokenize_str(part)]
    return parts


def split(splitter, lines):
    found, offsets = splitter.split(Strings.of(lines))
    return [found.slice(offsets[i], offsets[i + 1]).texts() for i in range(len(lines))]


@pytest.mark.parametrize("pattern", [*scanning.SCANNERS, r"\w\w|'"], ids=lambda p: p[-20:])
@settings(max_examples=150)
@given(lines=lines)
def test_the_pre_tokens_are_the_librarys(pattern, lines):
    assert split(Splitter((pattern,)), lines) == [by_library([pattern], line) for line in lines]


@pytest.mark.parametrize("name", ["words", "gpt2", "gpt4", "spaces", "none"])
@given(lines=lines, digits=st.sampled_from([None, "all", 1, 3]), collapse=st.booleans())
def test_counting_by_word_equals_splitting_every_line(name, lines, digits, collapse):
    if collapse:
        lines = [b" ".join(line.encode().split()).decode() for line in lines]
    splitter = SplitOptions(split=name, digits=digits).splitter()
    found = [
        part for line in filter(None, lines) for part in by_library(splitter.patterns, f" {line}")
    ]
    assert splitter.count(Text.of(lines)).as_dict() == Counter(found)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "I|'|d| pay| 1234567|€"),
        ({"digits": 1}, "I|'|d| pay| |1|2|3|4|5|6|7|€"),
        ({"digits": 3}, "I|'|d| pay| |1|234|567|€"),
        ({"split": "gpt2"}, "I|'d| pay| 1234567|€"),
        ({"split": "gpt4"}, "I|'d| pay| |123|456|7|€"),
        ({"split": "gpt4", "digits": 3}, "I|'d| pay| |1|234|567|€"),
        ({"split": "gpt4", "digits": "all"}, "I|'d| pay| |1234567|€"),
        ({"split": "spaces"}, "I'd| pay| 1234567€"),
        ({"split": "none"}, "I'd pay 1234567€"),
        ({"pattern": "[a-z]{2}"}, "I'd |pa|y 1234567€"),
    ],
)
def test_each_option(options, expected):
    assert split(SplitOptions(**options).splitter(), ["I'd pay 1234567€"]) == [expected.split("|")]


def test_gpt2s_pattern_is_the_one_built_into_the_library():
    line = "".join(PARTS) + " it's  42 "
    theirs = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False).pre_tokenize_str(line)
    assert split(Splitter((patterns.GPT2,)), [line]) == [[line[a:b] for _, (a, b) in theirs]]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("bpe:pattern=(a", "not a regular expression"),
        ("unigram:pattern=a:split=gpt2", "not both"),
        ("bpe:digits=2", "'all', 1 or 3"),
        ("unigram:cut=merges", "'longest' or 'fewest'"),
        ("bpe:cut=fewest:dropout=0.1", "needs cut=merges"),
        ("superbpe:split=none", "first stage"),
    ],
)
def test_bad_options_are_named(spec, message):
    with pytest.raises(lmlab.InputError, match=message):
        lmlab.fit_tokenizers("toy:train=10", spec)
