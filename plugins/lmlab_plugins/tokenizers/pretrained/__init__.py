"""Tokenizers that were trained elsewhere."""

from lmlab_plugins.tokenizers.pretrained.component import Pretrained
from lmlab_plugins.tokenizers.pretrained.json_file import FittedPretrained, without_last_space

__all__ = ["FittedPretrained", "Pretrained", "without_last_space"]
