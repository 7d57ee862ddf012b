"""`mix`: its parts, their splits and their shares."""

import random
from collections import Counter
from itertools import chain

import pytest

import lmlab
from lmlab import InputError
from reading import corpus_of, save, splits_of
from translations import translations, write


def by_part(text):
    found = {}
    for line, part in zip(text, text.labels.texts(), strict=True):
        found.setdefault(part, []).append(line)
    return found


def rows(lines):
    return [int(line.split()[0]) for line in lines]


def unrelated(folder, **sizes):
    rng = random.Random(0)
    parts = {
        name: [f"{row} {name}" + " x" * rng.randrange(30) for row in range(size)]
        for name, size in sizes.items()
    }
    return write(folder, parts)


def test_aligned_files_split_at_the_same_rows(tmp_path):
    found = splits_of(write(tmp_path, translations(2000)), cut=True)
    numbers = {}
    for split in "train", "valid", "test":
        first, *others = map(rows, by_part(found[split]).values())
        assert others == [first, first]
        numbers[split] = first
    assert sorted(chain(*numbers.values())) == list(range(2000))
    assert 70 < len(numbers["valid"]) < 130 and 70 < len(numbers["test"]) < 130
    assert found.parts == dict.fromkeys(["ell", "eng", "fin"], len(numbers["train"]))


def test_gaps_and_repeats_put_no_held_out_sentence_in_train(tmp_path):
    parts = translations(2000)
    for row in range(0, 1000, 3):
        parts["fin"][row] = ""
    parts["eng"][1000:1500] = parts["eng"][500:1000]
    parts["ell"][-1] = " "
    found = splits_of(write(tmp_path, parts) + ":aligned=true", cut=True)
    train = by_part(found.train)
    for split in "valid", "test":
        held = by_part(found[split])
        assert rows(held["ell"]) == rows(held["eng"]) == rows(held["fin"])
        assert all(set(held[name]).isdisjoint(train[name]) for name in parts)
        repeated = [row for row in rows(held["eng"]) if 500 <= row < 1000]
        assert found.copies_left_out[split] == 3 * len(repeated) > 0
    left_out = sum(found.copies_left_out.values())
    kept = sum(len(found[split]) for split in ("train", "valid", "test"))
    assert kept + left_out == sum(bool(line.strip()) for own in parts.values() for line in own)


def test_rows_stay_aligned_across_the_blocks_of_large_files(tmp_path):
    parts = translations(9000, words=40)
    for spec in (whole := write(tmp_path, parts)), f"{whole}:documents=rows":
        held = by_part(splits_of(spec, cut=True).valid)
        assert rows(held["ell"]) == rows(held["eng"]) and max(rows(held["eng"])) > 8000
    assert (tmp_path / "ell.txt").stat().st_size > 1 << 20


def test_only_splits_a_part_as_it_is_split_among_all(tmp_path):
    parts = translations(600)
    parts["fin"][300:] = parts["fin"][:300]
    spec = write(tmp_path, parts) + ":aligned=true"
    whole, alone = splits_of(spec, cut=True), splits_of(f"{spec}:only=eng", cut=True)
    assert by_part(alone.valid) == {"eng": by_part(whole.valid)["eng"]}
    assert alone.alignments == whole.alignments
    with pytest.raises(InputError, match="no part 'enk'; did you mean 'eng'"):
        corpus_of(f"{spec}:only=enk")


def test_lengths_that_contradict_the_number_of_lines_stop_the_run(tmp_path):
    parts = translations(1000)
    del parts["fin"][700]
    short = write(tmp_path / "short", parts)
    begun = write(tmp_path / "begun", {**parts, "fin": parts["fin"][:500]})
    parts["fin"].append("1000 added")
    shifted = write(tmp_path / "shifted", parts)
    for spec, message in [
        (short, "fin has 999, nearly as many; translations need equally many lines"),
        (begun, "the first lines of .* look like translations"),
        (f"{short}:aligned=true", "ell has 1,000 lines and fin has 999"),
        (shifted, "in lines 801 to 1,000, the lengths of ell and fin don't go together"),
        (unrelated(tmp_path / "equal", a=300, b=300), "or else aligned=false"),
    ]:
        with pytest.raises(InputError, match=message):
            splits_of(spec, cut=True)
    assert not splits_of(f"{short}:aligned=false", cut=True).alignments
    assert splits_of(f"{shifted}:aligned=true", cut=True).alignments


