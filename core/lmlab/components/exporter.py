"""The exporter interface: a file format that other tools read."""

from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

from lmlab.base.manifest import Kind
from lmlab.components.component import Component
from lmlab.components.fitted_models import FittedModel
from lmlab.components.tokenizer import FittedTokenizer


class Exporter(Component):
    """What `lmlab export --to` takes."""

    kind: ClassVar[Kind] = "exporter"
    deterministic: ClassVar[bool] = True
    writes_folder: ClassVar[bool] = False
    """Whether `write` gets an empty folder to put files in. They then join those of the user's."""

    @abstractmethod
    def write(self, path: Path, tokenizer: FittedTokenizer, model: FittedModel) -> None:
        """Write the file `path`, or raise `Unfit` if the format can't hold this model."""
