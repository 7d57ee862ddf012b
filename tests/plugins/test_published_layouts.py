"""Made-up items in the layouts of published test sets. Each is read rightly, or else refused with
the options that then give the right items."""

import json
import re

import pytest

from lmlab import InputError
from reading import items_of, save, table

NOUNS = ["heron", "otter", "badger", "magpie", "beetle"]
PAIRS = [(f"the grey {n} runs", f"the grey {n} run") for n in NOUNS]
RATED = [(n, "boat", len(n) + i) for i, n in enumerate(NOUNS)]
ANALOGIES = [("dog", "dogs", n, f"{n}s") for n in NOUNS]
GOLD = [(f"{n}s", f"{n} @@s") for n in NOUNS]
EXPECTED = {"pairs": PAIRS, "similarity": RATED, "analogy": ANALOGIES, "morphology": GOLD}


def layout(evaluator, header, row):
    """`row` is filled in with each item's cells; `i` counts them, and `n` is the item's noun."""
    rows = [row.format(*item, i=i, n=NOUNS[i]) for i, item in enumerate(EXPECTED[evaluator])]
    return "\n".join([header, *rows])


def read(evaluator, spec):
    width = len(EXPECTED[evaluator][0])
    return [item[:width] for item in items_of(f"{evaluator}:data={spec}")]


# fmt: off
KNOWN = {
    "plain pairs": ("pairs", "a.tsv", "", "{0}\t{1}"),
    "RuBLiMP": ("pairs", "a.csv", "id,source_sentence,target_sentence,PID", "{i},{0},{1},p"),
    "TurBLiMP": ("pairs", "a.csv", "good_sentence;bad_sentence;good_cue", "{0};{1};runs"),
    "bad first": ("pairs", "a.csv", "bad_sentence,good_sentence", "{1},{0}"),
    "MultiBLiMP": ("pairs", "a.tsv", "sen\tverb\twrong_sen", "{0}\truns\t{1}"),
    "JBLiMP": ("pairs", "a.jsonl", "", '{{"bad_sentence": "{1}", "good_sentence": "{0}"}}'),
    "WordSim": ("similarity", "a.csv", "Word 1,Word 2,Human (mean),1,2", "{0},{1},{2},9,8"),
    "SimLex": ("similarity", "a.txt", "word1\tword2\tPOS\tSimLex999", "{0}\t{1}\tN\t{2}"),
    "MEN": ("similarity", "MEN_full", "", "{0} {1} {2}.000000"),
    "MTurk": ("similarity", "a.csv", "", "{0},{1},{2}"),
    "empty rows": ("similarity", "a.csv", ",word1,word2,similarity", "{i},{0},{1},{2}\n9,,,"),
    "Google": ("analogy", "a.txt", ": plural", "{0} {1} {2} {3}"),
    "no sections": ("analogy", "a.txt", "", "{0} {1} {2} {3}"),
    "target": ("analogy", "a.csv", ",type,word1,word2,word3,target", "{i},s,{0},{1},{2},{3}"),
    "SIGMORPHON": ("morphology", "a.tsv", "", "{0}\t{1}\t100"),
    "MorphScore 1": ("morphology", "a.csv", ",full_word,pt1,rest", "{i},{0},{n},s"),
    "MorphScore 2": (
        "morphology", "a.csv", "wordform,stem,preceding_part,following_part", "{0},{n},,s"),
}
NEED_OPTIONS = {  # and then a part of the message, and the options
    "CLAMS": ("pairs", "a.txt", "", "True\t{0}\nFalse\t{1}", "label=1:sentence=2",
        "label=1:sentence=2"),
    "Zorro": ("pairs", "a.txt", "", "{1}\n{0}", "one sentence a line", "layout=bad-good"),
    "labelled rows": ("pairs", "a.csv", ",0,1", "{i},{0},1\n{i},{1},0", "sentence=N:label=N",
        "sentence=2:label=3:header=true"),
    "CrowS-Pairs": ("pairs", "a.csv", ",sent_more,sent_less", "{i},{0},{1}", "'sent_more'",
        "good=sent_more:bad=sent_less"),
    "id first": ("pairs", "a.tsv", "", "{i}\t{0}\t{1}", "good=N:bad=N", "good=2:bad=3"),
    "other keys": ("pairs", "a.jsonl", "", '{{"s2": "{1}", "s1": "{0}"}}', "good=N:bad=N",
        "good=s1:bad=s2"),
    "other headings": ("pairs", "a.csv", "Sentence B,Sentence A", "{1},{0}", "may be a header",
        "good=2:bad=1:header=true"),
    "SimVerb": ("similarity", "a.txt", "", "{0}\t{1}\tV\t{2}\tNONE", "word1=N:word2=N:score=N",
        "word1=1:word2=2:score=4"),
    "Rare Words": ("similarity", "a.txt", "", "{0}\t{1}\t{2}\t7\t8", "score=N",
        "word1=1:word2=2:score=3"),
    "Multi-SimLex": ("similarity", "a.csv", "ID,Word 1,Word 2,Annotator 1,Annotator 2",
        "{i},{0},{1},{2},{2}", "'Annotator 1'", "score=4,5"),
    "section first": ("analogy", "a.txt", "", "s {0} {1} {2} {3}", "a=N:b=N:c=N:d=N",
        "a=2:b=3:c=4:d=5"),
    "MorphyNet": ("morphology", "a.tsv", "", "{n}\t{0}\tN|PL\t{n}|s", "word=2:morphemes=4",
        "word=2:morphemes=4:separator=|"),
    "plus signs": ("morphology", "a.csv", "word,segments", "{0},{n}+s", "separator=",
        "separator=+"),
    "stem and suffix": ("morphology", "a.csv", "word,stem,suffix", "{0},{n},s", "morphemes=N",
        "morphemes=stem,suffix"),
}
# fmt: on


