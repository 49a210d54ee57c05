"""`corefeed watch`."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from jobs.cli.commands import COMMANDS
from jobs.cli.common import Db, Format, open_index
from jobs.cli.output import print_rows
from jobs.cli.search_options import Lang, Limit, Participant, Place, Source, Words
from jobs.cli.terminal import counted, one_line, say

WatchId = Annotated[int, typer.Argument(metavar="WATCH")]


class _AddsByDefault(TyperGroup):
    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        if arguments and arguments[0] not in (*self.commands, "-h", "--help"):
            arguments = ["add", *arguments]
        return super().parse_args(context, arguments)


app = typer.Typer(
    cls=_AddsByDefault, no_args_is_help=True, help=f"{COMMANDS['watch'].summary} `watch WORDS` is `watch add`."
)


@app.command()
def add(
    words: Words = None,
    event: Annotated[int | None, typer.Option(metavar="ID", help="Follow this event and its story.")] = None,
    participant: Participant = None,
    place: Place = None,
    source: Source = None,
    lang: Lang = None,
    min_sources: Annotated[int, typer.Option(metavar="N", help="Wait until a story has this many sources.")] = 1,
    webhook: Annotated[str | None, typer.Option(metavar="URL", help="Post each alert here, signed.")] = None,
    name: Annotated[str | None, typer.Option(help="What to call it.")] = None,
    db: Db = None,
    format: Format = "table",
) -> None:
    """Alert on articles that arrive from now on: once for a story, and again only for a new event in it."""
    filters = {"participant": participant, "place": place, "source": source, "lang": lang}
    with open_index(db, create=True) as index:
        watch = index.watch(
            " ".join(words or []), name=name, event_id=event, min_sources=min_sources, webhook=webhook, **filters
        )
    if format != "table":
        print_rows([watch], format)
    else:
        print(f"Watch {watch['watch_id']}: {one_line(watch['name'])}")
        if watch["secret"]:
            print(f"Signing secret: {watch['secret']}")
    if watch["secret"]:
        say("`corefeed serve` delivers its alerts; without a service, `corefeed watch send` does.")


@app.command("list")
def list_watches(db: Db = None, format: Format = "table") -> None:
    """Each watch, with its alerts and the state of its webhook."""
    with open_index(db) as index:
        rows = index.watches()
    shown = ["watch_id", "name", "alerts", "last_alert", "webhook", "undelivered", "last_error"]
    print_rows(rows.select(shown) if format == "table" else rows, format)


@app.command()
def remove(watch: WatchId, db: Db = None) -> None:
    """End a watch. Its past alerts stay."""
    with open_index(db) as index:
        index.unwatch(watch)
    say(f"Removed watch {watch}.")


@app.command()
def alerts(
    watch: Annotated[int | None, typer.Argument(metavar="[WATCH]")] = None,
    limit: Limit = 100,
    db: Db = None,
    format: Format = "table",
) -> None:
    """The latest alerts, of one watch or of all."""
    with open_index(db) as index:
        rows = index.alerts(watch, limit=limit)
    shown = ["raised", "watch", "kind", "story_id", "outlet", "delivery", "title"]
    print_rows(rows.select(shown) if format == "table" else rows, format)


@app.command()
def atom(watch: WatchId, db: Db = None) -> None:
    """Print a watch's alerts as an Atom feed. The service has it at /api/watches/WATCH/atom."""
    with open_index(db) as index:
        print(index.atom(watch))


@app.command()
def send(db: Db = None) -> None:
    """Post every undelivered alert now. Exits with 1 if some could not be delivered."""
    with open_index(db) as index:
        outcome = index.send_alerts()
    say(f"Delivered {counted(outcome['delivered'], 'alert')}.")
    if outcome["undelivered"]:
        say(f"{outcome['undelivered']:,} could not be delivered; `corefeed watch list` says why.")
        raise typer.Exit(1)
