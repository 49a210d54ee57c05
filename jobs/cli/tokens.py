"""`corefeed tokens`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from indexer.errors import CorefeedError
from jobs.cli.commands import COMMANDS
from jobs.cli.common import Db, Format
from jobs.cli.output import print_rows
from jobs.cli.terminal import say
from jobs.settings import IndexSettings, load_section

if TYPE_CHECKING:
    from jobs.service.tokens import Tokens


app = typer.Typer(no_args_is_help=True, help=COMMANDS["tokens"].summary)


@app.command()
def show(db: Db = None) -> None:
    """Print the owner's token, which may do everything."""
    print(_tokens(db).owner_token())


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="Who or what it is for.")],
    scope: Annotated[
        Literal["read", "correct", "admin"], typer.Option(help="correct may also read; admin may do everything.")
    ] = "read",
    db: Db = None,
) -> None:
    """Make a token and print it, this once."""
    from jobs.service.tokens import Scope

    print(_tokens(db).add(name, Scope(scope)))


@app.command("list")
def list_tokens(db: Db = None, format: Format = "table") -> None:
    """The names and scopes of the tokens."""
    print_rows([asdict(grant) for grant in _tokens(db).all()], format)


@app.command()
def revoke(name: str, db: Db = None) -> None:
    """Stop a token from working, at once. Revoking `owner` replaces it with a new one."""
    _tokens(db).revoke(name)
    say(f"Revoked {name}.")


def _tokens(db: Path | None) -> "Tokens":
    from jobs.service.tokens import Tokens

    path = load_section("index", IndexSettings, db=db).db.expanduser().resolve()
    if not path.is_file():
        raise CorefeedError(f"there is no index at {path}: make one with `corefeed serve`, or pass --db")
    return Tokens(path)
