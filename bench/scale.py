"""Measures the engine and the cache at scale, and exits 1 if a target is missed.

Usage: python3 bench/scale.py [--binary target/release/hebbflow] [PART...]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENGINE = str(ROOT / "bench/engine.toml")
THRESHOLDS = str(ROOT / "pipelines/thresholds.toml")
MIB = 2**20

SEARCH = """
[stages]
data = { kind = "dataset", alpha = 0.06, r = [0.1, 0.2], M = { search = [1, 1e5] } }
weights = { kind = "coupling", input = "data", rule = "supervised" }
snr = { kind = "snr", input = "weights" }
needed = { kind = "threshold", input = "snr", along = "M", y = "m_tau", level = 0.7 }
"""

NETWORK = """
[stages]
data = {{ kind = "dataset", {data} }}
weights = {{ kind = "coupling", input = "data", rule = "{rule}" }}
scan = {{ kind = "mc", input = "weights", T = 0.2, burn_in = 2, sweeps = 8 }}
[checks]
recalls = {{ input = "scan", value = "m_sigma", above = 0.9 }}
"""

JOIN = """
[stages]
a = { kind = "table-file", path = "a.csv", axes = ["T", "sample"] }
b = { kind = "table-file", path = "b.csv", axes = ["T", "sample"] }
both = { kind = "derive", input = ["a", "b"], columns = { gap = "a.y - b.y" } }
"""

SERIES = """
[stages]
glass = {{ kind = "spin-glass", N = 8 }}
run = {{ kind = "mc", input = "glass", T = 1, every = 1, burn_in = 0, sweeps = {sweeps} }}
square = {{ kind = "derive", input = "run", columns = {{ e = "energy", e2 = "energy^2" }} }}
heat = {{ kind = "derive", input = "square", over = "sweep", columns = {{ c = "mean(e2) - mean(e)^2" }} }}
"""


@dataclass(frozen=True, order=True)
class Usage:
    cpu: float
    wall: float
    mib: float


class Bench:
    """Runs programs in one scratch folder, and keeps score."""

    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder, self.missed = binary, folder, 0

    def measure(self, *command: str) -> Usage:
        began = time.perf_counter()
        child = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(f"{' '.join(command)} exited {child.returncode}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        wall = time.perf_counter() - began
        return Usage(usage.ru_utime + usage.ru_stime, wall, peak / MIB)

    def run(self, pipeline: str, cache: str, *options: str) -> Usage:
        return self.measure(str(self.binary), "run", pipeline, "--quiet", "--cache", cache, *options)

    def rerun(self, pipeline: str, cache: str, *options: str) -> Usage:
        """The best of ten unchanged reruns on one thread."""
        self.run(pipeline, cache, *options)
        return min(self.run(pipeline, cache, "-j1", *options) for _ in range(10))

    def network(self, data: str, rule: str, *options: str) -> Usage:
        (self.folder / "network.toml").write_text(NETWORK.format(data=data, rule=rule))
        return self.run("network.toml", "networks", *options)

    def report(self, what: str, value: float, limit: float | None = None) -> None:
        verdict = ""
        if limit is not None:
            self.missed += value >= limit
            verdict = f"{'under' if value < limit else 'NOT UNDER'} {limit:.4g}"
        print(f"{what:<60}{value:>9.4g}  {verdict}", flush=True)


def in_blocks(count: int) -> list[str]:
    """The options for about so many cells of `ENGINE`, which has three stages of points."""
    return [f"--set=data.r.points={count // 3}"]


def one_by_one(count: int) -> list[str]:
    """The same for its profile of three cases."""
    return ["--profile=one-by-one", f"--set=data.r.points={count // 9}"]


def million(bench: Bench, sized: Callable[[int], list[str]]) -> None:
    cache = sized.__name__
    tenth = bench.run(ENGINE, f"tenth-{cache}", *sized(100_000))
    whole = bench.run(ENGINE, cache, *sized(1_000_000))
    bench.report(f"100,000 cells {cache.replace('_', ' ')}: CPU s", tenth.cpu)
    bench.report("a million: CPU s", whole.cpu)
    bench.report("  time per cell, over that at 100,000", whole.cpu / tenth.cpu / 10, 1.5)
    bench.report("  MiB", whole.mib, 2048)
    files = sum(path.is_file() for path in (bench.folder / cache).rglob("*"))
    bench.report("  cache files", files, 200)
    again = bench.run(ENGINE, cache, *sized(1_000_000))
    bench.report("  unchanged rerun: CPU s", again.cpu)
    bench.report("  unchanged rerun: MiB", again.mib, 2048)
    small = bench.rerun(ENGINE, cache, *in_blocks(30))
    bench.report("  31 cells in that cache: s", small.wall, 0.2)
    (bench.folder / "search.toml").write_text(SEARCH)
    search = bench.rerun("search.toml", cache)
    bench.report("  a small search in that cache: s", search.wall, 0.2)


def cells(bench: Bench) -> None:
    million(bench, one_by_one)
    million(bench, in_blocks)


def workers(bench: Bench) -> None:
    for worker in range(200):
        bench.run(ENGINE, "workers", *one_by_one(5000), f"--set=data.M={worker + 1}")
    small = bench.rerun(ENGINE, "workers", *in_blocks(30))
    bench.report("31 cells among 200 packs of 5,000: s", small.wall, 1)


def models(bench: Bench) -> None:
    wide = "N = 50_000, K = 2500, M = 20, r = 0.8"
    for name, data, rule in [
        ("N = 50,000, K = 2,500", wide, "supervised"),
        ("M = 10^6, N = 200", "N = 200, K = 10, M = 1e6, r = 0.5", "unsupervised"),
    ]:
        usage = bench.network(data, rule)
        bench.report(f"{name}, {rule}: CPU s", usage.cpu)
        bench.report("  MiB", usage.mib, 2048)
    several = "N = 30_000, K = 1500, M = 20, r = 0.8, samples = 6"
    usage = bench.network(several, "supervised", "--jobs=6", "--memory=500MiB")
    bench.report("six large samples on six threads, --memory 500MiB: MiB", usage.mib, 500)


def write_join(folder: Path, count: int) -> None:
    """The second file has its rows in another order."""
    (folder / "join.toml").write_text(JOIN)
    random.seed(0)
    lines = [f"{1 + row // 100 / 1000},{row % 100},{random.random():.6f}\n" for row in range(count)]
    (folder / "a.csv").write_text("T,sample,y\n" + "".join(lines))
    random.shuffle(lines)
    (folder / "b.csv").write_text("T,sample,y\n" + "".join(lines))


def write_series(folder: Path, count: int) -> None:
    (folder / "series.toml").write_text(SERIES.format(sweeps=count - 1))


def rows(bench: Bench) -> None:
    def capped(name: str) -> Usage:
        with tempfile.TemporaryDirectory() as scratch:
            run = [str(bench.binary), "run", f"{name}.toml", "--quiet", "-j1", "--cache", scratch]
            return bench.measure("sh", "-c", f'ulimit -v {4 * MIB} && exec "$@"', "sh", *run, "--out", f"{scratch}/out")

    for name, write in [("join", write_join), ("series", write_series)]:
        usages = []
        for count in (100_000, 1_000_000):
            write(bench.folder, count)
            usages.append(min(capped(name) for _ in range(5)))
        tenth, whole = usages
        bench.report(f"a {name} of a million rows, under a cap of 4 GiB: CPU s", whole.cpu)
        bench.report("  MiB", whole.mib)
        bench.report("  time, over that of 100,000 rows", whole.cpu / tenth.cpu, 12)


def reruns(bench: Bench) -> None:
    thresholds = bench.rerun(THRESHOLDS, "reruns")
    bench.report("pipelines/thresholds.toml, unchanged: CPU s", thresholds.cpu)


def main() -> int:
    parts = {part.__name__: part for part in (cells, workers, models, rows, reruns)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}")
    parser.add_argument("--binary", type=Path, default=ROOT / "target/release/hebbflow")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no part is called {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.binary.resolve(), Path(folder))
        for name in arguments.parts or parts:
            parts[name](bench)
    return int(bench.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
