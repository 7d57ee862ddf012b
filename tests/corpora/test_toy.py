import re
from collections import Counter

import numpy as np
import pytest

import lmlab
from lmlab_corpora.toy import grammar, words
from lmlab_corpora.toy.corpus import Toy


def sentences(split="train", **options):
    return [row["text"] for row in Toy(**options).splits()[split]]


def parse(sentence):
    """The subject's number, the verb's, and how many modifiers stand between them."""
    phrase = rf"the (?:(?:{'|'.join(words.ADJECTIVES)}) )?(\w+)"
    modifier = rf" (?:{'|'.join(words.PREPOSITIONS)}) {phrase}"
    subject, between, _, verb = re.fullmatch(rf"{phrase}((?:{modifier})*) (\w+)", sentence).groups()
    return subject.endswith("s"), not verb.endswith("s"), between.count(" the ")


def test_sentences_agree_and_modifiers_halve():
    parsed = list(map(parse, sentences()))
    assert len(parsed) == 20_000
    assert all(subject == verb for subject, verb, _ in parsed)
    modifiers = Counter(count for _, _, count in parsed)
    assert [modifiers[n] / 20_000 for n in range(3)] == pytest.approx(
        [1 / 2, 1 / 4, 1 / 8], abs=0.01
    )


def test_the_seed_decides_and_there_is_a_long_tail():
    assert sentences(train=50) == sentences(limit=50) == sentences(train=3000)[:50]
    assert sentences(train=50) != sentences(train=50, seed=1) != sentences("valid", valid=50)
    counts = Counter(word for sentence in sentences() for word in sentence.split())
    assert sum(count == 1 for count in counts.values()) > 200
    assert len(set(grammar.automaton().words)) == len(grammar.automaton().words)


def test_agreement_items_are_balanced_and_new():
    train, items = set(sentences()), Toy().supply("agreement")
    kinds = Counter()
    for good, bad, modifiers, _ in items:
        subject, verb, count = parse(good)
        assert (verb, count, parse(bad)) == (subject, int(modifiers), (subject, not verb, count))
        assert not (count and good in train)
        kinds[count, subject] += 1
    assert len(set(items)) == 2000
    assert set(kinds.values()) == {200}


def test_the_oracle_gives_the_frequencies_of_the_corpus():
    oracle, counts = lmlab.fit(model="oracle"), Counter(sentences())
    common = [sentence for sentence, _ in counts.most_common(10)]
    expected = 20_000 * np.exp(oracle.score(common))
    assert (np.abs([counts[s] for s in common] - expected) < 4 * np.sqrt(expected)).all()
    assert oracle.score("the dog run")[0] == -np.inf
    assert all(parse(sentence) for sentence in oracle.generate(20))
