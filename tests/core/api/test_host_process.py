"""A library must not change its host process."""

import subprocess
import sys

SCRIPT = """
import csv, logging, os, sys, warnings
import datasets, joblib, numba, scipy.special
import lmlab

def state():
    return dict(os.environ), list(warnings.filters), csv.field_size_limit(), list(sys.path)

lmlab.run(sys.argv[1], "bpe:vocab_size=300", "ngram", "perplexity", threads=1)
assert "torch" not in sys.modules
warnings.resetwarnings()
before = state()
lmlab.run(sys.argv[1], ["char", "byte"], "ngram", "perplexity", jobs=2)
assert state() == before
lmlab.run(sys.argv[1], "char", "lstm:epochs=1:hidden=4", "perplexity")
assert "USE_TORCH" not in os.environ.keys() - before[0].keys()
row = datasets.Dataset.from_dict({"x": [1]}).with_format("torch")[0]
print(type(row["x"]).__name__)
"""


def test_a_run_leaves_the_process_as_it_was_and_datasets_can_use_torch(tmp_path, workspace):
    (tmp_path / "a.csv").write_text("text\n" + "".join(f"line {i}\n" for i in range(200)))
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path / "a.csv"], text=True)
    assert printed == "Tensor\n"
