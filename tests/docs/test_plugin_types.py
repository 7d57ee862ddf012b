"""The public API's annotations serve a plugin author who runs `mypy --strict`."""

import re
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"```python\n# (\w+\.py)\n(.*?)```", PAGE, re.DOTALL))

IMPORTS = """
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import lmlab
"""
PARAMETERS = {
    **dict.fromkeys(["text", "train"], "lmlab.Text"),
    **dict.fromkeys(["size", "vocabulary_size", "width"], "int"),
    **dict.fromkeys(["learned", "ids"], "Any"),
    "word": "str",
    "path": "Path",
    "context": "lmlab.Context",
    "contexts": "lmlab.Contexts",
    "data": "lmlab.TrainingData",
    "trial": "lmlab.Trial",
    "parts": "Sequence[lmlab.FittedTokenizer]",
    "tokenizer": "lmlab.FittedTokenizer",
    "model": "lmlab.FittedModel",
}
RETURNS = {
    **dict.fromkeys(["__init__", "write"], "None"),
    **dict.fromkeys(["forward", "next_probabilities"], "Any"),
    "segment": "list[str]",
    "cut": "list[list[str]]",
    "encode": "lmlab.Tokens",
    "network": "nn.Module",
    "token_vectors": "lmlab.Matrix",
    "evaluate": "lmlab.Evaluation",
    "splits": "Mapping[str, Any]",
    "rows": "Iterator[dict[str, str]]",
    "repeats": "bool",
}


def annotated(found):
    name, names, returns = found.groups()
    typed = [n if n == "self" else f"{n}: {PARAMETERS[n]}" for n in names.split(", ")]
    return f"def {name}({', '.join(typed)}) -> {returns or RETURNS[name]}:"


def test_the_tutorials_plugins_pass_and_a_typo_does_not(tmp_path):
    files = {
        name: IMPORTS + re.sub(r"def (\w+)\((.*)\)(?: -> (\w+))?:", annotated, source)
        for name, source in FILES.items()
    }
    files = {name: source.replace("np.ndarray", "lmlab.Array") for name, source in files.items()}
    files["typo.py"] = "import lmlab\nfrom lmlab import Segmenter\n\nprint(Segmenter, lmlab.Typo)\n"
    for name, source in files.items():
        (tmp_path / name).write_text(source, encoding="utf-8")
    command = [sys.executable, "-m", "mypy", "--strict", "--no-error-summary", *files]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout == 'typo.py:4: error: Module has no attribute "Typo"  [attr-defined]\n'
