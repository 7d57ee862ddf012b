import os
import shlex
from pathlib import Path

# Before numba is imported: a kernel that reads out of range must fail, not pass by luck.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parents[1] / ".pytest_cache" / "numba")

import pytest
from click.testing import CliRunner
from hypothesis import settings

from lmlab.cli import cli as command

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=5000, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def shared_workspace(tmp_path_factory):
    """Tests share finished stages, unless they ask for a `workspace` of their own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LMLAB_WORKSPACE", str(tmp_path_factory.mktemp("workspace")))
        yield


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("LMLAB_WORKSPACE", str(tmp_path / "workspace"))
    return tmp_path / "workspace"


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the reference corpora are not in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def cli():
    """`cli("run -t char", path, code=0, input=None)` runs in this process, and checks the exit
    code. The first argument is split as a shell would; the others are passed whole."""

    def run(line, *more, code=0, input=None):
        args = [*shlex.split(line), *map(str, more)]
        result = CliRunner().invoke(command, args, input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def corpus(tmp_path):
    """`corpus(train=[…], valid=[…])` writes a folder of splits, and returns its path as a spec."""

    def write(**splits):
        folder = tmp_path / f"corpus-{len(list(tmp_path.glob('corpus-*')))}"
        folder.mkdir()
        for name, lines in splits.items():
            (folder / f"{name}.txt").write_bytes("".join(f"{line}\n" for line in lines).encode())
        return str(folder)

    return write
