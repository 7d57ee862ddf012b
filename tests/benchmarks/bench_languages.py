"""Studies across languages: eight languages in one command, and `mix` at ten times the size."""

import measure
from measure import median

from lmlab.data import read_lines

SIZES = "vocab_size=2k,8k,32k"
TRAINED = ("bpe", "unigram", "superbpe", "parity-bpe")


def bible(bench):
    run = ["run", "-t", "byte", *(f"-t{name}:{SIZES}" for name in TRAINED)]
    corpus = f"mix:path={bench.data / 'bible'}"
    bench.lmlab(*run, "-c", f"{corpus}:limit=2000")  # compiles the kernels
    first = bench.lmlab(*run, "-c", corpus)
    again = median(lambda: bench.lmlab(*run, "-c", corpus, empty=False))
    print(f"13 tokenizers on the 8 languages of bible: {first}; again {again}")


def scale(bench):
    """Only reading, splitting and mixing: a dry run trains nothing."""
    bench.lmlab("run", "-c", f"mix:path={bench.data / 'news'}", "--dry-run")
    for copies in 4, 40:
        folder = bench.folder / f"bible-{copies}"
        folder.mkdir()
        for path in (bench.data / "bible").iterdir():
            lines = list(read_lines(path))
            with (folder / path.stem).open("w", encoding="utf-8") as file:
                file.writelines(f"{copy} {line}\n" for copy in range(copies) for line in lines)
        size = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
        for aligned in "true", "false":
            found = bench.lmlab("run", "-c", f"mix:path={folder}:aligned={aligned}", "--dry-run")
            print(f"mixing {size:,.0f} MB, aligned={aligned}: {found}")
        print(f"  as one text: {bench.lmlab('run', '-c', folder / '*.txt', '--dry-run')}")


if __name__ == "__main__":
    measure.main(__doc__, bible, scale)
