"""Times `hebbflow.run` beside the command, on reruns that compute nothing. It needs the package to be installed.

Usage: python3 bench/package.py
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import hebbflow
from hebbflow._program import find_program

from timing import used_seconds

SMALL = """
[stages]
glass = { kind = "spin-glass", N = 8, samples = 8 }
scan = { kind = "mc", input = "glass", T = [1, 2], burn_in = 10 }
[figures]
energy = { input = "scan", x = "T", y = "energy" }
"""

MILLION_ROWS = """
[stages]
glass = { kind = "spin-glass", N = 8 }
scan = { kind = "mc", input = "glass", T = 1, every = 1, burn_in = 0, sweeps = 999_999 }
"""

MILLION_SAMPLES = """
[stages]
glass = { kind = "spin-glass", N = 8, samples = 1000 }
scan = { kind = "mc", input = "glass", T = 1, every = 1, burn_in = 0, sweeps = 999 }
"""


def report(what: str, work: Callable[[], object], repeats: int) -> None:
    walls = []
    processors = []
    for _ in range(repeats):
        wall = time.perf_counter()
        processor = used_seconds()
        work()
        walls.append(time.perf_counter() - wall)
        processors.append(used_seconds() - processor)
    print(f"  {what:<36}{1000 * min(walls):>7.1f} ms, {1000 * min(processors):>7.1f} ms of CPU", flush=True)


def compare(name: str, pipeline: str, repeats: int) -> None:
    file = f"{name}.toml"
    Path(file).write_text(pipeline)
    results = hebbflow.run(file, progress=False)
    print(f"{name}: {len(results.samples('scan'))} rows, best of {repeats}")
    command = [find_program(), "run", file, "--quiet"]
    report("the command", lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True), repeats)
    report("hebbflow.run", lambda: hebbflow.run(file, progress=False), repeats)
    report("then a DataFrame of every sample", lambda: results.samples("scan"), repeats)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["HEBBFLOW_CACHE"] = "cache"
        report("starting Python", lambda: subprocess.run([sys.executable, "-c", ""], check=True), 10)
        report(
            "and importing hebbflow", lambda: subprocess.run([sys.executable, "-c", "import hebbflow"], check=True), 10
        )
        compare("small", SMALL, 20)
        compare("million-rows", MILLION_ROWS, 5)
        compare("million-samples", MILLION_SAMPLES, 5)


if __name__ == "__main__":
    main()
