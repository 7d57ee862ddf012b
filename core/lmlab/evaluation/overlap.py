"""Keeping a model from being scored on the text that it was trained on."""

from lmlab.base.errors import InputError
from lmlab.components.splits import Splits
from lmlab.trained.model import TrainedModel


def refuse_cut_from_training_text(
    model: TrainedModel,
    splits: Splits,
    split: str,
    remedy: str = "fit it with --hold-out, or give other text",
) -> None:
    """Stop if lmlab cut `split` out of the model's training text, or out of a longer version of it.

    Unrelated texts share a few lines too. Those stay, and the row counts them.
    """
    seen = model.training_lines
    if seen is None or split not in splits.copies_left_out:
        return
    lines = splits[split].lines
    if not (overlap := seen.count_among(lines)):
        return
    if overlap > len(lines) / 2 or (
        seen.count_among(lines, exactly=True)
        and seen.count_among(splits["train"].lines) > len(seen) / 2
    ):
        raise InputError(
            f"the model was trained on {overlap:,} of the {len(lines):,} lines that would be cut "
            f"from this text as its {split} split; {remedy}"
        )
