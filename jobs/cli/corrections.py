"""Commands that explain a link, and put a wrong one right."""

import getpass
from contextlib import suppress
from typing import Annotated, Any

import typer

from jobs.cli.commands import COMMANDS
from jobs.cli.common import Db, Format, open_index
from jobs.cli.output import print_rows, to_json
from jobs.cli.pages import print_why
from jobs.cli.terminal import counted, say

Mention = Annotated[int, typer.Argument(metavar="MENTION", help="A mention id, as `show` prints it.")]
Event = Annotated[int, typer.Argument(metavar="EVENT")]
Story = Annotated[int, typer.Argument(metavar="STORY")]
Note = Annotated[str | None, typer.Option(help="Why; it is kept with the correction.")]

app = typer.Typer(help=COMMANDS["corrections"].summary)


def why(first: Mention, second: Mention, db: Db = None, format: Format = "table") -> None:
    """Both sentences, their score, what spoke for and against, and the links between them with the rule of each."""
    with open_index(db) as index:
        found = index.why(first, second)
    if format == "table":
        print_why(found)
    else:
        print_rows([found], format)


def merge(first: Event, second: Event, note: Note = None, db: Db = None, format: Format = "table") -> None:
    """Make two events one. It holds through later ingestion, edits, reclustering and reindexing."""
    with open_index(db) as index:
        done = index.merge(first, second, author=_user(), note=note)
    _report(done, f"Event {done['other_event_id']} is now part of event {done['event_id']}.", format)


def split(
    mentions: Annotated[list[int], typer.Argument(metavar="MENTION…", help="Mentions of one event.")],
    note: Note = None,
    db: Db = None,
    format: Format = "table",
) -> None:
    """Move mentions out into an event of their own. It holds as a merge does."""
    with open_index(db) as index:
        done = index.split(mentions, author=_user(), note=note)
    moved = counted(len(done["moved_mentions"]), "mention")
    _report(done, f"Moved {moved} from event {done['other_event_id']} to the new event {done['event_id']}.", format)


def move(
    mentions: Annotated[list[int], typer.Argument(metavar="MENTION…", help="Mentions of one event.")],
    to: Annotated[int, typer.Option(metavar="EVENT", help="The event that they belong to.")],
    note: Note = None,
    db: Db = None,
    format: Format = "table",
) -> None:
    """Move mentions from their event to another, as one correction. It holds as a merge does."""
    with open_index(db) as index:
        done = index.move(mentions, to, author=_user(), note=note)
    moved = counted(len(done["moved_mentions"]), "mention")
    _report(done, f"Moved {moved} from event {done['other_event_id']} to event {done['event_id']}.", format)


def merge_stories(first: Story, second: Story, note: Note = None, db: Db = None, format: Format = "table") -> None:
    """Make two stories one. It holds through later ingestion, reclustering and reindexing."""
    with open_index(db) as index:
        done = index.merge_stories(first, second, author=_user(), note=note)
    _report(done, f"Story {done['other_story_id']} is now part of story {done['story_id']}.", format)


def move_articles(
    articles: Annotated[list[str], typer.Argument(metavar="ARTICLE…", help="Articles of one story, as for `show`.")],
    to: Annotated[int | None, typer.Option(metavar="STORY", help="Where to [default: a new story]")] = None,
    note: Note = None,
    db: Db = None,
    format: Format = "table",
) -> None:
    """Move articles, with their copies, to another story. It holds as a merge does."""
    with open_index(db) as index:
        article_ids = [index.article(reference)["article_id"] for reference in articles]
        done = index.move_articles(article_ids, to, author=_user(), note=note)
    moved = counted(done["moved_articles"], "article")
    _report(done, f"Moved {moved} from story {done['other_story_id']} to story {done['story_id']}.", format)


@app.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, db: Db = None, format: Format = "table") -> None:
    context.obj = db
    if context.invoked_subcommand is None:
        list_corrections(context, None, db, format)


@app.command("list")
def list_corrections(
    context: typer.Context,
    event: Annotated[int | None, typer.Option(metavar="ID", help="Only those about this event.")] = None,
    db: Db = None,
    format: Format = "table",
) -> None:
    """Every correction, newest first."""
    with open_index(db or context.obj) as index:
        rows = index.corrections(event)
    print_rows([_line(row) for row in rows.to_pylist()] if format == "table" else rows, format)


@app.command()
def undo(context: typer.Context, correction: int, db: Db = None, format: Format = "table") -> None:
    """Withdraw a correction, and put its mentions or articles back."""
    with open_index(db or context.obj) as index:
        done = index.undo(correction, author=_user())
    if format != "table":
        print_rows([done], format)
    say(f"The {done['kind'].partition('_')[0]} is undone.")


@app.command()
def export(context: typer.Context, db: Db = None) -> None:
    """Print the corrections in force as a labelled corpus in JSON Lines, for `train` and `evaluate`."""
    with open_index(db or context.obj) as index:
        documents = index.export_corrections()
    for document in documents:
        print(to_json(document))
    say(f"Exported {counted(len(documents), 'article')}.")


def _line(correction: dict[str, Any]) -> dict[str, Any]:
    noun = "event" if correction["event_id"] else "story"
    sides = {
        name: f"{noun} {correction[f'{prefix}{noun}_id']} {correction[f'{prefix}title'] or ''}"
        for name, prefix in (("from", "other_"), ("to", ""))
    }
    facts = ("correction_id", "kind", "made", "author", "note", "undone", "undone_by")
    return {name: correction[name] for name in facts} | sides


def _report(correction: dict[str, Any], outcome: str, format: str) -> None:
    if format == "table":
        print(outcome)
    else:
        print_rows([correction], format)
    say(f"`corefeed corrections undo {correction['correction_id']}` takes it back.")


def _user() -> str | None:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return getpass.getuser()
    return None
