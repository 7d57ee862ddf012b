"""What an exporter promises. It is tried on the default model of a run, and on token vectors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.base import digests
from lmlab.base.errors import Unfit
from lmlab.components.fitted_models import FittedModel
from lmlab.testing.promise import Inapplicable, given, promise, require
from lmlab.testing.subject import Subject


@dataclass
class _Vectors(FittedModel):
    size: int

    def token_vectors(self) -> Array:
        return np.arange(2 * self.size, dtype=np.float32).reshape(-1, 2)


def observe(subject: Subject) -> Iterator[tuple[str, Any]]:
    trained = subject.trained
    models = {"the default model": trained.fitted, "vectors": _Vectors(len(trained.vocabulary))}
    for name, model in models.items():
        path = subject.context().scratch / "exported"
        if subject.component.writes_folder:
            path.mkdir()
        try:
            subject.component.write(path, trained.tokenizer, model)
        except Unfit:
            continue
        files = list(path.iterdir()) if subject.component.writes_folder else [path]
        require(
            any(f.is_file() and f.stat().st_size for f in files), f"it wrote nothing for {name}"
        )
        yield f"the digest of the file for {name}", digests.of_path(path)


@promise("write to the path that is given, or raise lmlab.Unfit with the reason", True)
def writes(subject: Subject) -> None:
    """It writes a file, or says why the format can't hold the model."""
    with given("exporting"):
        if not list(observe(subject)):
            raise Inapplicable("it refuses the default model and vectors; try another -t")


PROMISES = [writes]
