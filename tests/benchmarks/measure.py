"""What the benchmarks share: timing whole processes, and unpacking the corpora."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lmlab.data import open_binary

LMLAB = Path(sys.executable).with_name("lmlab")


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.output.splitlines()]

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def process(*command, stdin=os.devnull, stdout=None, env=None):
    """Wall time and peak resident memory of a whole process, through GNU time."""
    with tempfile.NamedTemporaryFile("r") as peak, Path(stdin).open("rb") as source:
        measured = ["time", "-f", "%M", "-o", peak.name, *map(str, command)]
        with Path(stdout).open("wb") if stdout else tempfile.TemporaryFile() as sink:
            start = time.perf_counter()
            done = subprocess.run(
                measured, stdin=source, stdout=sink, stderr=subprocess.PIPE, env=env
            )
            seconds = time.perf_counter() - start
            if done.returncode:
                raise RuntimeError(f"{command} failed: {done.stderr.decode()[-2000:]}")
            output = "" if stdout else sink.seek(0) or sink.read().decode()
        return Run(seconds, int(peak.read()) / 1024, output)


def median(make, repeats=3):
    runs = [make() for _ in range(repeats)]
    middle = statistics.median_low(run.seconds for run in runs)
    return next(run for run in runs if run.seconds == middle)


def timed(function, *args):
    start = time.perf_counter()
    result = function(*args)
    return time.perf_counter() - start, result


class Bench:
    """The reference data, and a scratch folder."""

    def __init__(self, data, folder):
        self.data, self.folder = data, folder
        self.workspace = folder / "workspace"

    def plain(self, name):
        """A corpus's folder, uncompressed."""
        folder = self.folder / name
        if not folder.exists():
            folder.mkdir()
            for path in (self.data / name).iterdir():
                with open_binary(path) as source, (folder / path.stem).open("wb") as target:
                    shutil.copyfileobj(source, target)
        return folder

    def lmlab(self, *arguments, empty=True, **how):
        if empty:
            shutil.rmtree(self.workspace, ignore_errors=True)
        environment = {**os.environ, "LMLAB_WORKSPACE": str(self.workspace), **how.pop("env", {})}
        return process(LMLAB, *arguments, env=environment, **how)


@contextmanager
def bench(parts, doc):
    """Reads `DATA [PART…]` from the command line, and yields a `Bench` and the chosen parts."""
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("data", type=Path, help="the folder of reference corpora")
    parser.add_argument("parts", nargs="*", help=f"some of: {' '.join(parts)}")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        yield Bench(arguments.data.resolve(), Path(folder)), arguments.parts or parts


def main(doc, *functions):
    by_name = {function.__name__: function for function in functions}
    with bench(list(by_name), doc) as (setting, chosen):
        for name in chosen:
            by_name[name](setting)
