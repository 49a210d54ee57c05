"""CSV and its relatives, workbooks and Parquet."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from indexer.article import Article, Reject
from indexer.reading.columns import find_layout
from indexer.reading.failures import NotNews, UnreadableFile
from indexer.reading.objects import arrow_records
from indexer.reading.options import ReadOptions
from indexer.reading.records import RecordReader, reject
from indexer.reading.rows import Row, explain_missing_words, read_table
from indexer.reading.spreadsheet_text import unprotect_cell
from indexer.reading.streams import Input, bounded_lines, is_undecoded
from indexer.reading.values import LONGEST_RECORD, TOO_LONG

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_NO_VALUE = frozenset(["NA", "NaN", "nan", "NULL", "null", "None", "#N/A", "\\N"])
_DECIMAL_ID = re.compile(r"(\d+)(?:\.0|(?P<rounded>[.,]\d{1,5}E\+\d\d))")
_ROUNDED_ID = "a spreadsheet has rounded the id to {}, which happens unless ids are exported as text"
_VALUE = re.compile(r"https?://.*|[\d\W]*\d{5}[\d\W]*|\d+[-/.]\d+[-/.]\d.*")


@dataclass(frozen=True)
class Header:
    """The row that names the columns."""

    row: int
    cells: list[str]
    # How many of an article's fields it names; 0 when it has neither title nor text.
    fields: int
    separator: str = ","

    @property
    def rank(self) -> tuple[int, int, int]:
        return self.fields, sum(1 for cell in self.cells if cell.strip()) if self.fields else 0, -self.row

    @property
    def end(self) -> int:
        """How many lines of a text file there are up to its end."""
        return self.row + 1 + sum(cell.count("\n") for cell in self.cells)

    @property
    def names(self) -> list[str]:
        names: list[str] = []
        for number, cell in enumerate(self.cells, 1):
            name = " ".join(cell.lstrip("\ufeff").split()) or f"column {number}"
            names.append(f"{name} ({number})" if name in names else name)
        return names


def find_header(rows: Iterable[Sequence[Any]], options: ReadOptions, separator: str = ",") -> Header:
    """The row that names the most fields, so that a title or export details above it do no harm."""
    headers = []
    with suppress(csv.Error):
        for number, row in enumerate(islice(rows, _ROWS_ABOVE_HEADER)):
            cells = [str(cell) for cell in row]
            if any(cells):
                short = [cell.strip() for cell in cells if len(cell) < 100]
                layouts = [find_layout(short, mapped) for mapped in (options.columns, {})]
                fields = max(len(layout.keys) * layout.has_words for layout in layouts)
                headers.append(Header(number, cells, fields, separator))
    return max(headers, key=lambda header: header.rank, default=Header(0, [], 0))


def delimited_header(file: Input) -> Header:
    lines = list(islice(io.StringIO(file.head_text), _ROWS_ABOVE_HEADER))
    headers = [
        find_header((_first_row(lines[start:], separator) for start in range(len(lines))), file.options, separator)
        for separator in _SEPARATORS
    ]
    return max(headers, key=lambda header: (header.rank, len(header.cells)))


def read_delimited(file: Input) -> Iterator[Article | Reject]:
    header = delimited_header(file)
    if not header.fields:
        file.check_decoded("".join(header.cells))
        raise _no_header(header, file.options)
    file.check_decoded(file.head_text)
    return read_table(partial(_delimited_rows, file, header), RecordReader(file.name, file.options), file.tally)


def read_workbook(file: Input) -> Iterator[Article | Reject]:
    """Every visible sheet that holds news, or the one asked for."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with file.seekable() as stream:
        workbook = CalamineWorkbook.from_filelike(stream)
    wanted = file.options.sheet
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [s.name for s in sheets if (s.name == wanted if wanted else s.visible == SheetVisibleEnum.Visible)]
    if not names:
        raise UnreadableFile(f"it has no sheet {wanted!r}, only {', '.join(workbook.sheet_names)}")
    passed_over = {}
    for name in names:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        origin = file.name if len(sheets) == 1 else f"{file.name} [{name}]"
        header = find_header(sheet.iter_rows() if sheet.height else [], file.options)
        if header.fields:
            yield from read_table(partial(_sheet_rows, sheet, header), RecordReader(origin, file.options), file.tally)
        else:
            passed_over[origin] = _no_header(header, file.options)
    if len(passed_over) == len(names):
        raise next(iter(passed_over.values()))
    for origin, failure in passed_over.items():
        file.tally.skip(origin, str(failure))


