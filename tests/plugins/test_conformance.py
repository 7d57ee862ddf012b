"""Every built-in passes `lmlab check`."""

import pytest

from built_ins import TOY, small_specs
from lmlab.catalog import registry
from lmlab.testing import check

VARIANTS = ["bpe:vocab_size=300:dropout=0.2", "ngram:order=2+ngram:order=3"]
# With 1/256 for each byte the shorter sentence wins, and it is the good one in half of the pairs.
KNOWN = {"accuracy": 0.5, "bytes_per_token": 1, "unknown_rate": 0, "recall": 1}
BUILT_INS = [(e.record.kind, e.record.name) for e in registry.entries() if e.package == "lmlab"]


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    by_kind = small_specs(tmp_path_factory.mktemp("built-ins"))
    apart = [spec for spec in by_kind["evaluator"] if spec.startswith(("classify", "analogy"))]
    specs = dict.fromkeys(spec for specs in by_kind.values() for spec in specs if spec not in apart)
    return check(*specs, *VARIANTS, corpus=TOY, expected=KNOWN) + check(*apart, corpus=TOY)


@pytest.mark.parametrize(("kind", "name"), BUILT_INS)
def test_it_keeps_its_promises(verdicts, kind, name):
    own = [v for v in verdicts if (v.kind, v.component.partition(":")[0]) == (kind, name)]
    assert not "\n".join(str(verdict) for verdict in own if verdict.status == "failed")
    assert sum(verdict.status == "ok" for verdict in own) >= 5


def test_check_says_what_a_component_needs(cli):
    assert "as in arpa:path=" in cli("check arpa", code=2).stderr
    assert "give either name= or path=" in cli("check pretrained", code=2).stderr


def test_check_makes_up_labels_and_says_when_a_corpus_cannot_serve(cli, corpus):
    plain = corpus(train=["a b", "a bb", "b a", "bb a"], valid=["a b", "b bb"])
    assert "ok       class-scores" in cli("check per-class -c", plain).stdout
    assert "only the toy corpus" in cli("check oracle -c", plain, code=2).stderr
