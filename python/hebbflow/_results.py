"""What a run gives. pandas and xarray are imported only once a table is asked for."""

from __future__ import annotations

from collections.abc import Iterator, KeysView, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from hebbflow import _html
from hebbflow._checks import Check, Checks
from hebbflow._errors import Error, NotFound, not_among
from hebbflow._figures import Figures

if TYPE_CHECKING:
    from pandas import DataFrame
    from xarray import Dataset

    from hebbflow._call import Buffer
    from hebbflow._tables import Table


class CellCounts(NamedTuple):
    """What became of one stage's cells."""

    computed: int
    cached: int
    failed: int


class Notice(NamedTuple):
    """Something that is to be known of a stage's table."""

    stage: str
    text: str


class Number(NamedTuple):
    """An entry of the pipeline's `[numbers]`."""

    value: float | str
    error: float | None
    """`None` if it is unknown."""
    text: str
    """As the paper quotes it, such as `-3.92(7)`."""


class Results:
    """A run's tables by their stages' names, with its checks and figures.

    It holds all of them in memory, so nothing that later happens to the results folder changes it.
    """

    succeeded: bool
    """Whether every cell was computed, every check passed, and every number and figure was made."""
    checks: Checks
    figures: Figures
    numbers: dict[str, Number]
    stages: dict[str, CellCounts]
    notices: list[Notice]
    folder: Path
    """The results folder, with the report and the files that scripts wrote."""

    def __init__(self, answer: Mapping[str, Any], buffers: Sequence[Buffer]) -> None:
        self._answer = answer
        self._buffers = buffers
        self._tables: dict[str, Any] = answer["tables"]
        self.succeeded = answer["succeeded"]
        self.checks = Checks(
            (name, Check(name, check["passed"], check["summary"], check["claim"]))
            for name, check in answer["checks"].items()
        )
        self.figures = Figures.of_files({file: bytes(buffers[buffer]) for file, buffer in answer["figures"].items()})
        self.numbers = {name: Number(**number) for name, number in answer["numbers"].items()}
        self.stages = {
            name: CellCounts(counts["computed"], counts["cached"], counts["failed"])
            for name, counts in answer["stages"].items()
        }
        self.notices = [Notice(notice["stage"], notice["notice"]) for notice in answer["notices"]]
        self.folder = Path(answer["folder"])

    def __getitem__(self, stage: str) -> DataFrame:
        """A new DataFrame of the stage's means over its samples, with `NAME_err` beside each output."""
        return self._table(stage, "means").frame()

    def samples(self, stage: str) -> DataFrame:
        """A new DataFrame with a row for every sample."""
        return self._table(stage, "samples").frame()

    def xarray(self, stage: str, *, samples: bool = False) -> Dataset:
        """The means, with the stage's axes as dimensions. With `samples`, every sample, in one more dimension."""
        from hebbflow._grid import dataset

        return dataset(self._table(stage, "samples" if samples else "means"))

    def keys(self) -> KeysView[str]:
        """The stages that have a table."""
        return self._tables.keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __repr__(self) -> str:
        return str(self._answer["text"])

    def _repr_html_(self) -> str:
        rows = ([name, *counts] for name, counts in self.stages.items())
        return _html.block(
            _html.table(["stage", *CellCounts._fields], rows),
            _html.preformatted(self._answer["notes"]),
            self.checks._repr_html_() if len(self.checks) else "",
            self.figures._repr_html_() if self.figures else "",
        )

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def _table(self, stage: str, rows: Literal["means", "samples"]) -> Table:
        if stage in self._answer["absent"]:
            raise NotFound(self._answer["absent"][stage])
        if stage not in self._tables:
            raise not_among("table", stage, self)
        from hebbflow._tables import Table

        return Table(stage, self._tables[stage][rows], self._buffers)


class RunFailed(Error):
    """Some cells failed, a precision was not reached, or a number or a figure could not be made."""

    results: Results
    """All that the run did give. The rows of failed cells are NaN, and their `status` says why."""

    def __init__(self, message: str, results: Results) -> None:
        super().__init__(message, results)
        self.results = results

    def __str__(self) -> str:
        return f"{self.args[0]}\nFor the other results, run with allow_failures=True, or take this error's `results`."
