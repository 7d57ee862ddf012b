"""Names for corpora that stand side by side, without what all their specs share."""

import re
from collections.abc import Sequence

from lmlab.report.ranking import Ranking

_PIECES = re.compile(r"(?<=[/:])|(?=:)|(?=\.[A-Za-z])")
_PATH = re.compile(r"^(?:[\w-]+:path=)?(?:[^:]*/)?([^:/.]+)[^:/]*/?(?=:|$)")


def shortened(specs: Sequence[str]) -> dict[str, str]:
    """`deu` and `fin` for `news/deu.txt` and `news/fin.txt`, or for `news.deu` and `news.fin`."""
    distinct = list(dict.fromkeys(specs))
    stems = list(map(_stem, distinct))
    for names in [stem.partition(":")[0] for stem in stems], _trimmed(stems), _trimmed(distinct):
        if all(names) and len(set(names)) == len(names):
            return dict(zip(distinct, names, strict=True))
    return {spec: spec for spec in distinct}


def of_texts(rankings: Sequence[Ranking]) -> list[str]:
    """A part's name, or the scored corpus's; after the training corpus's, if there are several."""
    if all(ranking.part for ranking in rankings):
        return [str(ranking.part) for ranking in rankings]
    short = shortened([spec for r in rankings for spec in (r.corpus, r.on) if spec])
    several = len({ranking.corpus for ranking in rankings}) > 1
    return [
        f"{short[r.corpus]} → {short[r.on]}" if r.on and several else short[r.on or r.corpus]
        for r in rankings
    ]


def of_text(corpus: str, on: str | None = None) -> str:
    """For a file's name."""
    return " on ".join(_stem(spec) for spec in (corpus, on) if spec)


def _stem(spec: str) -> str:
    """With the bare name of its file or folder in place of its path."""
    return _PATH.sub(r"\1", spec)


def _trimmed(specs: list[str]) -> list[str]:
    """Without the beginning and the end that they share."""
    pieces = [[piece for piece in _PIECES.split(spec) if piece] for spec in specs]
    for end in 0, -1:
        while pieces[1:] and min(map(len, pieces)) > 1 and len({own[end] for own in pieces}) == 1:
            for own in pieces:
                del own[end]
    return ["".join(own).strip("/:.") for own in pieces]
