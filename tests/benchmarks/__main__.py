"""Every benchmark, one after another: `python tests/benchmarks DATA`. It takes 90 minutes."""

import subprocess
import sys
from pathlib import Path

if len(sys.argv) != 2:
    sys.exit(__doc__)
for script in sorted(Path(__file__).parent.glob("bench_*.py")):
    print(f"\n## {script.stem}", flush=True)
    subprocess.run([sys.executable, script, sys.argv[1]], check=True)
