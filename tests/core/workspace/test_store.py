"""Work is shared and never repeated, and a stored result is never a stale one."""

import os
import sys
from pathlib import Path

import pytest

import lmlab
from lmlab.base.sources import Source
from lmlab.catalog import registry
from lmlab.data.packed_tokens import PackedTokens
from lmlab.workspace.store import Store
from small_study import Study, cached, numbers, printed


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


@pytest.fixture
def built(monkeypatch):
    """The stage of each entry that is built."""
    stages, build = [], Store.build

    def counted(store, stage, key, write):
        return build(store, stage, key, lambda *folders: (stages.append(stage), write(*folders)))

    monkeypatch.setattr(Store, "build", counted)
    return stages


def edit_unseen(path, old, new):
    """With the file's size and time kept."""
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def score(rows):
    return rows[0]["metrics"]["bits_per_byte"]


def test_a_growing_sweep_builds_only_what_is_new(study, built):
    first = study.run(["char", "whitespace"], "probe:k=1,2")
    assert [built.count(s) for s in ("tokenizer", "tokens", "model")] == [2, 4, 4]
    built.clear()
    again = study.run(["char", "whitespace"], "probe:k=1,2")
    assert not built
    assert numbers(again) == numbers(first)
    assert cached(first) + cached(again) == [False] * 4 + [True] * 4
    study.run(["char", "whitespace"], "probe:k=1..3")
    assert sorted(built) == ["evaluation"] * 2 + ["model"] * 2


def test_bpe_trains_once_for_all_its_sizes_and_each_equals_its_own_fit(study, monkeypatch):
    alone = study.clean("bpe:vocab_size=280")
    bpe, sizes = registry.find("bpe", "tokenizer").load(), []
    fit = bpe.fit

    def counted(self, *arguments):
        sizes.append(self.vocab_size)
        return fit(self, *arguments)

    counted.__wrapped__, counted.__annotations__ = fit, fit.__annotations__
    monkeypatch.setattr(bpe, "fit", counted)
    rows = study.run("bpe:vocab_size=280,340,300")
    assert sizes == [340]
    assert rows[0]["metrics"] == alone[0]["metrics"]


def test_a_mixture_reuses_its_parts(study):
    rows = study.run(models=["probe:k=1,2", "probe:k=1+probe:k=2"])
    assert [row["status"] for row in rows] == ["ok"] * 3
    assert len(study.fits()) == 2


def test_only_seeded_stages_run_once_for_each_seed(study, built):
    rows = study.run(models=["probe", "noisy"], seeds=3)
    assert [built.count(s) for s in ("tokenizer", "tokens", "model")] == [1, 2, 4]
    assert len({score([row]) for row in rows[:3]}) == 1
    assert len({score([row]) for row in rows[3:]}) == 3
    assert rows[0]["comparison"]["mean_interval"] == rows[0]["intervals"]["bits_per_byte"]


def test_threads_are_in_the_key_only_where_they_can_matter(study):
    study.run(models=["probe", "noisy:k=2"])
    study.run(models=["probe", "noisy:k=2"], threads=2)
    assert [k for k, _, _ in study.fits()] == [1, 2, 2]


def test_a_default_written_out_is_the_same_cell(study):
    study.run(models="probe")
    assert cached(study.run(models="probe:k=1")) == [True]


def test_a_corpus_edited_with_its_size_and_time_kept_is_computed_again(study):
    before = study.run()
    edit_unseen(study.corpus / "train.txt", b"a", b"b")
    assert score(study.run()) == score(study.clean()) != score(before)


def test_an_evaluators_data_edited_with_its_size_and_time_kept_is_read_again(study):
    pairs = study.folder / "pairs.tsv"
    pairs.write_text("good\tbad\nab\tzzzzz\n")
    (before,) = study.run(evaluators=f"pairs:data={pairs}")
    edit_unseen(pairs, b"ab\tzzzzz", b"zzzzz\tab")
    (after,) = study.run(evaluators=f"pairs:data={pairs}")
    assert (before["metrics"]["accuracy"], after["metrics"]["accuracy"]) == (1, 0)


def test_an_edited_helper_of_a_plugin_file_is_computed_again(study):
    before = study.run(models="probe:k=1,9")
    edit_unseen(study.plugin.with_name("probe_settings.py"), b"1", b"9")
    assert score(study.run()) == score(before[1:]) != score(before)


def test_classes_of_one_name_in_one_package_are_kept_apart(study, monkeypatch):
    package = study.folder / "twins"
    package.mkdir()
    (package / "__init__.py").touch()
    for name, scale in ("one", 1), ("two", 50):
        source = study.plugin.read_text().replace("probe_settings.SCALE", str(scale))
        (package / f"{name}.py").write_text(source.replace("import probe_settings", ""))
    (package / "signals").symlink_to(study.signals)
    monkeypatch.syspath_prepend(study.folder)
    from twins import one, two

    assert score(study.run(models=one.Probe())) != score(study.run(models=two.Probe()))


def test_a_class_made_in_a_function_is_never_taken_from_the_store(study):
    study.run()
    base = registry.find("probe", "model").load()

    def made(amount):
        class Closed(base):
            def noise(self, context, size):
                return amount

        return Closed()

    assert score(study.run(models=made(0))) != score(study.run(models=made(99)))


