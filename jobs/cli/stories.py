"""Commands for stories, and for how an event was covered."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from indexer.errors import UsageError
from jobs.cli.common import Db, Format, open_index
from jobs.cli.output import print_rows
from jobs.cli.pages import print_reasons, time_text
from jobs.cli.results import print_results, result_line
from jobs.cli.search_options import Limit, Words, with_filters
from jobs.cli.terminal import counted, one_line, say

EventId = Annotated[int, typer.Argument(metavar="EVENT")]


@with_filters
def stories(words: Words = None, db: Db = None, limit: Limit = 20, format: Format = "table", **filters: Any) -> None:
    """The stories of the index's latest 48 hours, most covered first. `show story:ID` gives one's timeline."""
    with open_index(db) as index:
        rows = index.stories(" ".join(words or []), limit=limit, **filters)
    if format != "table":
        print_rows(rows, format)
    else:
        print_results("story", rows.to_pylist(), words, filters)


def trending(
    db: Db = None,
    hours: Annotated[float, typer.Option(help="The window, counted back from the index's latest article.")] = 24,
    limit: Limit = 20,
    format: Format = "table",
) -> None:
    """Stories by the number of independent sources that took them up in the index's latest hours."""
    with open_index(db) as index:
        rows = index.trending(hours, limit=limit)
    if format != "table":
        print_rows(rows, format)
    elif len(rows):
        print_rows([result_line("story", story, "new_sources", "sources", "articles") for story in rows.to_pylist()])
    else:
        say(f"No story was taken up in the latest {hours:g} hours. Try more --hours.")


def coverage(event_id: EventId, db: Db = None, format: Format = "table") -> None:
    """The outlets that reported an event, first to last, then those that published then but show no sign of it."""
    with open_index(db) as index:
        found = index.coverage(event_id)
    reported = [{"outlet": row["outlet"], "reported": True} | row for row in found["reported"]]
    if format != "table":
        print_rows(reported + [{"outlet": row["outlet"], "reported": False} for row in found["silent"]], format)
        return
    print_rows(
        [
            {
                "outlet": row["outlet"],
                "first report": time_text(row["first_report"], row["published_precision"]),
                "articles": row["articles"],
                "own report": "yes" if row["independent"] else "copy",
                "article": f"article:{row['first_article_id']}",
            }
            for row in reported
        ]
    )
    if not reported:
        say("None of this event's articles names its source.")
    if silent := [row["outlet"] for row in found["silent"]]:
        print(f"\nNot reported by {counted(len(silent), 'outlet')}: {one_line(', '.join(silent))}")


def history(event_id: EventId, db: Db = None, limit: Limit = 200, format: Format = "table") -> None:
    """An event's creation, merges and splits, newest first. In SQL, `events_as_of(time)` gives any past state."""
    with open_index(db) as index:
        print_rows(index.history(event_id, limit=limit), format)


def match(
    text: Annotated[list[str] | None, typer.Argument(help="The text, or - to read standard input.")] = None,
    file: Annotated[Path | None, typer.Option("--file", metavar="FILE", help="Read it from a UTF-8 file.")] = None,
    published: Annotated[str | None, typer.Option(metavar="TIME", help="When it was written.")] = None,
    db: Db = None,
    format: Format = "table",
) -> None:
    """Which known events a text mentions. The text is not stored."""
    if bool(text) == bool(file):
        raise UsageError("give a text, - for standard input, or --file")
    with open_index(db) as index:
        found = index.match(_read(file) if file or text == ["-"] else " ".join(text or []), published=published)
    rows = [
        event | {"phrases": [row["phrase"] for row in found["mentions"] if row["event_id"] == event["event_id"]]}
        for event in found["events"]
    ]
    if format != "table":
        print_rows(rows, format)
    elif rows:
        print_rows(
            [{name: row[name] for name in ("event_id", "score", "articles", "phrases", "title")} for row in rows]
        )
        for row in rows:
            if row["cues"]:
                print(f"\nEvent {row['event_id']}, from: {one_line(', '.join(cue['phrase'] for cue in row['cues']))}")
                print_reasons(row["evidence"])
    else:
        say(f"The index knows none of the {counted(len(found['mentions']), 'event')} that this text mentions.")


def _read(file: Path | None) -> str:
    from indexer.query.match import MAX_CHARACTERS

    with file.open("rb") if file else sys.stdin.buffer as stream:
        data = stream.read(4 * MAX_CHARACTERS + 8)
    try:
        return data.decode("utf-8-sig", errors="strict" if len(data) <= 4 * MAX_CHARACTERS else "replace")
    except UnicodeDecodeError:
        raise UsageError(f"{file or 'standard input'} is not UTF-8 text") from None
