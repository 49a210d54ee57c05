"""Commands that look after an index."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.common import Db, Format, open_index, progress_bar
from jobs.cli.output import print_record, print_rows
from jobs.cli.terminal import counted, say


def status(db: Db = None, format: Format = "table") -> None:
    with open_index(db) as index:
        print_record(index.status(), format)


def check(db: Db = None) -> None:
    """Read the whole file and verify its invariants. Exits with 1 and names what is wrong."""
    with open_index(db) as index, progress_bar("Checking"):
        broken = index.check()
    print("\n".join(broken) or "The index is sound.")
    if broken:
        say(f"corefeed: {counted(len(broken), 'fault')} in {index.path}")
        raise typer.Exit(1)


def backup(
    file: Annotated[Path, typer.Argument(help="The copy, which is an index itself.")],
    db: Db = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """Write a consistent, compact copy, also while the index is in use."""
    with open_index(db) as index, progress_bar("Copying"):
        written = index.backup(file, overwrite=force)
    say(f"Wrote {file} ({written.stat().st_size / 1e6:,.1f} MB).")


def export(
    folder: Path,
    db: Db = None,
    incremental: Annotated[
        bool, typer.Option("--incremental", help="Add a numbered part with what changed since the last one.")
    ] = False,
    format: Format = "table",
) -> None:
    """Write every view to FOLDER as Parquet, all as of one moment."""
    with open_index(db) as index, progress_bar("Exporting"):
        if incremental:
            written = index.export_changes(folder)
            folder, counts = folder / written["part"].name, written["views"]
        else:
            counts = {view: {"rows": rows} for view, rows in index.export(folder).items()}
    print_rows([{"file": str(folder / f"{view}.parquet"), **own} for view, own in counts.items()], format)


def forget(
    articles: Annotated[list[str] | None, typer.Argument(help="URLs, the input's ids, or article:N.")] = None,
    db: Db = None,
    ids: Annotated[list[str] | None, typer.Option("--id", help="The same as an argument; repeatable.")] = None,
    source: Annotated[str | None, typer.Option(help="Articles of this outlet.")] = None,
    before: Annotated[
        str | None, typer.Option("--before", "--older-than", metavar="TIME", help="A date, or an age such as 90d.")
    ] = None,
    text_only: Annotated[bool, typer.Option("--text-only", help="Keep headlines, vectors, links and events.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list them.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    format: Format = "table",
) -> None:
    """Delete the articles that meet all the conditions given, with their mentions, vectors and links."""
    named = [*(articles or []), *(ids or [])] or None
    what = "the text of " if text_only else ""
    with open_index(db) as index:
        if dry_run or (not named and not yes and sys.stdin.isatty()):
            listed = index.would_forget(named, source=source, before=before)
            waiting = listed["article_id"].null_count
            doomed = _chosen({"articles": len(listed) - waiting, "waiting": waiting})
            if dry_run:
                print_rows(listed, format)
                say(f"This would delete {what}{doomed}.")
                return
            typer.confirm(f"Delete {what}{doomed}? (--dry-run lists them)", abort=True, err=True)
        counts = index.forget(named, source=source, before=before, text_only=text_only, scrub=False)
        say(f"Deleted {what}{_chosen(counts)}.")
        with progress_bar("Scrubbing the file"):
            index.scrub()


def _chosen(counts: dict[str, int]) -> str:
    waiting = f" and {counts['waiting']:,} waiting in the inbox" if counts["waiting"] else ""
    return counted(counts["articles"], "article") + waiting