def test_unrelated_parts_are_split_as_they_are_alone(tmp_path):
    spec = unrelated(tmp_path, law=500, news=900)
    save(tmp_path, "web/train.txt", "".join(f"web {n}\n" for n in range(200)))
    save(tmp_path, "web/test.txt", "the web's test\n")
    found = splits_of(spec, cut=True)
    for split in "train", "valid", "test":
        assert by_part(found[split])["law"] == list(splits_of(tmp_path / "law.txt", True)[split])
    assert by_part(found.test)["web"] == ["the web's test"]
    assert len(by_part(found.valid)["web"]) + len(by_part(found.train)["web"]) == 200
    assert not found.alignments


@pytest.mark.parametrize("alpha", [0, 0.3, 1])
def test_shares_follow_the_sizes_to_the_power_alpha(tmp_path, alpha):
    spec = unrelated(tmp_path, a=200, b=1000, c=5000)
    whole, found = splits_of(spec, cut=True), splits_of(f"{spec}:alpha={alpha}", cut=True)
    sizes, taken = (Counter(one.train.labels.texts()) for one in (whole, found))
    for name, size in sizes.items():
        share = size**alpha / sum(other**alpha for other in sizes.values())
        assert taken[name] / len(found.train) == pytest.approx(share, abs=0.001)
    assert taken["a"] == sizes["a"] and len(set(found.train)) == len(found.train)
    assert list(found.valid) == list(whole.valid)


def test_the_seed_decides_the_sample_and_a_limit_keeps_the_shares(tmp_path):
    spec = unrelated(tmp_path, a=1000, b=4000)
    first, again, other = (list(splits_of(f"{spec}:alpha=0:seed={s}").train) for s in (1, 1, 2))
    assert first == again != other
    assert Counter(splits_of(f"{spec}:limit=500").train.labels.texts()) == {"a": 100, "b": 400}


@pytest.mark.parametrize(
    "files, pattern, names",
    [
        (["deu.txt", "zho-CN.txt", "README.md"], "", ["deu", "zho-CN"]),
        (["news.de", "news.en"], "", ["de", "en"]),
        (["news.deu", "news.pt"], "news.*", ["deu", "pt"]),
        (["a/text.txt", "b/text.txt"], "*/text.txt", ["a", "b"]),
    ],
)
def test_parts_are_named_by_what_tells_them_apart(tmp_path, files, pattern, names):
    for name in files:
        save(tmp_path, name, "text\n")
    assert list(corpus_of(f"mix:path={tmp_path / pattern}").parts()) == names


@pytest.mark.parametrize(
    "files, message",
    [
        ({"train.txt": "a\n", "test.txt": "b\n"}, "are splits, not parts"),
        ({"a.pdf": "a"}, "no text file or table in"),
        ({"a.txt": "a\n", "b.txt": "\n"}, "the part b has no train text"),
        ({"a.txt": "a\n", "b.txt": "b\nc\n"}, "the part a is too small"),
    ],
)
def test_a_folder_that_cannot_be_mixed_says_why(tmp_path, files, message):
    for name, content in files.items():
        save(tmp_path, name, content)
    with pytest.raises(InputError, match=message):
        splits_of(f"mix:path={tmp_path}", cut=True)


def test_each_part_scores_as_it_does_by_itself(tmp_path):
    spec = write(tmp_path, translations(2400))
    (row,) = lmlab.run(spec, "char", "ngram:order=3", "perplexity").rows
    model = lmlab.fit(spec, "char", "ngram:order=3", hold_out=True)
    held = by_part(splits_of(spec, cut=True).valid)
    for name, part in row["parts"].items():
        (alone,) = lmlab.evaluate(model, f"{spec}:only={name}", "perplexity", split="valid").rows
        assert (part["metrics"], part["intervals"]) == (alone["metrics"], alone["intervals"])
        bits = -model.score(held[name]).sum() / 0.6931471805599453
        assert part["metrics"]["bits_per_sentence"] == pytest.approx(bits / len(held[name]))
    total = sum(part["metrics"]["nll"] for part in row["parts"].values())
    assert list(row["parts"]) == list(held) and total == pytest.approx(row["metrics"]["nll"])
    assert row["bootstrap"]["runs"] == 20


def test_a_line_is_resampled_with_its_translations(tmp_path):
    (row,) = lmlab.run(write(tmp_path, translations(400)), "char", "ngram:order=2").rows
    assert row["bootstrap"]["runs"] * 3 == row["bootstrap"]["items"] == row["provenance"]["lines"]
