"""Result rows with chosen values, for tests of the output formats."""


def row(tokenizer="char", model="ngram", value=1.5, best=None, half=0.004, **fields):
    """`best` is the value that it was compared with; `half` is half of the paired interval."""
    comparison = None
    if value is not None:
        gap = 0.0 if best is None else value - best
        comparison = {
            "mean": value,
            "mean_interval": [value - 0.02, value + 0.02],
            "best": best is None,
            "difference": gap,
            "difference_interval": [gap - half, gap + half],
            "tied": best is not None and abs(gap) <= half,
        }
    return {
        "corpus": "novels",
        "tokenizer": tokenizer,
        "model": model,
        "evaluator": "perplexity",
        "seed": 0,
        "split": "valid",
        "status": "ok",
        "reason": None,
        "metrics": {"bits_per_byte": value, "perplexity": 70.0, "spelling_share": 0.125},
        "intervals": {} if value is None else {"bits_per_byte": [value - 0.01, value + 0.01]},
        "infinite": [],
        "comparison": comparison,
        "ranking": {"metric": "bits_per_byte", "better": "lower"},
        "columns": ["bits_per_byte", "perplexity"],
        "series": [],
        "details": {},
        "options": {"corpus": {}, "tokenizer": {}, "model": {}, "evaluator": {}},
        "provenance": {"lines": 1000, "lines_in_train": 0, "vocabulary_size": 321},
        "format": 1,
        **fields,
    }


def grid():
    """Two BPE sizes under two orders; the best is the first."""
    rows = []
    for size, order in (500, 2), (500, 3), (900, 2), (900, 3):
        value = 1 + size / 1000 + order / 10
        options = {"tokenizer": {"vocab_size": size}, "model": {"order": order, "smoothing": "kn"}}
        specs = f"bpe:vocab_size={size}", f"ngram:order={order}"
        best = rows[0]["metrics"]["bits_per_byte"] if rows else None
        rows.append(row(*specs, value, best, options=options))
    return rows


HOSTILE = [
    "<script>alert(1)</script>",
    "[red]x[/red]",
    "=1+1",
    "50%_a&b",
    "\x1b[31m\x9b\u202e",
    "a|b *c* `d` $x^2$ \\e {f} #g ~",
    "_line\nbreak_",
    "bad\udcff",
]
