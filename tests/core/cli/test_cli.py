import csv
import json
import math
import subprocess
import sys

import numpy as np
import pytest

import lmlab
from lmlab.cli import main

SMALL = "toy:train=1000:valid=100"


@pytest.fixture(scope="module")
def saved(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    cli(f"fit -c {SMALL}:lowercase=true -o", folder)
    return folder


def table(result):
    return list(csv.DictReader(result.stdout.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run -c missing.txt", "no such file or folder: missing.txt"),
        ("run -t bpee", "did you mean 'bpe'?"),
        ("run -t bpe:vocabsize=9", "bpe has no option 'vocabsize'; did you mean 'vocab_size'?"),
        ("run -m ngram:order=0", "ngram:order=0 is not valid"),
        ("run -m ngram:order=65", "less than or equal to 64"),
        ("run -m ngram:5", "write ngram:option=value"),
        ("run -m ngram:k=2", "k is an option of smoothing=add-k"),
        ("run -m ngram:order=1..1000000000", "the limit is 10,000"),
        ("run -m ngram+bow", "only language models can be mixed"),
        ("run -m bow -e perplexity", "nothing can be evaluated"),
        ("run -e pairs", "pairs needs the option 'data'"),
        ("run --split train", "'train' is not one of"),
        ("run --memory lots", "not a size"),
        ("run --report nowhere/a.html", "there is no folder nowhere"),
        ("fit -m ngram:order=2,3 -o nowhere", "fit takes one model"),
        ("score nowhere", "not a model folder"),
        ("run -t bpe char", "'char' needs a flag of its own, as in -t char"),
        ("run -t bpe,char", "repeat the flag, as in -t bpe -t char"),
        ("run -m gpt2", "write -m hf:name=gpt2"),
        ("run -m bpe", "write -t bpe"),
        ("run --seeds 0", "seeds=0 is not valid"),
        ("run -m lstm:flops=1G:parameters=1M", "not both"),
        ("run -m lstm:embed_dim=8:hidden=8:parameters=1M", "needs a width to solve for"),
        ("rnu", "did you mean 'run'?"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(cli, arguments, message):
    result = cli(arguments, code=2)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


def test_a_device_that_is_not_there_is_an_input_error(cli, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert "no 'cuda' device here" in cli("run -m lstm --device cuda", code=2).stderr


def test_a_quoted_glob_is_not_expanded_on_windows(monkeypatch):
    calls = []
    monkeypatch.setattr("lmlab.cli.cli", lambda **how: calls.append(how))
    monkeypatch.setattr("gc.set_threshold", lambda threshold: None)
    monkeypatch.setattr("os.environ", {})
    main()
    assert calls == [{"windows_expand_args": False}]


def test_the_whole_grid_is_checked_before_any_training(cli, workspace, corpus):
    cli("run -t char -m ngram -m ngram:order=x", code=2)
    assert (
        "add a valid file"
        in cli("run --split valid -c", corpus(train="a", test="b"), code=2).stderr
    )
    assert not list(workspace.glob("*/tokenizer"))


def test_an_ngram_run_imports_no_torch_and_opens_no_connection(corpus, workspace):
    script = """
import sys
watched = ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda event, args: event in watched and print(event))
from lmlab.cli import cli
cli(["--help"], standalone_mode=False)
cli(["list"], standalone_mode=False)
assert not {"numpy", "pydantic"} & sys.modules.keys()
cli(["run", "-c", sys.argv[1], "-t", "bpe"], standalone_mode=False)
assert "torch" not in sys.modules and "datasets" in sys.modules
"""
    command = [sys.executable, "-c", script, corpus(train=["a b"], valid=["b a"])]
    output = subprocess.check_output(command, text=True)
    assert "perplexity on" in output
    assert "socket." not in output


def test_eval_of_a_saved_model_equals_run(cli, saved):
    run, again = (
        json.loads(cli(f"{command} -c {SMALL} -e perplexity --format jsonl").stdout)
        for command in ("run", f"eval {saved}")
    )
    assert again["metrics"] == run["metrics"]


def test_score_units_add_up_and_text_is_cleaned(cli, saved):
    text = "The  DOG runs\n\nthe zebra </s>\n"
    sentences = table(cli("score", saved, input=text))
    assert [row["text"] for row in sentences] == ["the dog runs", "", "the zebra </s>"]
    assert [(row["predictions"], row["unknown"]) for row in sentences][2] == ("4", "2")
    for unit in "word", "token":
        rows = table(cli(f"score --unit {unit}", saved, input=text))
        assert [row[unit] for row in rows][-4:] == ["the", "zebra", "<0x3C>/s>", "</s>"]
        for sentence in sentences:
            bits = sum(float(row["bits"]) for row in rows if row["line"] == sentence["line"])
            assert bits == pytest.approx(-float(sentence["log_prob"]) / math.log(2), abs=1e-4)


def test_generate(cli, saved):
    def lines(options):
        return cli(f"generate -n 20 {options}", saved).stdout.splitlines()

    assert lines("--seed 1") == lines("--seed 1") != lines("--seed 2")
    assert lines("--temperature 0") == lines("--top-k 1") == lines("--top-p 0.001")
    for line in lines("--prompt 'The zebra' --max-tokens 2"):
        assert line.startswith("the zebra")
        assert len(line.split()) <= 4
    assert "top_p" in cli("generate --top-p 2", saved, code=2).stderr


def test_samples_follow_the_distribution(corpus):
    folder = corpus(train=["a"] * 6 + ["b"] * 3 + ["c"])
    model = lmlab.fit(folder, "char", "ngram:smoothing=mle")
    for options, shares in [
        ({}, [0.6, 0.3, 0.1]),
        ({"top_p": 0.8}, [2 / 3, 1 / 3, 0]),
        ({"temperature": 0.5}, np.array([36, 9, 1]) / 46),
    ]:
        lines = model.generate(600, **options)
        assert [lines.count(line) / 600 for line in "abc"] == pytest.approx(shares, abs=0.05)


def test_tokenize_side_by_side(cli):
    output = cli(f"tokenize -c {SMALL} -t whitespace -t char 'a dog\x1b'").stdout
    words, characters = output.splitlines()
    assert words.split()[:3] == ["whitespace", "2", "⟨a⟩"]
    assert characters.split()[:7] == ["char", "6", "a", "␣", "d", "o", "g"]
    assert "\x1b" not in output


def test_embed_and_neighbors(cli, tmp_path):
    cli(f"fit -c {SMALL} -m cbow:dim=8 --threads 1 -o", tmp_path / "cbow")
    model = lmlab.load(tmp_path / "cbow")
    printed = np.loadtxt(cli("embed", tmp_path / "cbow", input="the dog\n\n").stdout.splitlines())
    assert printed == pytest.approx(model.embed(["the dog", ""]), rel=1e-6)
    cli("embed -o", tmp_path / "v.npy", tmp_path / "cbow", input="the dog\n\n")
    assert np.load(tmp_path / "v.npy") == pytest.approx(printed, rel=1e-6)
    (nearest, _), *_ = model.neighbors("dog")
    assert cli("neighbors", tmp_path / "cbow", "dog").stdout.startswith(f"dog: {nearest} ")
    cli(f"fit -c {SMALL} -m bow -o", tmp_path / "bow")
    assert cli("embed", tmp_path / "bow", input="the the\n").stdout == "0:2\n"


def test_an_experiment_file_with_flags_over_it(cli, corpus, tmp_path):
    corpus(train=["a b"], valid=["a"], test=["a b a"])
    path = tmp_path / "study.toml"
    path.write_text(
        'corpus = "corpus-0"\ntokenizers = ["char", "byte"]\nmodels = "ngram:order=2"\n'
        'split = "test"\nformat = "jsonl"\nworkspace = "work"\n'
    )

    def rows(*flags):
        return list(map(json.loads, cli("run", path, *flags).stdout.splitlines()))

    assert [(row["tokenizer"], row["split"]) for row in rows("-t", "char")] == [("char", "test")]
    assert [row["status"] for row in rows("--dry-run")] == ["stored", "to run"]
    assert (tmp_path / "work").is_dir()
    path.write_text('tokenizer = "char"')
    assert "did you mean 'tokenizers'?" in cli("run", path, code=2).stderr
    path.write_text('seeds = "three"')
    assert "seeds is not valid" in cli("run", path, code=2).stderr


def test_a_mixture_beats_its_parts_and_reloads(tmp_path):
    models = ["ngram:order=1", "ngram:order=3:smoothing=add-k"]
    rows = lmlab.run(SMALL, None, [*models, "+".join(models)], "perplexity").rows
    assert rows[2]["comparison"]["best"]
    lmlab.fit(SMALL, None, "+".join(models)).save(tmp_path / "mixed")
    model = lmlab.load(tmp_path / "mixed")
    assert lmlab.evaluate(model, SMALL, "perplexity").rows[0]["metrics"] == rows[2]["metrics"]
    tokens = model.encode("the dog runs")
    slow = lmlab.FittedLanguageModel.score(model.fitted, tokens)
    assert model.fitted.score(tokens) == pytest.approx(slow)
