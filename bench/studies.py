"""Measurements that are no race against one baseline. Each prints a few lines of a Markdown list."""

import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from timing import HERE, Hebbflow, least, self_timed, timed

TASKS = 10_000

# Pipelines, and what to set in them.
THREADED: list[tuple[str, tuple[str, ...]]] = [
    ("bam.toml", ()),
    ("unsupervised.toml", ()),
    ("sk.toml", ()),
    ("bam.toml", ("data.samples=1", "scan.sweeps=700")),
    ("unsupervised.toml", ("data.samples=1", "data.M=1e6")),
    ("sk.toml", ("glass.samples=1", "scan.sweeps=5000")),
    ("bam.toml", ("data.samples=1", "scan.sweeps=700", "scan.update='tempering'")),
    ("bam.toml", ("data.samples=1", "data.N=20_000", "data.K=2000", "scan.T=0.6")),
]


def overrides(sets: tuple[str, ...]) -> list[str]:
    return [f"--set={change}" for change in sets]


def cpu(hebbflow: Hebbflow, file: str, *words: str) -> float:
    return hebbflow.cold("run", HERE / file, *words).cpu


def wall(hebbflow: Hebbflow, file: str, sets: tuple[str, ...], jobs: int) -> float:
    return hebbflow.cold("run", HERE / file, *overrides(sets), jobs=jobs).wall


def cpu_in(folder: Path, command: list[str]) -> float:
    return timed(command, folder).cpu


def rerun(hebbflow: Hebbflow, runs: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "done").mkdir()
        builds = "".join(f"build done/{task}: touch\n" for task in range(TASKS))
        (folder / "build.ninja").write_text(f"rule touch\n  command = : > $out\n{builds}")
        (folder / "Snakefile").write_text(
            f"rule all:\n  input: expand('done/{{task}}', task=range({TASKS}))\n"
            "rule touch:\n  output: touch('done/{task}')\n"
        )
        search = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        (folder / "apart").mkdir()
        command = hebbflow.command("run", HERE / "engine.toml")
        timers = {
            "in blocks": partial(cpu_in, folder, command),
            "one by one": partial(cpu_in, folder / "apart", [*command, "--profile=one-by-one"]),
            "ninja": partial(cpu_in, folder, [shutil.which("ninja", path=search) or "ninja"]),
        }
        # The first run of each does the work, and so is never the least.
        peers = least(timers, 1 + 2 * runs)
        peers["Snakemake"] = cpu_in(folder, [sys.executable, "-m", "snakemake", "--cores", "1"])
    for way, ours in [(way, peers.pop(way)) for way in ("in blocks", "one by one")]:
        shares = ", ".join(f"{ours / seconds:.3f} of {tool}'s {seconds:.3f} s" for tool, seconds in peers.items())
        print(f"- an unchanged rerun of {TASKS:,} cells {way}: {ours:.3f} s, {shares}")


def side_by_side(hebbflow: Hebbflow, file: str, sets: tuple[str, ...]) -> float:
    """Seconds a run, with two at once that share nothing: the most that this machine's second core gives."""
    with ThreadPoolExecutor(2) as pool:
        return max(pool.map(lambda _: wall(hebbflow, file, sets, 1), range(2))) / 2


def threads(hebbflow: Hebbflow, runs: int) -> None:
    for file, sets in THREADED:
        timers = {
            "one": partial(wall, hebbflow, file, sets, 1),
            "two": partial(wall, hebbflow, file, sets, 2),
            "apart": partial(side_by_side, hebbflow, file, sets),
        }
        times = least(timers, 2 * runs)
        gain = times["one"] / times["two"]
        most = times["one"] / times["apart"]
        print(f"- two threads: {gain:.2f} times one (two processes: {most:.2f}), on {' '.join([file, *sets])}")


def growth(hebbflow: Hebbflow, runs: int) -> None:
    for what, file, small, larger in [
        ("sweeps", "bam.toml", ("data.samples=1",), ("scan.sweeps=1000", "scan.burn_in=1000")),
        ("samples", "unsupervised.toml", ("data.samples=8",), ("data.samples=80",)),
        ("examples", "unsupervised.toml", ("data.samples=8",), ("data.M=200_000",)),
    ]:
        sizes = {"small": small, "large": small + larger}
        times = least({size: partial(cpu, hebbflow, file, *overrides(sets)) for size, sets in sizes.items()}, runs)
        print(f"- ten times the {what}: {times['large'] / times['small']:.1f} times the time")


def theory(hebbflow: Hebbflow, runs: int) -> None:
    for profile in ("big-data", "binomial"):
        of_stage = partial(cpu, hebbflow, "theory.toml", f"--profile={profile}")
        times = least({stage: partial(of_stage, stage) for stage in ("diagram", "line")}, runs)
        print(f"- theory, {profile}: a 100 × 100 diagram {times['diagram']:.2f} s, a line {times['line']:.2f} s")


def typed(hebbflow: Hebbflow, runs: int) -> None:
    times = least({stage: partial(cpu, hebbflow, "equations.toml", stage) for stage in ("typed", "built-in")}, runs)
    quad = self_timed("-m", "baselines", "saddle_points.quad")
    ours = times["typed"]
    print(
        f"- typed equations on a 100 × 100 grid: {ours:.2f} s, {ours / times['built-in']:.2f} of the time of `rs`, "
        f"and {quad / ours:.1f} times as fast as SciPy with `quad`"
    )


STUDIES = {study.__name__: study for study in (rerun, threads, growth, theory, typed)}
