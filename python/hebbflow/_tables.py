"""From the program's columns to a DataFrame. The program has decided each column's type."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hebbflow._call import Buffer

PLAIN_TYPES = {"whole": np.int64, "real": np.float64, "flag": np.bool_}


class Table:
    def __init__(self, stage: str, described: Mapping[str, Any], buffers: Sequence[Buffer]) -> None:
        self.stage = stage
        self.axes: list[list[str]] = described["axes"]
        self._columns: list[dict[str, Any]] = described["columns"]
        self._rows: int = described["rows"]
        self._buffers = buffers
        self.parameters = {column["name"] for column in self._columns if column["is_parameter"]}
        self.mixed = {column["name"] for column in self._columns if column["type"] == "mixed"}

    def frame(self) -> pd.DataFrame:
        """It shares no memory with any other, so it may be changed freely."""
        return pd.DataFrame({column["name"]: self._values(column) for column in self._columns}, copy=False)

    def _values(self, column: Mapping[str, Any]) -> "NDArray[Any] | pd.Series[Any]":
        plain = PLAIN_TYPES.get(column["type"])
        if "numbers" in column:
            numbers = np.frombuffer(self._buffers[column["numbers"]], np.float64)
            if plain:
                return self._with_repeats(numbers.astype(plain), column)
            # A column of text that has nothing but nulls may be held as numbers.
            return pd.Series(self._with_repeats(numbers.astype(object), column), dtype=str)
        levels = [_value(level) for level in column.get("levels", [column.get("constant")])]
        if "codes" in column:
            codes = np.frombuffer(self._buffers[column["codes"]], np.uint32)
        elif plain:
            return _repeated(levels[0], self._rows, plain)
        else:
            codes = np.zeros(self._rows, np.intp)
        objects = np.fromiter(levels, object, len(levels))
        if column["type"] == "text":
            return pd.Series(pd.Series(objects, dtype=str).array.take(codes), copy=False)
        return objects[codes].astype(plain) if plain else pd.Series(objects[codes], dtype=object, copy=False)

    def _with_repeats(self, values: NDArray[Any], column: Mapping[str, Any]) -> NDArray[Any]:
        """The program sends each run of equal numbers once, and only the first turn of a cycle."""
        if "counts" in column:
            return np.repeat(values, np.frombuffer(self._buffers[column["counts"]], np.int64))
        return values if len(values) == self._rows else np.resize(values, self._rows)


def _repeated(value: float, rows: int, dtype: type[np.generic]) -> NDArray[Any]:
    # Zeros take no memory until they are written to, and most constant columns are errors that are 0.
    return np.zeros(rows, dtype) if value == 0 or rows == 0 else np.full(rows, value, dtype)


def _value(value: Any) -> Any:  # noqa: ANN401
    """Null is NaN, and a list is a tuple, so that rows can be grouped by it."""
    if value is None:
        return np.nan
    if isinstance(value, list):
        return tuple(map(_value, value))
    return value
