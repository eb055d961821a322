"""Turns what a function returned into columns, or into the files of a model."""

from __future__ import annotations

import array
import math
import numbers
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from hebbflow_channel import Answer, Refusal

Returned = Any
"""Whatever a user's function gave, which is told by what it can do."""


class Column(NamedTuple):
    name: str
    rows: int | None
    """`None` for one value, which holds in every row."""
    numbers: bytes = b""
    texts: list[str | None] | None = None
    is_single_precision: bool = False


def as_table(returned: Returned, is_random: bool) -> Answer:
    columns = [column(str(name), values) for name, values in named(returned)]
    if not columns:
        raise Refusal('it returned no values; to say that there are none, return {"status": "the reason"}')
    lengths = {each.name: each.rows for each in columns if each.rows is not None}
    rows = max(lengths.values(), default=1)
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"`{name}` has {length}" for name, length in lengths.items())
        raise Refusal(f"the columns that it returned differ in length: {listed}")
    if rows == 0:
        raise Refusal('it returned no rows; to say that there are none, return {"status": "the reason"}')

    headings = []
    blocks = []
    for each in columns:
        copies = rows if each.rows is None else 1
        texts = None if each.texts is None else each.texts * copies
        headings.append({"name": each.name, "texts": texts, "is_single_precision": each.is_single_precision})
        blocks.append(each.numbers * copies)
    return {"rows": rows, "columns": headings, "is_random": is_random}, blocks


def named(returned: Returned) -> Iterable[tuple[object, Any]]:
    if isinstance(returned, Mapping):
        return returned.items()
    if hasattr(returned, "__dataclass_fields__") or hasattr(returned, "_fields"):
        names = getattr(returned, "_fields", None) or returned.__dataclass_fields__
        return [(name, getattr(returned, name)) for name in names]
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(returned, pandas.DataFrame):
        # After `groupby` the axes are in the index.
        levels = [name for name in returned.index.names if name is not None and name not in returned.columns]
        table = returned.reset_index(levels) if levels else returned
        if not table.columns.is_unique:
            raise Refusal("two columns of the DataFrame that it returned have one name")
        return list(table.items())
    if pandas and isinstance(returned, pandas.Series):
        return list(returned.items())
    what = "nothing" if returned is None else f"a {type(returned).__name__}"
    raise Refusal(f'it returned {what}; return a DataFrame, or a dict that names each value, as in {{"m": m}}')


def column(name: str, values: Returned) -> Column:
    if isinstance(values, (int, float)):
        return Column(name, None, array.array("d", [values]).tobytes())
    if hasattr(values, "__array__"):
        return from_array(name, values)
    if isinstance(values, (list, tuple, range, array.array)):
        return from_list(name, len(values), values)
    return from_list(name, None, [values])


def from_array(name: str, values: Returned) -> Column:
    import numpy as np

    entries = np.asarray(values)
    if entries.ndim > 1:
        raise Refusal(f"`{name}` has the shape {entries.shape}; return one number or one column under each name")
    rows = len(entries) if entries.ndim else None
    if entries.dtype.kind not in "biuf" or np.ma.is_masked(values):
        return from_list(name, rows, np.ma.asanyarray(values).reshape(-1).tolist())
    return Column(name, rows, entries.astype("<f8").tobytes(), is_single_precision=entries.dtype == np.float32)


def from_list(name: str, rows: int | None, values: Iterable[Any]) -> Column:
    entries = [entry(name, value) for value in values]
    if not any(isinstance(value, str) for value in entries):
        numeric = (value if isinstance(value, float) else math.nan for value in entries)
        return Column(name, rows, array.array("d", numeric).tobytes())
    if any(isinstance(value, float) for value in entries):
        raise Refusal(f"`{name}` mixes numbers and text; give None where a value is missing")
    return Column(name, rows, texts=[value if isinstance(value, str) else None for value in entries])


def entry(name: str, value: Returned) -> float | str | None:
    if getattr(value, "shape", None) == ():
        value = value.item()
    if isinstance(value, str):
        return value or None
    if isinstance(value, (float, int, numbers.Real)):
        return None if math.isnan(value) else float(value)
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return None
    mend = "return its real and imaginary parts" if isinstance(value, complex) else "return numbers or text"
    raise Refusal(f"`{name}` holds a {type(value).__name__}; {mend}")


def as_model(returned: Returned, paths: dict[str, str]) -> Answer:
    """`paths` has a file for each array that the model may have. A bare array is the first of them."""
    import numpy as np

    arrays = returned if isinstance(returned, Mapping) else {next(iter(paths)): returned}
    for name, values in arrays.items():
        if name not in paths:
            raise Refusal(f"it returned `{name}`, which is no array of this model; choose from {', '.join(paths)}")
        if hasattr(values, "tocoo"):
            raise Refusal(f"`{name}` is a sparse matrix; return its toarray(), or rows of i, j and J as `edges`")
        if np.ma.is_masked(values):
            raise Refusal(f"`{name}` has masked entries; say what they are, as its filled(0) does")
        entries = np.asarray(values)
        if entries.dtype.kind not in "biuf" or entries.ndim == 0:
            what = "nothing" if values is None else f"a {type(values).__name__} of {entries.dtype}"
            raise Refusal(f"it returned {what} as `{name}`; return an array of real numbers")
        if name.endswith("edges") and has_header(values):
            values.to_csv(paths[name], index=False)
        else:
            np.save(paths[name], entries)
    return {}, []


def has_header(values: Returned) -> bool:
    """Whether it is a DataFrame whose names may say which end of an edge is which."""
    return hasattr(values, "to_csv") and all(str(name)[:1].isalpha() for name in getattr(values, "columns", [0]))
