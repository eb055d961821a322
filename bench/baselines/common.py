"""The clock, the random numbers and the data files of the baselines."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DATA = Path(__file__).resolve().parent.parent / "wide" / "data"
rng = np.random.default_rng(0)


@dataclass
class Clock:
    seconds: float = math.nan


@contextmanager
def stopwatch() -> Iterator[Clock]:
    """The clock has the block's CPU seconds once the block has ended."""
    clock = Clock()
    began = time.process_time()
    yield clock
    clock.seconds = time.process_time() - began


def timed(sample: Callable[[], Any], samples: int = 1, part: int | None = None, warm: bool = True) -> float:
    """Seconds for `samples` calls, scaled up from `part` of them. A first, untimed call compiles."""
    if warm:
        sample()
    with stopwatch() as clock:
        answers = [sample() for _ in range(part or samples)]
    error = np.std(answers, axis=0) / math.sqrt(max(len(answers) - 1, 1))
    print(np.round(np.mean(answers, axis=0), 5), "±", np.round(error, 4), file=sys.stderr)
    return clock.seconds * samples / len(answers)
