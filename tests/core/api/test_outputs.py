"""No output replaces an input, and nothing private becomes readable."""

import os
import stat
from pathlib import Path

import pytest

import lmlab

TEXT = "".join(f"line {number} of the corpus\n" for number in range(200))


@pytest.fixture(autouse=True)
def _files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus.txt").write_text(TEXT)
    Path("link.txt").symlink_to("corpus.txt")
    Path("pairs.tsv").write_text("good\tbad\na line\tline a\n")
    Path("study.toml").write_text('corpus = "corpus.txt"')
    cli("fit -c corpus.txt -m ngram:order=2 -o model")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


@pytest.mark.parametrize(
    "command",
    [
        "run -c corpus.txt --report corpus.txt",
        "run -c corpus.txt --report link.txt",
        "run -c '*.txt' --report ./model/../corpus.txt",
        "run -c corpus.txt -e pairs:data=pairs.tsv --report pairs.tsv",
        "run study.toml --report study.toml",
        "eval model -c corpus.txt --report corpus.txt",
        "eval model -c corpus.txt --report model/report.html",
        "export model --to arpa -o model/model.json",
        "export model --to arpa -o model/tokenizer/new.arpa",
        "fit -c model/model.json:format=text -o model",
    ],
)
def test_an_input_is_never_written_over(cli, command):
    before = contents()
    assert "an input of this" in cli(command, code=2).stderr
    assert contents() == before


def test_nor_through_python():
    with pytest.raises(lmlab.InputError, match="an input"):
        lmlab.run("corpus.txt").report("corpus.txt")
    with pytest.raises(lmlab.InputError, match="an input"):
        lmlab.fit("corpus.txt").export("arpa", "corpus.txt")
    assert Path("corpus.txt").read_text() == TEXT


def test_fit_into_the_current_folder_keeps_that_folder(cli, monkeypatch):
    Path("model").chmod(0o700)
    monkeypatch.chdir("model")
    cli("fit -c ../corpus.txt -t char -o .")
    assert lmlab.load(".").config.labels["tokenizer"] == "char"
    assert Path.cwd().name == "model" and mode(".") == 0o700
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("bits", [0o600, 0o664])
def test_replacing_a_file_keeps_its_mode(cli, bits):
    Path("model.arpa").touch()
    Path("model.arpa").chmod(bits)
    cli("export model --to arpa -o model.arpa")
    assert mode("model.arpa") == bits and Path("model.arpa").stat().st_size


def test_the_default_workspace_is_private_and_a_named_one_follows_the_umask(cli, monkeypatch):
    monkeypatch.delenv("LMLAB_WORKSPACE")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: Path("cache", name))
    Path("cache/lmlab/lmlab-store").mkdir(parents=True)  # as an earlier release left it
    before = os.umask(0o002)
    try:
        cli("run -c corpus.txt")
        cli("run -c corpus.txt --workspace shared")
    finally:
        os.umask(before)
    assert mode("cache/lmlab/lmlab-store") == 0o700
    assert all(mode(path) & 0o060 == 0o060 for path in Path("shared").rglob("*"))


def test_a_run_names_the_files_that_it_read_and_left(cli, corpus):
    folder = Path(corpus(train=["a b"], valid=["a"], notes=["mine"]))
    printed = cli("run -c", folder).stderr.splitlines()
    assert printed == [
        f"{name}: {folder / file}.txt"
        for name, file in [("train",) * 2, ("valid",) * 2, ("left out", "notes")]
    ]
    facts = lmlab.run(folder).rows[0]["provenance"]
    assert facts["files"] == {name: [f"{folder}/{name}.txt"] for name in ("train", "valid")}
    assert facts["files_left_out"] == [f"{folder}/notes.txt"]
