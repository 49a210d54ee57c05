"""The options with which `events`, `stories` and `watch` narrow the news."""

from collections.abc import Callable
from inspect import Signature, signature
from typing import Annotated

import typer

_TIME_HELP = "A date, a time, or an age such as 7d, counted back from the index's latest article."

Words = Annotated[list[str] | None, typer.Argument(help='Words, "phrases", prefix*, AND, OR, NOT and brackets.')]
AllTime = Annotated[bool, typer.Option("--all", help="Not only the index's latest 48 hours.")]
Time = Annotated[str | None, typer.Option(metavar="TIME", help=_TIME_HELP)]
Zone = Annotated[str | None, typer.Option(metavar="ZONE", help="The zone of --since and --until [default: UTC]")]
Source = Annotated[str | None, typer.Option(help="Only what this outlet reported.")]
Lang = Annotated[str | None, typer.Option(help="Only what was reported in this language.")]
Participant = Annotated[str | None, typer.Option(metavar="NAME", help="Only with this person or body taking part.")]
Place = Annotated[str | None, typer.Option(metavar="NAME", help="Only what happened here.")]
Meaning = Annotated[bool, typer.Option("--meaning", help="Match the words by meaning, in any language.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, help="How many rows.")]


def _filters(
    all_time: AllTime = False,
    since: Time = None,
    until: Time = None,
    timezone: Zone = None,
    source: Source = None,
    lang: Lang = None,
    participant: Participant = None,
    place: Place = None,
    meaning: Meaning = False,
) -> None: ...


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer these options in place of the command's `**filters`."""
    *own, _ = signature(command).parameters.values()
    command.__signature__ = Signature([*own, *signature(_filters).parameters.values()])  # type: ignore[attr-defined]
    return command
