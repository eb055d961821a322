"""Prints the CPU seconds that a pipeline takes through the Python package, up to one stage's DataFrame.

    python3 through_python.py PIPELINE STAGE

It counts the programs that the package starts. As for a baseline, a first call is not timed, which leaves out imports.
"""

import importlib
import sys
import tempfile
from pathlib import Path

from timing import used_seconds

TRIVIAL = 'stages.data = { kind = "dataset", N = 8, K = 1 }'


def seconds(pipeline: Path, stage: str) -> float:
    hebbflow = importlib.import_module("hebbflow")
    with tempfile.TemporaryDirectory() as folder:
        began = used_seconds()
        table = hebbflow.run(pipeline, cache=f"{folder}/cache", out=f"{folder}/out", jobs=1)[stage]
        ended = used_seconds()
    if table.empty:
        sys.exit(f"`{stage}` of {pipeline} has no rows")
    return ended - began


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        trivial = Path(folder, "trivial.toml")
        trivial.write_text(TRIVIAL)
        seconds(trivial, "data")
    print(f"{seconds(Path(sys.argv[1]), sys.argv[2]):.5f}")


if __name__ == "__main__":
    main()
