"""The verdicts of a pipeline's checks."""

from collections.abc import Iterable
from typing import NamedTuple

from hebbflow import _html
from hebbflow._errors import not_among


class Check(NamedTuple):
    """One check's verdict. It is true if the check passed, so it can be asserted."""

    name: str
    passed: bool
    summary: str
    """What was compared, in the first row that failed or else in the closest call."""
    claim: str | None

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"{_verdict(self)}  {self.name}  {self.summary}"

    def _repr_html_(self) -> str:
        return _table([self])


class Checks(dict[str, Check]):
    """Each check by its name. It is true if there are some and all passed, so it can be asserted."""

    def __bool__(self) -> bool:
        return len(self) > 0 and self.passed

    @property
    def passed(self) -> bool:
        """Whether none failed."""
        return all(self.values())

    def __missing__(self, name: str) -> Check:
        raise not_among("check", name, self)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.values())) or "no checks"

    def _repr_html_(self) -> str:
        return _table(self.values()) if len(self) else _html.paragraph(self)


def _verdict(check: Check) -> str:
    return "pass" if check.passed else "FAIL"


def _table(checks: Iterable[Check]) -> str:
    rows = []
    for check in checks:
        verdict = f'<b style="color: {"#2e9e4f" if check.passed else "#e5484d"}">{_verdict(check)}</b>'
        rows.append([verdict, *map(_html.text, [check.name, check.claim or "", check.summary])])
    return _html.block(_html.table_of_html(["", "check", "claim", "found"], rows))
