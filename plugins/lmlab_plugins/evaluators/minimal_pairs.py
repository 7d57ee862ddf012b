"""Which of two sentences a model prefers, by the log-probability of each through its end.

A model of documents would take that end for the document's, whose small probability depends on the
sentence's last words and not on its grammar. There any boundary after the last word will do.
"""

from collections.abc import Sequence

import numpy as np

from lmlab import Array, Metric, Ratio, Trial

ACCURACY = Metric("accuracy", "higher", "How often the right sentence wins; a tie is worth half.")
TIE_RATE = Metric("tie_rate", None, "The share of pairs whose two sentences score the same.")


def judge(trial: Trial, good: Sequence[str], bad: Sequence[str], end: bool | None = None) -> Array:
    """For each pair: 1 if the good sentence is likelier, 0.5 for a tie, or else 0."""
    model = trial.model
    if end is None:
        end = not (model.ends_documents and "next-token distributions" in model.offers)
    text, score = model.clean([*good, *bad]), model.score if end else model.score_beginnings
    scores = []
    with trial.context.progress("scoring pairs", len(text)) as advance:
        for batch in text.batches(1 << 19):
            scores.append(score(batch))
            advance(len(batch))
    right, wrong = np.concatenate(scores).reshape(2, -1)
    # The same terms in another order can differ in their last digits.
    return np.where(np.isclose(right, wrong, rtol=1e-12, atol=0), 0.5, right > wrong)


def overall(credit: Array) -> dict[str, Ratio]:
    return {ACCURACY.name: Ratio(credit), TIE_RATE.name: Ratio(credit == 0.5)}
