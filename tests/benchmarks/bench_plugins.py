"""The wall time of `lmlab list` and `lmlab --help` with 20 plugin packages installed."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lmlab import scaffold

PLUGINS, RUNS = 20, 15


def median_seconds(arguments, environment):
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        subprocess.run(arguments, env=environment, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main():
    sys.path.append(str(Path(__file__).parents[1]))
    from installing import install

    lmlab = Path(sys.executable).with_name("lmlab")
    with tempfile.TemporaryDirectory() as folder:
        projects = [scaffold.create(f"p{i}", "tokenizer", Path(folder)) for i in range(PLUGINS)]
        site = install(projects, Path(folder, "site"))
        crowded = {**os.environ, "PYTHONPATH": str(site)}
        listed = json.loads(subprocess.check_output([lmlab, "list", "--json"], env=crowded))
        loaded = {component["package"] for component in listed["components"]}
        assert loaded >= {project.name for project in projects}
        for count, environment in (0, os.environ), (PLUGINS, crowded):
            for command in "list", "--help":
                seconds = median_seconds([lmlab, command], environment)
                print(f"lmlab {command}, {count} plugins: {seconds:.3f} s (median of {RUNS})")


if __name__ == "__main__":
    main()
