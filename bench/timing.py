"""The processor time of hebbflow and of its peers. Every run is a process of its own."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}

Timer = Callable[[], float]


@dataclass(frozen=True)
class Finished:
    cpu: float
    wall: float
    printed: str


def cpu_seconds(who: int) -> float:
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime


def used_seconds() -> float:
    """By this process, and by the programs that it has waited for."""
    return cpu_seconds(resource.RUSAGE_SELF) + cpu_seconds(resource.RUSAGE_CHILDREN)


def timed(command: Sequence[str], folder: Path, variables: Mapping[str, str] | None = None) -> Finished:
    """Its time includes that of the programs that it starts."""
    environment = os.environ | dict(variables or {})
    cpu = cpu_seconds(resource.RUSAGE_CHILDREN)
    wall = time.perf_counter()
    process = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if process.returncode:
        sys.exit(f"{' '.join(command)} exited with {process.returncode}:\n{process.stderr}")
    return Finished(cpu_seconds(resource.RUSAGE_CHILDREN) - cpu, time.perf_counter() - wall, process.stdout)


def self_timed(*arguments: str) -> float:
    """The seconds that a Python program of this folder prints, which leave out its imports."""
    return float(timed([sys.executable, *arguments], HERE, ONE_THREAD).printed)


def least(timers: Mapping[str, Timer], runs: int) -> dict[str, float]:
    """They take turns, so that a busy spell of the machine falls on all alike."""
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(runs)]
    return {name: min(times[name] for times in rounds) for name in timers}


@dataclass(frozen=True)
class Hebbflow:
    binary: Path

    def command(self, verb: str, file: Path, *words: str, jobs: int = 1) -> list[str]:
        options = ["--cache", "cache", "--out", "out", "--quiet", "--jobs", str(jobs)]
        return [str(self.binary), verb, str(file), *words, *options]

    def cold(self, verb: str, file: Path, *words: str, jobs: int = 1, isa: str | None = None) -> Finished:
        """With an empty cache."""
        with tempfile.TemporaryDirectory() as folder:
            variables = {"HEBBFLOW_ISA": isa} if isa else None
            return timed(self.command(verb, file, *words, jobs=jobs), Path(folder), variables)

    def slower_instruction_sets(self) -> list[str]:
        """All but the one that it uses by itself, the fastest first."""
        version = timed([str(self.binary), "--version"], HERE).printed
        return version.split("instruction sets:")[1].replace(",", " ").split()[-2::-1]
