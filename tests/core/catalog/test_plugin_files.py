"""Components from a file, a script or a notebook: no packaging, and never a stale result."""

import os
import py_compile
import subprocess
import sys

import pytest

import lmlab
from installing import own_local_components

SMALL = "toy:train=200:valid=50:test=1"
PROBE = """
import lmlab
{imports}

class {name}(lmlab.Evaluator):
    metrics = (lmlab.Metric("value", "lower", ""),)

    def evaluate(self, trial):
        return lmlab.Evaluation({{"value": {value}}})
"""


@pytest.fixture(autouse=True)
def _local():
    with own_local_components():
        yield


def probe(path, value="1", imports="", name="Probe"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(PROBE.format(value=value, imports=imports, name=name))
    return path


def run(*plugins, evaluator="probe", **how):
    (row,) = lmlab.run(SMALL, evaluators=evaluator, plugins=plugins, **how).rows
    assert row["status"] == "ok", row["reason"]
    return row["metrics"]["value"], row["provenance"]["cached"]


def edit_unnoticeably(path, old, new):
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def test_a_result_is_reused_until_the_file_is_edited(tmp_path):
    file = probe(tmp_path / "idea.py", "41")
    assert [run(file), run(file)] == [(41, False), (41, True)]
    edit_unnoticeably(file, "41", "42")
    assert run(file) == (42, False)


def test_an_edited_helper_is_read_again_despite_its_bytecode(tmp_path):
    helper = tmp_path / "idea_helper.py"
    helper.write_text("VALUE = 41")
    py_compile.compile(helper)
    file = probe(tmp_path / "idea.py", "VALUE", "from idea_helper import VALUE")
    assert run(file) == (41, False)
    edit_unnoticeably(helper, "41", "42")
    assert run(file) == (42, False)


def test_helpers_of_one_name_in_two_folders_stay_apart(tmp_path):
    for value in 1, 2:
        file = probe(tmp_path / f"v{value}" / "idea.py", "VALUE", "from twin import VALUE")
        file.with_name("twin.py").write_text(f"VALUE = {value}")
        assert run(file) == (value, False)


def test_a_class_that_was_renamed_is_gone(tmp_path):
    run(probe(tmp_path / "idea.py"))
    with pytest.raises(lmlab.InputError, match="no evaluator 'probe'"):
        run(probe(tmp_path / "idea.py", name="Other"))


def test_two_files_cannot_claim_one_name(tmp_path):
    with pytest.raises(lmlab.InputError, match=r"a\.py and .*b\.py both define the evaluator"):
        run(probe(tmp_path / "a.py"), probe(tmp_path / "b.py"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "defines no component"),
        ("x = 1\nx / 0", "line 2, can't be loaded: ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit", "SystemExit"),
        ("import lmlab\nclass Probe(lmlab.Evaluator): ...", "probe lacks the method evaluate"),
    ],
)
def test_a_bad_file_gets_one_line(cli, tmp_path, source, message):
    (tmp_path / "bad.py").write_text(source)
    error = cli("run -e probe --plugin", tmp_path / "bad.py", code=2).stderr
    assert message in error and error.count("\n") == 1


def test_a_saved_model_asks_for_its_file(tmp_path):
    file = tmp_path / "idea.py"
    file.write_text("import lmlab\nclass Whole(lmlab.Segmenter):\n segment = lambda _, w, __: [w]")
    with own_local_components():
        model = lmlab.fit(SMALL, "whole", plugins=[file])
        model.save(tmp_path / "model")
    with pytest.raises(lmlab.InputError, match="--plugin"):
        lmlab.load(tmp_path / "model")
    assert lmlab.load(tmp_path / "model", plugins=[file]).score("a b") == model.score("a b")


SCRIPT = f"""
for VALUE in 1, 2:
    rows = lmlab.run({SMALL!r}, ["char", "byte"], evaluators=Probe(), jobs=3 - VALUE).rows
    print(*(row["metrics"]["value"] for row in rows))
"""


def test_an_object_from_a_script_runs_on_workers_and_follows_its_variables(tmp_path):
    script = probe(tmp_path / "script.py", "VALUE")
    script.write_text(script.read_text() + SCRIPT)
    printed = subprocess.check_output([sys.executable, script], text=True)
    assert printed.split() == ["1", "1", "2", "2"]


class Halves(lmlab.Segmenter):
    def segment(self, word, learned):
        return [word[: len(word) // 2], word[len(word) // 2 :]]


@pytest.mark.parametrize("train", [["abcd ab"], ["abcd\t ab  "]])
def test_a_segmenter_keeps_any_white_space(train):
    fitted = Halves().fit(lmlab.Text.of(train), lmlab.Context())
    lines = ["  abcd\tab ", "", "ab\u00a0cd", "abcd ab"]
    tokens = fitted.encode(lmlab.Text.of(lines))
    assert fitted.decode(tokens).texts() == lines
    assert tokens[3].tolist() == fitted.encode(lmlab.Text.of(lines[3:])).ids.tolist()
    assert [fitted.vocabulary.pieces[i] for i in tokens[3]] == [b" ab", b"cd", b" a", b"b"]


def test_a_segmenter_must_learn_what_can_be_saved():
    class Sets(Halves):
        def learn(self, counts, context):
            return set(counts)

    with pytest.raises(lmlab.LmlabError, match=r"Sets\.learn returns would come back changed"):
        Sets().fit(lmlab.Text.of(["a"]), lmlab.Context())
