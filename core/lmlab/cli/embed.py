"""`lmlab embed`"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from lmlab.base.errors import InputError
from lmlab.cli import flags, output

_DIGITS = "{:.7g}"


@click.command()
@flags.together(flags.saved_model, flags.input_file)
@click.option("-o", "--output", "target", type=flags.PATH, help="A .npy file; .npz if sparse.")
def command(
    folder: Path, file: str, encoding: str, format: str, target: Path | None, **settings: Any
) -> None:
    """Print a document vector for each line or document of FILE or stdin.

    Dense vectors are numbers between tabs; sparse ones are index:value pairs. FILE may be a table,
    as in stimuli.csv:text=sentence. Then its other columns are printed too, under a header.
    """
    import numpy as np
    from scipy import sparse

    from lmlab.api import models as api
    from lmlab.cli.input_file import InputFile, distinct
    from lmlab.data.outputs import replacing

    source = InputFile.parse(file, encoding)
    if source.has_regions:
        raise InputError("embed takes a whole text from each row; name its column with text=")
    model = api.load(folder, **settings)
    nothing = model.embed([])
    is_sparse, (others, batches) = sparse.issparse(nothing), source.read(model)
    embedded = ((model.embed(text), carried) for text, carried in batches)
    if target:
        kind, suffix = ("sparse", ".npz") if is_sparse else ("dense", ".npy")
        if target.suffix != suffix:
            raise InputError(f"this model's vectors are {kind}, so -o takes a {suffix} file")
        with replacing(target, [source.path, *model.inputs]) as draft:
            matrices = [nothing, *(matrix for matrix, _ in embedded)]
            if is_sparse:
                sparse.save_npz(draft, sparse.vstack(matrices, "csr"), compressed=False)
            else:
                np.save(draft, np.concatenate(matrices))
    elif format == "tsv" and not others:
        for matrix, _ in embedded:
            output.write_lines(_pairs(matrix, "\t") if is_sparse else _cells(matrix))
    else:
        own = ["vector"] if is_sparse else [f"dim_{i}" for i in range(nothing.shape[1])]
        columns = (
            [*carried, *([list(_pairs(matrix, " "))] if is_sparse else matrix.T.tolist())]
            for matrix, carried in embedded
        )
        output.write_listing([*distinct(own, others), *own], columns, format, _DIGITS)


def _cells(matrix: Any) -> Iterator[str]:
    pattern = "\t".join(["%.7g"] * matrix.shape[1])
    return (pattern % tuple(row) for row in matrix.tolist())


def _pairs(matrix: Any, between: str) -> Iterator[str]:
    matrix = matrix.tocsr()
    matrix.sort_indices()
    pairs = list(map(f"{{}}:{_DIGITS}".format, matrix.indices.tolist(), matrix.data.tolist()))
    return (between.join(pairs[start:stop]) for start, stop in pairwise(matrix.indptr.tolist()))
