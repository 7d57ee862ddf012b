import cloudpickle
import pytest

import lmlab
from lmlab.data import Column

READ = []


class Lengths(lmlab.DataEvaluator):
    supply = "morphology"
    metrics = (lmlab.Metric("words", None, "How many there are."),)

    def read(self, path):
        READ.append(path)
        return [cells for _, cells in self.table(path).rows([Column(("word",))])]

    def evaluate(self, trial):
        return lmlab.Evaluation({"words": len(self.items(trial))})


def words(corpus, evaluator):
    rows = lmlab.run(corpus, ["char", "byte"], None, evaluator, debug=True).rows
    return [row["metrics"]["words"] for row in rows]


@pytest.fixture
def path(tmp_path):
    READ.clear()
    (tmp_path / "words.csv").write_text("word\na\nb\n")
    return tmp_path / "words.csv"


def test_the_file_is_read_once_in_each_run(corpus, path):
    folder, evaluator = corpus(train=["a"], valid=["a"]), Lengths(data=path)
    assert (words(folder, evaluator), len(READ)) == ([2, 2], 1)
    path.write_text("word\na\nb\nc\n")
    assert (words(folder, evaluator), len(READ)) == ([3, 3], 2)


def test_the_items_travel_with_it_and_are_no_option(path):
    evaluator, fresh = Lengths(data=path), Lengths(data=path)
    evaluator.check()
    for view in hash, repr, dict, Lengths.model_dump:
        assert view(evaluator) == view(fresh)
    assert evaluator == fresh
    other = path.with_name("other.csv")
    other.write_text("word\nz\n")
    path.unlink()
    assert cloudpickle.loads(cloudpickle.dumps(evaluator)).items(None) == [["a"], ["b"]]
    assert evaluator.model_copy(update={"data": other}).items(None) == [["z"]]


def test_without_data_the_corpus_supplies_the_items(corpus):
    assert min(words("toy:train=20:valid=5", Lengths())) > 1000
    with pytest.raises(lmlab.InputError, match="no items for it; give morphology:data=PATH"):
        words(corpus(train=["a"], valid=["a"]), Lengths())
