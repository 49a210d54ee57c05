"""The options and helpers that commands share."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from jobs.cli.startup import load_arrow_without_pandas
from jobs.cli.terminal import say
from jobs.settings import IndexSettings, load_section

if TYPE_CHECKING:
    from indexer.index import Index

Db = Annotated[Path | None, typer.Option(metavar="PATH", help="The index [default: $COREFEED_DB, or corefeed.duckdb]")]
Format = Annotated[Literal["table", "csv", "json", "jsonl"], typer.Option("--format", "-f", help="How to print rows.")]
Workers = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Ray actors; 0 runs in this process [default: by the job's size]")
]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Attach to this Ray cluster.")]
Device = Annotated[Literal["auto", "cpu", "cuda"] | None, typer.Option(help="Where to encode [default: auto]")]
Model = Annotated[Path | None, typer.Option(metavar="FOLDER", help="A model made by `corefeed train`.")]
Keep = Annotated[
    str | None, typer.Option(metavar="AGE", help="Drop articles older than this, such as 90d [default: all]")
]

_LOG_EVERY_SECONDS = 15


def open_index(db: Path | None, *, create: bool = False, resident: bool = False, **flags: Any) -> "Index":
    """`flags` are settings of `[index]` as given on the command line; None where they were not."""
    load_arrow_without_pandas()
    from indexer.index import Index

    settings = load_section("index", IndexSettings, db=db, **flags)
    return Index(
        settings.db,
        model=settings.model,
        workers=settings.workers,
        ray_address=settings.ray,
        device=settings.device,
        memory_limit=settings.memory_limit,
        keep=flags.get("keep") or _configured_keep(settings.db),
        create=create,
        resident=resident,
    )


def _configured_keep(db: Path) -> str:
    """Settings that name an index never drop the articles of another one, which `--db` names."""
    settings = load_section("index", IndexSettings)
    is_meant = settings.db == IndexSettings.db or settings.db.expanduser().resolve() == db.expanduser().resolve()
    return settings.keep if is_meant else "all"


@contextmanager
def progress_bar(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Yields `update(completed, note="", total=None)`. Draws a bar on a terminal, and now and then a line in a log."""
    if not sys.stderr.isatty():
        last_line = time.monotonic()

        def log(completed: float, note: str = "", total: float | None = None) -> None:
            nonlocal last_line
            if time.monotonic() - last_line >= _LOG_EVERY_SECONDS:
                last_line = time.monotonic()
                say(f"{description}: {note or f'{completed:,.0f}'}")

        yield log
        return

    from rich import progress
    from rich.console import Console

    columns = [
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        progress.TimeElapsedColumn(),
    ]
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(description, total=total, note="")
        yield lambda completed, note="", total=None: bar.update(task, completed=completed, note=note, total=total)
