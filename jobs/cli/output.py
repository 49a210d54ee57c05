"""Rows on standard output, as a table, CSV, JSON or JSON Lines."""

import csv
import json
import math
import shutil
import sys
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import TYPE_CHECKING, Any, TextIO

from jobs.cli.terminal import CONTROLS, one_line, printable

if TYPE_CHECKING:
    import pyarrow as pa

Row = Sequence[Any]

_GAP = "  "
_NARROWEST = 12
_WIDEST_PADDING = 140


def print_rows(rows: "pa.Table | list[dict[str, Any]]", format: str = "table", file: TextIO | None = None) -> None:
    file = file or sys.stdout
    if isinstance(rows, list):
        names = list(dict.fromkeys(name for row in rows for name in row))
        values: Iterator[Row] = ([row.get(name) for name in names] for row in rows)
    else:
        names, values = rows.column_names, _values(rows)
    if format == "table":
        _print_table(names, list(values), file)
    elif format == "csv":
        _print_csv(names, values, file)
    else:
        keys = _unique(names)
        lines = (to_json(dict(zip(keys, row, strict=True))) for row in values)
        if format == "jsonl":
            file.writelines(f"{line}\n" for line in lines)
        else:
            file.write("[")
            file.writelines(f",\n {line}" if position else line for position, line in enumerate(lines))
            file.write("]\n")


def print_record(record: dict[str, Any], format: str = "table") -> None:
    """One row; as a table, a line for each of its fields."""
    if format != "table":
        print_rows([record], format)
        return
    width = max(map(len, record))
    for name, value in record.items():
        print(f"{name:<{width}}{_GAP}{cell_text(value)}".rstrip())


def to_json(value: Any) -> str:
    return CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", json.dumps(_plain(value), ensure_ascii=False))


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat(" ", "seconds")
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return one_line(", ".join(value))
    value = _plain(value)
    return one_line(value if isinstance(value, str) else to_json(value))


def _values(table: "pa.Table") -> Iterator[Row]:
    for batch in table.to_batches(8192):
        yield from zip(*map(_python_values, batch.columns), strict=True)


def _python_values(column: "pa.Array") -> list[Any]:
    if column.type == "float32":  # 0.9, not 0.8999999761581421
        column = column.cast("string").cast("float64")
    try:
        return column.to_pylist()
    except (OverflowError, ValueError):  # times that Python cannot hold, such as infinity
        return column.cast("string").to_pylist()


def _plain(value: Any) -> Any:
    """The nearest value that JSON has."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "nanoseconds"):  # an interval, as an ISO 8601 duration
        return f"P{value.months}M{value.days}DT{Decimal(value.nanoseconds) / 10**9:f}S"
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.hex() if isinstance(value, bytes) else str(value)


def _unique(names: list[str]) -> list[str]:
    keys: list[str] = []
    for name in names:
        while name in keys:
            name += "_"
        keys.append(name)
    return keys


def _print_csv(names: list[str], rows: Iterator[Row], file: TextIO) -> None:
    from indexer.reading.spreadsheet_text import protect_cell

    on_screen = file.isatty()

    def field(value: Any) -> Any:
        value = _plain(value)
        if isinstance(value, str):
            return protect_cell(printable(value) if on_screen else value)
        return to_json(value) if isinstance(value, list | dict | bool) else value

    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(field, names))
    writer.writerows(map(field, row) for row in rows)


def _print_table(names: list[str], rows: list[Row], file: TextIO) -> None:
    """Cells are cut only to fit a terminal; in a pipe they are whole."""
    from rich.cells import cell_len, set_cell_size

    if not names:
        return
    numeric = [any(type(row[column]) in (int, float, Decimal) for row in rows[:100]) for column in range(len(names))]
    lines = [[cell_text(value) for value in row] for row in (names, *rows)]
    widths = [min(max(map(cell_len, column)), _WIDEST_PADDING) for column in zip(*lines, strict=True)]
    on_screen = file.isatty()
    if on_screen:
        room = shutil.get_terminal_size().columns - len(_GAP) * (len(names) - 1)
        flexible = [column for column in range(len(names)) if not numeric[column]]
        while flexible and sum(widths) > room and widths[widest := max(flexible, key=widths.__getitem__)] > _NARROWEST:
            widths[widest] -= 1

    def fit(text: str, width: int, right: bool) -> str:
        padding = " " * (width - cell_len(text))
        if on_screen and cell_len(text) > width:
            return set_cell_size(text, width - 1) + "…"
        return padding + text if right else text + padding

    lines.insert(1, ["─" * width for width in widths])
    file.writelines(_GAP.join(map(fit, line, widths, numeric)).rstrip() + "\n" for line in lines)
