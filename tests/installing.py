"""Really installing plugin packages: wheels from hatchling, installed by pip into a folder."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from hatchling.builders.wheel import WheelBuilder

from lmlab.catalog import registry

_PYPROJECT = """
[project]
name = "{name}"
version = "1.2.3"
entry-points.lmlab.main = "{module}"
"""


def write_package(parent, name, manifest, **modules):
    module = name.replace("-", "_")
    (parent / name / module).mkdir(parents=True)
    (parent / name / "pyproject.toml").write_text(_PYPROJECT.format(name=name, module=module))
    for stem, source in {"__init__": manifest, **modules}.items():
        (parent / name / module / f"{stem}.py").write_text(source)
    return parent / name


def install(projects, site, version="standard"):
    """`version` is hatchling's: `standard` or `editable`."""
    wheels = [
        next(WheelBuilder(str(project)).build(directory=f"{site}-wheels", versions=[version]))
        for project in projects
    ]
    pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "install"]
    options = ["--quiet", "--no-index", "--no-deps", "--no-compile", "--target", site]
    subprocess.run([*pip, *options, *wheels], check=True, capture_output=True)
    return site


@contextmanager
def visible(site):
    """Within the block, this process and its children have the packages in `site`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        registry.plugins.cache_clear()
        try:
            yield site
        finally:
            registry.plugins.cache_clear()


@contextmanager
def own_local_components():
    """Classes that the block registers by name are forgotten after it."""
    from lmlab.catalog import plugin_files

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "_local", {})
        patch.setattr(plugin_files, "imported", {})
        patch.setattr(sys, "path", list(sys.path))
        yield