@pytest.mark.parametrize("name", KNOWN)
def test_a_known_layout_needs_no_option(tmp_path, name):
    evaluator, file, header, row = KNOWN[name]
    spec = save(tmp_path, file, layout(evaluator, header, row))
    assert read(evaluator, spec) == EXPECTED[evaluator]


@pytest.mark.parametrize("name", NEED_OPTIONS)
def test_another_layout_is_refused_until_it_is_described(tmp_path, name):
    evaluator, file, header, row, message, options = NEED_OPTIONS[name]
    spec = save(tmp_path, file, layout(evaluator, header, row))
    with pytest.raises(InputError, match=re.escape(message)):
        read(evaluator, spec)
    assert read(evaluator, f"{spec}:{options}") == EXPECTED[evaluator]


@pytest.mark.parametrize("at", [0, 3])
def test_a_pair_that_looks_like_a_header_is_a_pair(tmp_path, at):
    pairs = [*PAIRS[:at], ("Correct.", "Incorrect."), *PAIRS[at:]]
    assert read("pairs", save(tmp_path, "a.tsv", table(pairs))) == pairs


def test_a_good_sentence_may_have_several_bad_ones_but_not_none(tmp_path):
    rows = [("True", "a b"), ("False", "a c"), ("False", "a d")]
    name = "a.txt:label=1:sentence=2"
    assert read("pairs", save(tmp_path, name, table(rows))) == [("a b", "a c"), ("a b", "a d")]
    for bad, message in ([rows[0], *rows], "line 1: no bad"), (rows[::-1], "line 1: a bad"):
        with pytest.raises(InputError, match=message):
            read("pairs", save(tmp_path, name, table(bad)))


def test_a_folder_of_pairs_has_text_files_too(tmp_path):
    save(tmp_path, "order.txt", "a b\tb a\n")
    save(tmp_path, "README.txt", "About these pairs")
    save(tmp_path, "qa.jsonl", json.dumps({"sentence_good": "A: a\nB: b", "sentence_bad": "c"}))
    expected = [("a b", "b a", "order"), ("A: a\nB: b", "c", "qa")]
    assert items_of(f"pairs:data={tmp_path}") == expected


def test_ratings_in_rows_of_different_lengths_and_their_mean(tmp_path):
    spec = save(tmp_path, "rw.txt:word1=1:word2=2:score=3,4", "a b 1 2\nc d 2 4\ne f 3 3 9\n")
    assert read("similarity", spec) == [("a", "b", 1.5), ("c", "d", 3), ("e", "f", 3)]


def test_bats_makes_an_analogy_of_any_two_lines(tmp_path):
    spec = save(tmp_path, "1_nouns/I01.txt", "dog\tdogs\nfish\tfishes/fish\n")
    for data in spec, tmp_path:
        with pytest.raises(InputError, match="layout=bats"):
            read("analogy", data)
        assert items_of(f"analogy:data={data}:layout=bats") == [
            ("dog", "dogs", "fish", "fishes/fish", "I01"),
            ("fish", "fishes/fish", "dog", "dogs", "I01"),
        ]


@pytest.mark.parametrize(
    ("evaluator", "name", "count"),
    [
        ("pairs", "turblimp", 3000),
        ("pairs", "blimp/causative.jsonl.gz", 1000),
        ("similarity", "wordsim/wordsim353.tsv", 353),
        ("similarity", "wordsim/simlex999.txt", 999),
        ("analogy", "wordsim/questions-words.txt", 19_544),
        ("morphology", "morphology/ces.tsv", 4000),
        ("morphology", "morphology/morphscore_turkish.csv", 2000),
    ],
)
def test_real_files_need_no_option(data, evaluator, name, count):
    assert len(items_of(f"{evaluator}:data={data / name}")) == count
