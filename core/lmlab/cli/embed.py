"""`lmlab embed`"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from lmlab.base.errors import InputError
from lmlab.cli import flags, output


@click.command()
@flags.together(flags.saved_model, flags.input_file)
@click.option("-o", "--output", "target", type=flags.PATH, help="A .npy file; .npz if sparse.")
def command(folder: Path, file: Path, encoding: str, target: Path | None, **settings: Any) -> None:
    """Print a document vector for each line or document of FILE or stdin.

    Dense vectors are numbers between tabs; sparse ones are index:value pairs.
    """
    import numpy as np
    from scipy import sparse

    from lmlab.api import models as api
    from lmlab.data.outputs import replacing

    model = api.load(folder, **settings)
    nothing = model.embed([])
    matrices = map(model.embed, model.read(file, encoding))
    if not target:
        for matrix in matrices:
            output.write_lines(
                _pairs(matrix.tocsr()) if sparse.issparse(matrix) else _cells(matrix)
            )
        return
    kind, suffix = ("sparse", ".npz") if sparse.issparse(nothing) else ("dense", ".npy")
    if target.suffix != suffix:
        raise InputError(f"this model's vectors are {kind}, so -o takes a {suffix} file")
    with replacing(target, [file, *model.inputs]) as draft:
        if sparse.issparse(nothing):
            sparse.save_npz(draft, sparse.vstack([nothing, *matrices], "csr"), compressed=False)
        else:
            np.save(draft, np.concatenate([nothing, *matrices]))


def _cells(matrix: Any) -> Iterator[str]:
    pattern = "\t".join(["%.7g"] * matrix.shape[1])
    return (pattern % tuple(row) for row in matrix.tolist())


def _pairs(matrix: Any) -> Iterator[str]:
    matrix.sort_indices()
    pairs = list(map("{}:{:.7g}".format, matrix.indices.tolist(), matrix.data.tolist()))
    return ("\t".join(pairs[start:stop]) for start, stop in pairwise(matrix.indptr.tolist()))
