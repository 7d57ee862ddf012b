"""A small corpus, the probe plugin and a workspace in one folder, to run in or out of process."""

import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import lmlab
from lmlab.workspace import pruning
from lmlab.workspace.store import Store


class Study:
    def __init__(self, folder):
        self.folder, self.workspace = folder, folder / "workspace"
        self.corpus, self.plugin = folder / "corpus", folder / "plugin" / "probe.py"
        shutil.copytree(Path(__file__).parent / "sweep_plugin", self.plugin.parent)
        self.signals = self.plugin.parent / "signals"
        self.signals.mkdir()
        (self.signals / "fits").touch()
        self.corpus.mkdir()
        rng = random.Random(0)
        words = ["".join(rng.choices("abcdeğ", k=rng.randint(2, 7))) for _ in range(300)]
        for split, size in ("train", 400), ("valid", 60):
            lines = (" ".join(rng.choices(words, k=rng.randint(3, 9))) for _ in range(size))
            (self.corpus / f"{split}.txt").write_text("\n".join(lines), encoding="utf-8")

    def run(self, tokenizers="char", models="probe", evaluators="perplexity", **how):
        how = {"workspace": self.workspace, "threads": 1, "plugins": [self.plugin], **how}
        return lmlab.run(self.corpus, tokenizers, models, evaluators, **how).rows

    def clean(self, *specs, **how):
        """The numbers that one job gives from an empty workspace."""
        return numbers(self.run(*specs, workspace=self.folder / "clean", **how))

    def start(self, *arguments, **popen):
        fixed = ["-c", self.corpus, "--plugin", self.plugin, "--workspace", self.workspace]
        fixed += ["-e", "perplexity", "--threads", "1", "--format", "jsonl"]
        command = [sys.executable, "-m", "lmlab", "run", *fixed, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, start_new_session=True, **pipes, **popen)

    def arm(self):
        (self.signals / "armed").touch()

    def disarm(self):
        (self.signals / "armed").unlink(missing_ok=True)

    def fits(self):
        """The k, process id and threads of each fit of the probe."""
        lines = (self.signals / "fits").read_text().splitlines()
        return [tuple(map(int, line.split())) for line in lines]

    def hanging(self):
        """The process in which a fit hangs, once there is one."""
        found = wait_for(lambda: list(self.signals.glob("hanging-*")))
        return int(found[0].name.partition("-")[2])

    def entries(self, stage):
        return [
            usage.folder for usage in pruning.usage(Store(self.workspace)) if usage.stage == stage
        ]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def numbers(rows):
    """Everything in the rows but how and when they were computed."""
    kept = [{key: value for key, value in row.items() if key != "provenance"} for row in rows]
    return json.loads(json.dumps(kept))


def printed(process):
    output, errors = process.communicate(timeout=120)
    assert "Traceback" not in errors, errors
    return [json.loads(line) for line in output.splitlines()]


def cached(rows):
    return [row["provenance"].get("cached") for row in rows]
