import os

import pytest

from lmlab.base.resources import available_cores, default_memory

GB = 1 << 30
SLURM = "sys/fs/cgroup/slurm/job"


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/slurm/job/step\n",
            f"{SLURM}/cpu.max": "50000 100000",
            f"{SLURM}/memory.max": str(GB),
            f"{SLURM}/step/cpu.max": "max 100000",
            f"{SLURM}/step/memory.max": "max",
        },
        {
            "proc/self/cgroup": "4:cpu,cpuacct:/docker/a\n3:memory:/docker/a\n",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "100000",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": str(GB),
        },
    ],
    ids=["version 2", "version 1"],
)
def test_the_limits_of_a_control_group_count(tmp_path, monkeypatch, files):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64), raising=False)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert (available_cores(tmp_path), default_memory(tmp_path)) == (1, GB // 2)
    assert available_cores(tmp_path / "no-groups") == 64