def test_a_file_edited_during_the_run_stores_nothing(study):
    pairs = study.folder / "pairs.tsv"
    pairs.write_text("good\tbad\nab\tzzzzz\n")
    sweep = lmlab.sweep(
        study.corpus, "char", "ngram", f"pairs:data={pairs}", workspace=study.workspace
    )
    edit_unseen(pairs, b"ab\tzzzzz", b"zzzzz\tab")
    (row,) = sweep.run().rows
    assert "changed during the run" in row["reason"]
    assert not study.entries("evaluation")


def test_a_helper_edited_before_its_lazy_import_stores_nothing(study):
    lazy = study.plugin.read_text().replace("import probe_settings\n", "")
    study.plugin.write_text(lazy.replace("probe_settings.SCALE", '__import__("late").SCALE'))
    helper = study.plugin.with_name("late.py")
    helper.write_text("SCALE = 1")
    how = {"workspace": study.workspace, "plugins": [study.plugin]}
    sweep = lmlab.sweep(study.corpus, "char", "probe", "perplexity", **how)
    helper.write_text("SCALE = 9")
    (row,) = sweep.run().rows
    del sys.modules["late"]
    assert "the code of Probe changed during the run" in row["reason"]
    assert not study.entries("model")


def test_an_editable_install_follows_edits_in_the_modules_that_it_imports(study):
    """The helper is in another package, and Python's own bytecode cache would miss the edit."""
    site = study.folder / "site"
    for folder in "lab", "formulas", "lab-1.dist-info":
        (site / folder).mkdir(parents=True)
    source = study.plugin.read_text().replace("import probe_settings", "import formulas")
    source = source.replace("Path(__file__).parent", f"Path({str(study.plugin.parent)!r})")
    record = "lmlab.Record('language-model', 'installed', 'lab.model:Probe', 'A probe.')"
    manifest = f"import lmlab\n@lmlab.hookimpl\ndef lmlab_components(): return [{record}]"
    files = {
        "lab/__init__.py": manifest,
        "lab/model.py": source.replace("probe_settings", "formulas"),
        "formulas/__init__.py": "SCALE = 1",
        "lab-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: lab\nVersion: 1",
        "lab-1.dist-info/entry_points.txt": "[lmlab]\nlab = lab",
    }
    for name, text in files.items():
        (site / name).write_text(text)
    paths = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": ""}
    expected = [score([row]) for row in study.run(models="probe:k=1,9")]
    found = []
    for _ in expected:
        found.append(score(printed(study.start("-t", "char", "-m", "installed", env=environment))))
        edit_unseen(site / "formulas/__init__.py", b"1", b"9")
    assert found == expected


def test_a_model_that_changes_its_tokens_in_place_spoils_no_other_cell(study):
    study.arm()
    _, after = study.run(models=["probe:fault=scribble", "probe:k=2"])
    assert after["metrics"] == study.clean("char", "probe:k=2")[0]["metrics"]


def test_a_whole_number_is_the_same_option_as_its_float(study):
    study.run(models="ngram:order=2:smoothing=add-k")
    assert cached(study.run(models="ngram:order=2:smoothing=add-k:k=1")) == [True]


def test_a_file_that_moves_to_another_split_is_read_again(study):
    (study.corpus / "train.txt").rename(study.corpus / "train-0.txt")
    (study.corpus / "valid.txt").rename(study.corpus / "valid-1.txt")
    (study.corpus / "train-1.txt").write_text("a shard of other words\n")
    before = study.run()
    (study.corpus / "train-1.txt").rename(study.corpus / "valid-0.txt")
    assert score(study.run()) == score(study.clean()) != score(before)
    for shard in study.corpus.glob("valid-*"):
        shard.rename(shard.with_name(shard.name.replace("valid", "test")))
    assert score(study.run(split="test")) == score(study.clean(split="test"))


def test_editing_test_trains_nothing_and_reads_nothing_else(study, built):
    for text in "ab ba\n", "cd dc\n":
        built.clear()
        (study.corpus / "test.txt").write_text(text)
        study.run(split="test")
    assert sorted(built) == ["evaluation", "text", "text", "tokens"]  # the splits' names, and test


def test_keys_leave_out_the_code_that_only_shows_results():
    rooms = {Path(file).parent.name for file in Source.of("lmlab").files}
    assert {"study", "neural", "evaluation"} <= rooms
    assert not {"cli", "report", "testing", "scaffold"} & rooms


def test_the_orders_of_a_sweep_are_counted_once_and_share_their_files(study, monkeypatch):
    alone = [study.clean("char", f"ngram:order={order}")[0]["metrics"] for order in (2, 4)]
    marked, calls = PackedTokens.marked, []
    monkeypatch.setattr(PackedTokens, "marked", lambda s, *t: calls.append(len(s)) or marked(s, *t))
    rows = study.run(models="ngram:order=2..4")
    assert [rows[0]["metrics"], rows[2]["metrics"]] == alone
    assert calls.count(400) == 1  # the lines of train
    assert min(p.stat().st_nlink for e in study.entries("model") for p in e.rglob("*.npy")) > 1
