from pathlib import Path

import lmlab


class Count(lmlab.Evaluator):
    """Lines in some files."""

    metrics = (lmlab.Metric("lines", "higher", "n"),)
    data: tuple[Path, ...]

    def evaluate(self, trial):
        return lmlab.Evaluation({"lines": sum(len(p.read_text().splitlines()) for p in self.data)})
