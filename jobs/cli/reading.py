"""Commands that read an index. They need no model."""

import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.errors import NotFoundError, UsageError
from jobs.cli.common import Db, Format, open_index
from jobs.cli.output import print_rows
from jobs.cli.pages import print_article, print_event, print_story
from jobs.cli.results import print_results
from jobs.cli.search_options import Limit, Words, with_filters
from jobs.cli.terminal import counted, say

if TYPE_CHECKING:
    import pyarrow as pa

    from indexer.index import Index


_ROWS_ON_SCREEN = 200
_MENTIONS_SHOWN = 50
_FILE_KINDS = (".parquet", ".parq", ".pq", ".csv")


@with_filters
def events(
    words: Words = None,
    db: Db = None,
    limit: Limit = 20,
    fold: Annotated[bool, typer.Option(help="Give events that the same articles tell one row.")] = True,
    format: Format = "table",
    **filters: Any,
) -> None:
    """The news of the index's latest 48 hours, most covered first. With words, matching events of any time."""
    with open_index(db) as index:
        rows = index.events(" ".join(words or []), limit=limit, fold=fold, **filters)
    if format != "table":
        print_rows(rows, format)
    else:
        print_results("event", rows.to_pylist(), words, filters)


def show(
    reference: Annotated[
        str,
        typer.Argument(metavar="ID", help="An event id; story:N; an article's URL or own id; or article:N."),
    ],
    db: Db = None,
    article: Annotated[bool, typer.Option("--article", help="ID is an article, even if an event has it too.")] = False,
    story: Annotated[bool, typer.Option("--story", help="ID is a story.")] = False,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, help="Mentions to show [table: 50]")] = None,
    format: Format = "table",
) -> None:
    """One event with its mentions in context, one article with its events, or one story with its timeline.

    Other formats than table give a row a mention, or for a story a row an event.
    """
    with open_index(db) as index:
        reference = f"story:{reference.removeprefix('story:')}" if story else reference
        found = _find(index, reference, article, limit or (_MENTIONS_SHOWN if format == "table" else None))
    if format != "table":
        print_rows(found["timeline"] if "timeline" in found else found["mention_list"], format)
    elif "timeline" in found:
        print_story(found)
    elif "article_id" in found:
        print_article(found)
    else:
        if str(found["event_id"]) != reference.removeprefix("event:"):
            say(f"Event {reference} is now part of event {found['event_id']}.")
        print_event(found)


def sql(
    query: Annotated[str, typer.Argument(help="One SELECT, or - to read it from standard input.")],
    db: Db = None,
    format: Format = "table",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also write a .parquet or .csv file.")
    ] = None,
    timeout: Annotated[float | None, typer.Option(min=0.001, metavar="SECONDS", help="Stop after this long.")] = None,
) -> None:
    """Run read-only SQL. `SHOW TABLES` lists the views, and `DESCRIBE events` the columns of one."""
    text = sys.stdin.read() if query == "-" else query
    shorten = format == "table" and sys.stdout.isatty()
    with open_index(db) as index:
        if output and (output.resolve() == index.path or output.suffix.lower() not in _FILE_KINDS):
            raise UsageError(f"--output writes Parquet or CSV, so not to {output}: name a .parquet or .csv file")
        if output and not output.parent.is_dir():
            raise UsageError(f"there is no folder {output.parent}")
        result = index.query(text, seconds=timeout, max_rows=_ROWS_ON_SCREEN if shorten and not output else None)
    rows = result.table
    if output:
        _write_file(rows, output)
        say(f"Wrote {counted(len(rows), 'row')} to {output}.")
    print_rows(rows.slice(0, _ROWS_ON_SCREEN) if shorten else rows, format)
    if result.truncated or (shorten and len(rows) > _ROWS_ON_SCREEN):
        say(f"These are the first {_ROWS_ON_SCREEN} rows. A pipe or another --format gives them all.")


def _write_file(rows: "pa.Table", path: Path) -> None:
    import pyarrow.parquet as pq

    from storage.files import drafting

    with drafting(path) as draft:
        if path.suffix.lower() == ".csv":
            # Without the byte order mark, Excel reads it in the system's old code page.
            with draft.open("w", encoding="utf-8-sig", newline="") as file:
                print_rows(rows, "csv", file)
        else:
            pq.write_table(rows, draft, compression="zstd")
        draft.replace(path)


def _find(index: "Index", reference: str, article: bool, limit: int | None) -> dict[str, Any]:
    if not article and (story := re.fullmatch(r"story:([0-9]{1,30})", reference)):
        return index.story(int(story[1]), article_limit=limit)
    number = reference.removeprefix("event:")
    if article or not (number.isascii() and number.isdigit()):
        return index.article(reference)
    try:
        return index.event(int(number), mention_limit=limit)
    except NotFoundError:
        with suppress(NotFoundError):
            return index.article(f"id:{reference}")
        raise
