"""What a run would do."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from hebbflow import _html


class StagePlan(NamedTuple):
    """What a run would do for one stage."""

    to_compute: int
    bound: Literal["exact", "at most", "unknown"]
    """How to read `to_compute`. A search, for one, picks its later cells from its first results."""
    cached: int
    seconds: float
    """The estimated processor time."""
    untimed: bool
    """Whether that is only a lower bound: the time to start a script that has never run."""
    bytes: int
    """The memory of its largest job."""
    reasons: list[str]


class Plan:
    """What a run would compute, why, and at what cost. It prints as `hebbflow plan` does."""

    stages: dict[str, StagePlan]
    has_work: bool
    """Whether a run would compute anything, or might."""
    seconds: float
    """The estimated processor time of the cells that are known to be missing, and of writing their results."""

    def __init__(self, answer: Mapping[str, Any]) -> None:
        self._answer = answer
        self.stages = {name: _stage_plan(stage) for name, stage in answer["stages"].items()}
        self.has_work = answer["has_work"]
        self.seconds = answer["seconds"]

    def __repr__(self) -> str:
        return str(self._answer["text"])

    def _repr_html_(self) -> str:
        heading, *rows = self._answer["rows"]
        return _html.block(_html.table(heading, rows), _html.paragraph(self._answer["total"]))


def _stage_plan(stage: Mapping[str, Any]) -> StagePlan:
    return StagePlan(
        to_compute=stage["computed"],
        bound=stage["bound"],
        cached=stage["cached"],
        seconds=stage["seconds"],
        untimed=stage["untimed"],
        bytes=stage["bytes"],
        reasons=stage["reasons"],
    )
