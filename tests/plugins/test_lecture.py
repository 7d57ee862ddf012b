"""The commands of docs/lecture.md, in a quick form: 2,000 sentences and one epoch."""

import json
import re
from pathlib import Path

import pytest
import torch
from torch import nn

import lmlab
from lmlab_corpora.toy.words import COMMON_NOUNS

PAGE = (Path(__file__).parents[2] / "docs" / "lecture.md").read_text(encoding="utf-8")
COUNTS, FIT, NEIGHBORS, AGREEMENT, WINDOWS = re.findall(r"^\$ lmlab (.*)", PAGE, re.MULTILINE)
(RECIPE,) = re.findall(r"^lmlab run -m (\S+)", PAGE, re.MULTILINE)


def quick(command, epochs=1):
    return command.replace("fixed-window", f"fixed-window:epochs={epochs}") + " -c toy:train=2000"


@pytest.fixture
def rows(cli):
    """By evaluator, the rows in the order of the command's models."""

    def run(command, epochs=1):
        found, result = {}, cli(quick(command, epochs), "--threads=1", "--format=jsonl")
        for line in result.stdout.splitlines():
            row = json.loads(line)
            found.setdefault(row["evaluator"], []).append({**row["provenance"], **row["metrics"]})
        return found

    return run


def test_parameters_stand_beside_counts_and_nothing_beats_the_oracle(rows):
    network, four, five, oracle = rows(COUNTS)["perplexity"]
    assert network["parameters"] > 0 and five["counts"] > four["counts"]
    assert oracle["bits_per_byte"] < min(row["bits_per_byte"] for row in (network, four, five))


def test_neighbours_fill_the_same_slot(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli(quick(FIT), "--threads=1")
    near = dict(line.split(": ") for line in cli(NEIGHBORS).stdout.splitlines())
    assert list(near) == ["dog", "dogs", "runs", "run", "near", "old"]
    assert set(re.findall("[a-z]+", near["dog"])) < {*COMMON_NOUNS[0], *COMMON_NOUNS[1], "dogs"}
    assert near["near"].split()[0] in {"behind", "beside", "with", "above", "under"}


def test_agreement_fails_beyond_the_window(rows):
    """One epoch on so little text doesn't teach agreement, so this takes the default six."""
    counts, network = rows(AGREEMENT, epochs=6)["agreement"]
    assert network["accuracy_0"] > counts["accuracy_0"] + 0.1
    for row in counts, network:
        assert max(row["accuracy_3"], row["accuracy_4"]) < 0.62


def test_each_position_adds_weights_of_its_own(rows):
    found = rows(WINDOWS)
    sizes = [row["parameters"] for row in found["perplexity"]]
    position = (sizes[1] - sizes[0]) // 2
    assert position > 0 and sizes == [sizes[0] + extra * position for extra in (0, 2, 6, 10)]
    assert len(found["agreement"]) == 4


def test_the_exact_recipe_trains_as_a_plain_loop_does(corpus):
    """With less text than one batch, the order of the windows can't matter."""
    lines = ["a b a c", "b b c a a", "c"]
    where = corpus(train=lines, valid=lines)
    start, end = (
        lmlab.fit(where, "whitespace:min_count=1", spec, threads=1, device="cpu")
        for spec in (RECIPE.replace("lr=0.002", "lr=1e-30"), RECIPE)
    )
    size, tokens, ours = len(end.vocabulary), end.encode(lines), start.fitted.predictor
    layers = nn.Flatten(), nn.Linear(4 * 32, 128), nn.Tanh(), nn.Linear(128, size)
    plain = nn.Sequential(nn.Embedding(size, 32), *layers)
    first = [*ours.network.parameters(), ours.softmax.weight, ours.softmax.bias]
    plain.load_state_dict(dict(zip(plain.state_dict(), first, strict=True)))
    windows, targets = (
        torch.tensor(ours.clusters.ranks[ids])
        for ids in (tokens.contexts().last(4), tokens.targets())
    )

    def losses():  # the start token is never a target
        return nn.functional.cross_entropy(plain(windows)[:, 1:], targets - 1, reduction="none")

    optimizer = torch.optim.Adam(plain.parameters(), lr=0.002)
    for _ in range(3):
        optimizer.zero_grad()
        losses().mean().backward()
        optimizer.step()
    assert -end.fitted.score(tokens) == pytest.approx(losses().tolist(), abs=2e-3)
    assert losses().mean() < -start.fitted.score(tokens).mean() - 0.3
