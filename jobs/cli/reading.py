"""Commands that read an index. They need no model."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from indexer.errors import NotFoundError, UsageError
from jobs.cli.common import Db, Format, open_index
from jobs.cli.output import print_rows
from jobs.cli.terminal import counted, one_line, printable, say

if TYPE_CHECKING:
    import pyarrow as pa

    from indexer.index import Index

COMMANDS = {
    "events": "The news: the most covered events, or those that match some words.",
    "show": "One event with its mentions in context, or one article.",
    "sql": "Run read-only SQL.",
}

_ROWS_ON_SCREEN = 200
_MENTIONS_SHOWN = 50
_CONTEXT_CHARS = 160
_TIME_HELP = "A date, a time, or an age such as 7d."


def events(
    words: Annotated[list[str] | None, typer.Argument(help="Words that the title must have.")] = None,
    db: Db = None,
    all_time: Annotated[bool, typer.Option("--all", help="Not only the index's latest 48 hours.")] = False,
    since: Annotated[str | None, typer.Option(metavar="TIME", help=_TIME_HELP)] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help=_TIME_HELP)] = None,
    source: Annotated[str | None, typer.Option(help="Only events that this outlet reported.")] = None,
    lang: Annotated[str | None, typer.Option(help="Only events reported in this language.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many rows.")] = 20,
    fold: Annotated[bool, typer.Option(help="Give events that the same articles tell one row.")] = True,
    format: Format = "table",
) -> None:
    """The news of the index's latest 48 hours, most covered first. With words, matching events of any time."""
    search = " ".join(words or [])
    with open_index(db) as index:
        rows = index.events(
            search, since=since, until=until, source=source, lang=lang, all_time=all_time, limit=limit, fold=fold
        )
    if format != "table":
        print_rows(rows, format)
    elif len(rows):
        print_rows([_news_line(row) for row in rows.to_pylist()])
    elif search or since or until or source or lang:
        say("No event matches.")
    else:
        say("No event is reported by two articles" + (" yet." if all_time else " in the latest 48 hours. Try --all."))


def show(
    reference: Annotated[
        str,
        typer.Argument(metavar="ID", help="An event id; an article's URL or own id; or article:N for an article_id."),
    ],
    db: Db = None,
    article: Annotated[bool, typer.Option("--article", help="ID is an article, even if an event has it too.")] = False,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, help="Mentions to show [table: 50]")] = None,
    format: Format = "table",
) -> None:
    """One event with its mentions in context, or one article with its events. Other formats give a row a mention."""
    with open_index(db) as index:
        found = _find(index, reference, article, limit or (_MENTIONS_SHOWN if format == "table" else None))
    if format != "table":
        print_rows(found["mention_list"], format)
    elif "article_id" in found:
        _print_article(found)
    else:
        if str(found["event_id"]) != reference.removeprefix("event:"):
            say(f"Event {reference} is now part of event {found['event_id']}.")
        _print_event(found)


def sql(
    query: Annotated[str, typer.Argument(help="One SELECT, or - to read it from standard input.")],
    db: Db = None,
    format: Format = "table",
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Also write Parquet.")] = None,
    timeout: Annotated[float | None, typer.Option(min=0.001, metavar="SECONDS", help="Stop after this long.")] = None,
) -> None:
    """Run read-only SQL. `SHOW TABLES` lists the views, and `DESCRIBE events` the columns of one."""
    text = sys.stdin.read() if query == "-" else query
    shorten = format == "table" and sys.stdout.isatty()
    with open_index(db) as index:
        if output and (
            output.resolve() == index.path or output.suffix.lower() in (".csv", ".json", ".jsonl", ".duckdb")
        ):
            raise UsageError(f"--output writes Parquet, so not to {output}; for text, use --format and >")
        result = index.query(text, seconds=timeout, max_rows=_ROWS_ON_SCREEN if shorten and not output else None)
    rows = result.table
    if output:
        _write_parquet(rows, output)
        say(f"Wrote {counted(len(rows), 'row')} to {output}.")
    print_rows(rows.slice(0, _ROWS_ON_SCREEN) if shorten else rows, format)
    if result.truncated or (shorten and len(rows) > _ROWS_ON_SCREEN):
        say(f"These are the first {_ROWS_ON_SCREEN} rows. A pipe or another --format gives them all.")


def _write_parquet(rows: "pa.Table", path: Path) -> None:
    import pyarrow.parquet as pq

    draft = path.with_name(f".{path.name}.partial")
    try:
        pq.write_table(rows, draft, compression="zstd")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _find(index: "Index", reference: str, article: bool, limit: int | None) -> dict[str, Any]:
    number = reference.removeprefix("event:")
    if article or not (number.isascii() and number.isdigit()):
        return index.article(reference)
    try:
        return index.event(int(number), mention_limit=limit)
    except NotFoundError:
        with suppress(NotFoundError):
            return index.article(f"id:{reference}")
        raise


def _news_line(event: dict[str, Any]) -> dict[str, Any]:
    seen = event["last_seen"]
    return {
        "event": event["event_id"],
        "last seen": seen and seen.date(),
        "articles": event["articles"],
        "sources": event["sources"],
        "title": event["title"],
    }


def _print_event(event: dict[str, Any]) -> None:
    print(_bold(one_line(event["title"] or "(no title)")))
    facts = [counted(event[f"{noun}s"], noun) for noun in ("mention", "article", "source")]
    days = dict.fromkeys(str(seen.date()) for seen in (event["first_seen"], event["last_seen"]) if seen)
    print(_joined(f"Event {event['event_id']}", *facts, " to ".join(days)))
    previous = None
    for mention in event["mention_list"]:
        if mention["article_id"] != previous:
            previous = mention["article_id"]
            print(f"\n{_byline(mention)}")
        print(f"  {_in_context(mention)}")
    if hidden := event["mentions"] - len(event["mention_list"]):
        say(f"{counted(hidden, 'more mention')}: --limit {event['mentions']} shows them all.")


def _print_article(article: dict[str, Any]) -> None:
    print(_bold(one_line(article["title"] or "(no title)")))
    print(_byline(article))
    if article["text"]:
        print(f"\n{printable(article['text'].strip())}")
    print()
    print_rows(
        [
            {"mention": mention["mention_id"], "event": mention["event_id"], "context": _in_context(mention, 40, False)}
            for mention in article["mention_list"]
        ]
    )


def _byline(article: dict[str, Any]) -> str:
    lengths = {"year": 4, "month": 7, "day": 10}
    when = article["published"] and str(article["published"])[: lengths.get(article["published_precision"], 16)]
    copy = article["duplicate_of"] and f"copy of article:{article['duplicate_of']}"
    return _joined(when, article["outlet"], f"article:{article['article_id']}", copy, article["url"])


def _in_context(mention: dict[str, Any], reach: int = _CONTEXT_CHARS, styled: bool = True) -> str:
    sentence = mention["sentence"]
    if sentence is None:
        return "(text forgotten)"
    start, end = (mention[edge] - mention["sentence_start"] for edge in ("start_char", "end_char"))
    before = ("…" if start > reach else "") + sentence[max(0, start - reach) : start]
    after = sentence[end : end + reach] + ("…" if len(sentence) > end + reach else "")
    phrase = f"[{one_line(sentence[start:end])}]"
    return one_line(before + phrase + after).replace(phrase, _bold(phrase) if styled else phrase)


def _joined(*parts: str | None) -> str:
    return one_line(" · ".join(filter(None, parts)))


def _bold(text: str) -> str:
    return f"\x1b[1m{text}\x1b[0m" if sys.stdout.isatty() else text
