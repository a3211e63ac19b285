"""Matches the columns of several files, so that they read as one."""

from gnembed.errors import InputError
from gnembed.reading.notes import counted, quoted
from gnembed.reading.rows import Cells, Rows
from gnembed.reading.table import name_key


def match_columns(files: list[Rows]) -> tuple[list[list[Cells]], list[str]]:
    """Each column's part in every file, and notes. Columns match by name, or by place without names."""
    named = [file for file in files if any(column.name for column in file.columns)]
    first = (named or files)[0]
    keys = list(_by_key(first))
    found = []
    for file in files:
        if any(column.name for column in file.columns):
            found.append(_by_key(file))
        elif len(file.columns) == len(keys):
            found.append(dict(zip(keys, file.columns, strict=True)))
        else:
            raise InputError(
                f"{file.name} has {counted(len(file.columns), 'column')} and no header, but {first.name} has "
                f"{len(keys)}. Give files with the same columns, or a header in each."
            )
    shared = [key for key in keys if all(key in columns for columns in found)]
    if named and not any(name for name, _ in shared):
        raise InputError(
            f"{', '.join(file.name for file in named[:3])} have no column name in common. "
            "Give files with the same columns."
        )
    left_out = {key: cells.name for columns in found for key, cells in columns.items() if key not in shared}
    names = ", ".join(quoted(name or "no name") for name in left_out.values())
    notes = [f"left out the columns that are not in every file: {names}"] if left_out else []
    return [[columns[key] for columns in found] for key in shared], notes


def _by_key(file: Rows) -> dict[tuple[str, int], Cells]:
    """A name that is there twice is told apart by its turn."""
    turns: dict[str, int] = {}
    columns = {}
    for column in file.columns:
        key = name_key(column.name or "")
        turns[key] = turns.get(key, 0) + 1
        columns[key, turns[key]] = column
    return columns
