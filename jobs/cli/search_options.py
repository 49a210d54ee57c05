"""The options with which `events`, `stories` and `watch` narrow the news."""

from typing import Annotated

import typer

_TIME_HELP = "A date, a time, or an age such as 7d."

Words = Annotated[list[str] | None, typer.Argument(help='Words, "phrases", prefix*, AND, OR, NOT and brackets.')]
AllTime = Annotated[bool, typer.Option("--all", help="Not only the index's latest 48 hours.")]
Time = Annotated[str | None, typer.Option(metavar="TIME", help=_TIME_HELP)]
Source = Annotated[str | None, typer.Option(help="Only what this outlet reported.")]
Lang = Annotated[str | None, typer.Option(help="Only what was reported in this language.")]
Participant = Annotated[str | None, typer.Option(metavar="NAME", help="Only with this person or body taking part.")]
Place = Annotated[str | None, typer.Option(metavar="NAME", help="Only what happened here.")]
Meaning = Annotated[bool, typer.Option("--meaning", help="Match the words by meaning, in any language.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, help="How many rows.")]
