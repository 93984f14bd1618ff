import pkgutil
import subprocess
import sys

from tests.support import REPO


def test_every_benchmark_still_finds_what_it_imports():
    names = [each.name for each in pkgutil.iter_modules([REPO / "benchmarks"], "benchmarks.")]
    assert "benchmarks.latency" in names
    subprocess.run([sys.executable, "-c", f"import {', '.join(names)}"], cwd=REPO, check=True)
