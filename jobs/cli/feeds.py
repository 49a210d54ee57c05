"""`corefeed feeds`."""

from pathlib import Path
from typing import Annotated

import typer

from indexer.errors import CorefeedError, UsageError
from jobs.cli.commands import COMMANDS
from jobs.cli.common import Db, Format, open_index
from jobs.cli.output import print_rows
from jobs.cli.terminal import counted, say
from jobs.settings import load_section

_HEALTH_COLUMNS = ["feed_id", "health", "articles", "last_article", "title", "url", "error"]
_SHOWN_CHARACTERS = 120
_MAX_OPML_BYTES = 16 * 2**20

app = typer.Typer(no_args_is_help=True, help=COMMANDS["feeds"].summary)


@app.command()
def add(
    urls: Annotated[list[str], typer.Argument(metavar="URL…", help="RSS, Atom, JSON Feed or a news sitemap.")],
    source: Annotated[str | None, typer.Option(help="The publisher of all its articles [default: by link]")] = None,
    every: Annotated[float | None, typer.Option(metavar="SECONDS", help="Time between its polls.")] = None,
    pages: Annotated[
        bool | None, typer.Option("--pages/--no-pages", help="Follow links, for whole texts and real addresses.")
    ] = None,
    db: Db = None,
) -> None:
    """Follow feeds. One that is followed already takes the options given, and is polled at once."""
    from indexer.feeds.subscriptions import feed_address

    options = {"source": source, "every_seconds": every, "fetch_pages": pages}
    _subscribe(db, [{"url": feed_address(url), **options} for url in urls])


@app.command()
def test(
    url: str,
    pages: Annotated[int, typer.Option(min=0, metavar="N", help="Follow the links of this many articles.")] = 3,
    format: Format = "table",
    db: Db = None,
) -> None:
    """Show the articles that a feed would give. Nothing is stored."""
    from indexer.feeds.preview import preview
    from indexer.feeds.subscriptions import feed_address
    from jobs.service.settings import ServiceSettings

    found = preview(feed_address(url), load_section("service", ServiceSettings).fetch_rules(), pages)
    names = ["published", "text_status", "title", "text"] + ([] if format == "table" else ["url", "source", "lang"])
    rows = [{name: getattr(article, name) for name in names} for article in found.articles]
    for row in rows:
        if format == "table" and len(row["text"] or "") > _SHOWN_CHARACTERS:
            row["text"] = row["text"][:_SHOWN_CHARACTERS] + "…"
    print_rows(rows, format)
    say(f"{found.feed.title or 'Untitled'} ({found.feed.format}): {counted(len(rows), 'article')}.")
    for problem in found.page_problems:
        say(f"A page could not be used: {problem}")


@app.command("list")
def list_feeds(db: Db = None, format: Format = "table") -> None:
    """Each feed's health: new, ok, quiet or failing. Formats other than table give every column."""

    with open_index(db) as index:
        feeds = index.feeds()
    print_rows(feeds.select(_HEALTH_COLUMNS) if format == "table" else feeds, format)


@app.command()
def remove(feeds: Annotated[list[str], typer.Argument(metavar="ID|URL…")], db: Db = None) -> None:
    """Stop following feeds. Their articles stay."""

    with open_index(db) as index:
        for feed in feeds:
            say(f"Removed feed {index.remove_feed(feed)}.")


@app.command("import")
def import_opml(file: Annotated[Path, typer.Argument(help="An OPML file.")], db: Db = None) -> None:
    """Follow every feed of a feed reader's export."""
    from indexer.feeds.opml import parse_opml
    from indexer.feeds.subscriptions import feed_address

    try:
        with file.open("rb") as stream:
            data = stream.read(_MAX_OPML_BYTES + 1)
        if len(data) > _MAX_OPML_BYTES:
            raise CorefeedError(f"larger than the limit of {_MAX_OPML_BYTES // 2**20} MB")
        listed = parse_opml(data)
    except (OSError, CorefeedError) as error:
        raise CorefeedError(f"{file}: {getattr(error, 'strerror', None) or error}") from None
    feeds = []
    for url, title in listed:
        try:
            feeds.append({"url": feed_address(url), "title": title})
        except UsageError as error:
            say(f"Skipped: {error}")
    if not feeds:
        raise CorefeedError(f"{file} lists no feeds")
    _subscribe(db, feeds)
    if len(feeds) < len(listed):
        raise typer.Exit(3)


def _subscribe(db: Path | None, feeds: list[dict]) -> None:

    with open_index(db, create=True) as index:
        results = index.add_feeds(feeds)
    new = sum(result["new"] for result in results)
    known = f", {len(results) - new} followed already" if new < len(results) else ""
    say(f"Added {counted(new, 'feed')}{known}. `corefeed serve` polls them; `corefeed feeds list` shows how.")
