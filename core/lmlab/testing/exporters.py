"""What an exporter promises, checked on the default model of a run."""

from collections.abc import Iterator
from typing import Any

from lmlab.base import digests
from lmlab.base.errors import Unfit
from lmlab.testing.promise import Inapplicable, given, promise, require
from lmlab.testing.subject import Subject


def observe(subject: Subject) -> Iterator[tuple[str, Any]]:
    path = subject.context().scratch / "exported"
    try:
        subject.component.write(path, subject.trained.tokenizer, subject.trained.fitted)
    except Unfit:
        return
    require(path.is_file() and path.stat().st_size, "it wrote nothing to the path")
    yield "the digest of the file", digests.of_file(path)


@promise("write to the path that is given, or raise lmlab.Unfit with the reason", True)
def writes(subject: Subject) -> None:
    """It writes a file, or says why the format can't hold the model."""
    with given("on the default model"):
        if not list(observe(subject)):
            raise Inapplicable("it refuses the default model")


PROMISES = [writes]