def read_parquet(file: Input) -> Iterator[Article | Reject]:
    from pyarrow import parquet

    def rows() -> Iterator[Row]:
        with file.seekable() as stream:
            table = parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            yield from enumerate(arrow_records(table.iter_batches(batch_size=256, use_threads=False)), 1)

    return read_table(rows, RecordReader(file.name, file.options), file.tally)


def _no_header(header: Header, options: ReadOptions) -> NotNews:
    if not header.cells:
        return NotNews("it is empty")
    if value := next(filter(_VALUE.fullmatch, header.cells), None):
        return NotNews(f"it has no header: its first row holds values such as {value[:40]!r}, not names of columns")
    asked = [
        f"{options.spelled('columns', {field: name})}: no such column; "
        for field, name in options.columns.items()
        if name
    ]
    return NotNews("".join(asked[:1]) + explain_missing_words(header.names, options))


def _first_row(lines: list[str], separator: str) -> list[str]:
    """A name may run over several lines, but a stray quote in a title must not swallow the header."""
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return next(csv.reader([lines[0].rstrip("\n")], delimiter=separator, skipinitialspace=True), [])


def _delimited_rows(file: Input, header: Header) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))
    names, width = header.names, len(header.cells)
    named_width = max(number for number, cell in enumerate(header.cells, 1) if cell.strip())
    id_column = next(iter(find_layout(names, file.options.columns).keys.get("id", [])), None)
    with file.text(newline="") as stream:
        lines = bounded_lines(stream)
        header_line = "".join(islice(lines, header.row, header.end)).lstrip("\ufeff")
        # Leading spaces belong to the text, unless the header shows that they pad every separator.
        padded = header_line.count(f"{header.separator} ") >= max(named_width - 1, 1)
        for number, raw, cells in _parsed_rows(lines, header, padded):
            if isinstance(cells, str):
                yield reject(file.name, number, cells, raw)
            elif not any(cell and not cell.isspace() for cell in cells) or raw.lstrip("\ufeff") == header_line:
                continue
            elif is_undecoded(raw):
                yield reject(file.name, number, file.options.undecodable("the row"), raw)
            elif len(cells) < named_width or "".join(cells[width:]).strip():
                yield reject(file.name, number, f"the row has {len(cells)} cells where the header has {width}", raw)
            else:
                record = dict(zip(names, map(_cell_value, cells), strict=False))
                if id_column in record and (decimal := _DECIMAL_ID.fullmatch(record[id_column])):
                    if decimal["rounded"]:
                        # Articles that came to share an id would replace each other.
                        reason = file.options.advise(_ROUNDED_ID.format(decimal[0]), "columns", {"id": ""})
                        yield reject(file.name, number, reason, raw)
                        continue
                    record[id_column] = decimal[1]
                yield number, record


def _cell_value(cell: str) -> str:
    return "" if len(cell) < 5 and cell in _NO_VALUE else unprotect_cell(cell)


def _parsed_rows(lines: Iterator[str], header: Header, padded: bool) -> Iterator[tuple[int, str, list[str] | str]]:
    """Each row's line number, its text, and its cells or else why it has none."""
    taken: list[str] = []
    given_back: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := given_back.popleft() if given_back else next(lines, ""):
            taken.append(line)
            if len(line) > LONGEST_RECORD:
                raise csv.Error("field larger than field limit")
            yield line

    number = header.end + 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=header.separator, skipinitialspace=padded, strict=True):
                yield number, "".join(taken), cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            # A stray quote swallows the rows after it, so only its own line is given up.
            line, unquoted = taken[0], taken[0].rstrip("\r\n").split("\t")
            if "limit" in str(error) and len(taken) == 1:
                yield number, line, TOO_LONG
            elif header.separator == "\t" and len(unquoted) == len(header.cells):
                # Many programs write tab-separated text with no quoting at all.
                yield number, line, unquoted
            else:
                yield number, line, "a quotation mark is not closed, or one inside a quoted cell is not doubled"
            given_back.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _sheet_rows(sheet: Any, header: Header) -> Iterator[Row]:
    names = header.names
    for number, cells in islice(enumerate(sheet.iter_rows(), 1), header.row + 1, None):
        if any(str(cell).strip() for cell in cells) and cells != header.cells:
            yield number, dict(zip(names, map(_sheet_value, cells), strict=False))


def _sheet_value(cell: Any) -> Any:
    """A spreadsheet turns typed digits into a number; as text they read as they would from CSV."""
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return str(int(cell)) if cell == int(cell) else str(cell)
    return cell
