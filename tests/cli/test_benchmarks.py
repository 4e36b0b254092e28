"""The benchmarks run outside CI, so nothing else would show that one no longer fits the code."""

import re
import subprocess
import sys

from tests.support.harness import ROOT


def test_every_benchmark_of_make_bench_can_be_imported():
    names = re.search(r"^BENCHMARKS :=((?:.*\\\n)*.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
    modules = [f"benchmarks.{name}" for name in re.findall(r"\w+", names)]
    assert "benchmarks.suite" in modules
    done = subprocess.run([sys.executable, "-c", f"import {', '.join(modules)}"], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
