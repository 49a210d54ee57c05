"""Publishers and their other names."""

from typing import Annotated

import typer

from jobs.cli.commands import COMMANDS
from jobs.cli.common import Db, Format, open_index
from jobs.cli.output import print_rows
from jobs.cli.terminal import counted, say

app = typer.Typer(help=COMMANDS["outlets"].summary)


@app.callback(invoke_without_command=True)
def _list_by_default(context: typer.Context, db: Db = None, format: Format = "table") -> None:
    context.obj = db
    if context.invoked_subcommand is None:
        list_outlets(context, db, format)


@app.command("list")
def list_outlets(context: typer.Context, db: Db = None, format: Format = "table") -> None:
    """Each outlet with its aliases, the busiest first."""
    with open_index(db or context.obj) as index:
        print_rows(index.sql("FROM outlets ORDER BY articles DESC, outlet"), format)


@app.command()
def alias(
    context: typer.Context,
    outlet: Annotated[str, typer.Argument(help="The name to show.")],
    aliases: Annotated[list[str], typer.Argument(help="Its other names and domains.")],
    db: Db = None,
) -> None:
    """Count other names and domains as one outlet, in past articles too."""
    with open_index(db or context.obj) as index:
        moved = index.alias_outlet(outlet, *aliases)
    say(f"{counted(moved, 'article')} moved to {outlet}.")


@app.command()
def unalias(
    context: typer.Context,
    alias: Annotated[str, typer.Argument(help="A name or domain that `outlets` lists.")],
    db: Db = None,
) -> None:
    """Undo an alias: make a name or domain an outlet of its own again, in past articles too."""
    with open_index(db or context.obj) as index:
        moved = index.unalias_outlet(alias)
    say(f"{counted(moved, 'article')} moved out with {alias}.")
