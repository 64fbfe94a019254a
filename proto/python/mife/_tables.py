"""Turns arrays, DataFrames and mappings into rows whose columns are in a given order."""

import sys
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# An array, a DataFrame, a Series, or a mapping from names to values or columns. Naming pandas here would import it.
Table: TypeAlias = Any


def is_pandas(thing: object, *class_names: str) -> bool:
    """A program that has not imported pandas holds none of its objects."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(thing, tuple(getattr(pandas, name) for name in class_names))


def as_floats(values: Any) -> NDArray[np.float64]:
    """With NaN for whatever marks a missing value."""
    if is_pandas(values, "DataFrame", "Series"):
        if not all(isinstance(kind, np.dtype) and kind != object for kind in np.atleast_1d(values.dtypes)):
            values = values.astype(object).where(values.notna(), np.nan)
    elif isinstance(values, np.ma.MaskedArray):
        values = np.where(values.mask, np.nan, values.data)
    if np.iscomplexobj(values):
        raise ValueError("values must be real numbers")
    return np.asarray(values, np.float64)


def names_in(table: Table) -> list[Any] | None:
    """None if columns are known only by their place. As in scikit-learn, labels that are not text do not count."""
    labels: Collection[Any] | None
    if isinstance(table, Mapping) or is_pandas(table, "Series"):
        labels = table.keys()
    elif isinstance(table, np.ndarray):
        labels = table.dtype.names
    else:
        labels = getattr(table, "columns", None)
    return list(labels) if labels is not None and any(isinstance(label, str) for label in labels) else None


def rows_of(table: Table, tags: Sequence[str], unneeded: Collection[str] = ()) -> NDArray[np.float64]:
    """One row or many, with a column for each tag. Other named columns are ignored, and `unneeded` ones not read."""
    names = names_in(table)
    if names is None:
        rows = as_floats(table)
        if rows.ndim not in (1, 2) or rows.shape[-1] != len(tags):
            raise ValueError(f"expected rows of {len(tags)} values, not an array of shape {rows.shape}")
        return rows
    needed = [tag for tag in tags if tag not in unneeded]
    _check_each_comes_once(needed, names)
    if is_pandas(table, "DataFrame", "Series"):
        given = as_floats(table[needed])
    else:
        given = np.stack([as_floats(table[tag]) for tag in needed], axis=-1)
    if given.ndim > 2:
        raise ValueError("each tag must have one value or one column of values")
    if len(needed) == len(tags):
        return given
    rows = np.full((*given.shape[:-1], len(tags)), np.nan)
    rows[..., [tag not in unneeded for tag in tags]] = given
    return rows


def _check_each_comes_once(tags: Sequence[str], names: Sequence[Any]) -> None:
    counts = Counter(names)
    for complaint, wrong in (("no column", [tag for tag in tags if counts[tag] == 0]),
                             ("more than one column", [tag for tag in tags if counts[tag] > 1])):
        if wrong:
            more = f" and {len(wrong) - 5} more" if len(wrong) > 5 else ""
            raise ValueError(f"there is {complaint} for {', '.join(map(repr, wrong[:5]))}{more}")
