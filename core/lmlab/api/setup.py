"""From the settings of an API call to its context and its workspace."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lmlab.base.context import Context
from lmlab.base.resources import available_cores, default_memory
from lmlab.base.settings import parse_size, resolve
from lmlab.catalog import plugin_files
from lmlab.components.component import Component
from lmlab.study.workers import Workers
from lmlab.workspace import pruning
from lmlab.workspace.keys import Keys
from lmlab.workspace.stage import Workspace
from lmlab.workspace.store import Store

_CLOCK_SLACK = 0.05  # seconds; file times come from a coarser clock than Python's


@dataclass(frozen=True)
class Setup:
    settings: dict[str, Any]
    context: Context
    """That of one job."""
    began: float = field(default_factory=time.time)

    @classmethod
    def of(cls, given: Mapping[str, Any], allowed: Any) -> "Setup":
        """Check the settings and load their plugins."""
        settings = resolve(given, allowed)
        if settings["device"] not in ("auto", "cpu"):
            from lmlab.neural.hardware import find_device

            find_device(settings["device"])
        plugin_files.load(settings["plugins"])
        jobs = settings["jobs"]
        # This machine's cores say nothing about those of a cluster's workers.
        threads = 1 if settings["scheduler"] else max(1, available_cores() // jobs)
        context = Context(
            seed=settings["seed"],
            threads=settings["threads"] or threads,
            device=settings["device"],
            memory=parse_size(settings["memory"] or default_memory()) // jobs,
            show_progress=settings["progress"],
        )
        return cls(settings, context)

    def open_workspace(self, components: Iterable[Component]) -> Workspace:
        store = Store(self.settings["workspace"])
        store.create()
        return Workspace(store, Keys(components))

    def workers(self, workspace: Workspace) -> Workers:
        jobs, scheduler = self.settings["jobs"], self.settings["scheduler"]
        return Workers(jobs, scheduler, self.context.threads, workspace)

    def prune(self, workspace: Workspace) -> None:
        """Keep the workspace within its limit, without touching what this call used."""
        limit = parse_size(self.settings["workspace_limit"])
        pruning.keep_within(workspace.store, limit, self.began - _CLOCK_SLACK)

    def inputs(self, keys: Keys) -> tuple[Path, ...]:
        """The files that this call reads, which no output may replace."""
        return tuple(path.absolute() for path in [*keys.files, *plugin_files.imported])
