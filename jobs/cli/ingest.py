"""Commands that run the model over an index."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from indexer.article import Article, Reject
from indexer.errors import UsageError
from jobs.cli.common import Db, Device, Format, Keep, Model, Ray, Workers, open_index, progress_bar
from jobs.cli.output import print_rows
from jobs.cli.terminal import counted, one_line, say
from jobs.settings import IndexSettings, load_section

if TYPE_CHECKING:
    from indexer.index import Index
    from indexer.ingest.summary import AddSummary
    from indexer.reading import ReadTally


_PREVIEW_RECORDS = 10
_PREVIEW_CHARS = 80
_LISTED = 5


def ingest(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Files, folders, URLs, or - for stdin.")],
    db: Db = None,
    columns: Annotated[
        list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN", help="Which column holds a field; repeatable.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="The files' text encoding, such as cp1252.")] = None,
    timezone: Annotated[str | None, typer.Option(help="The zone of times that name none [default: UTC]")] = None,
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read 03/04/2026.")] = None,
    lang: Annotated[str | None, typer.Option(help="The language of articles that name none.")] = None,
    source: Annotated[str | None, typer.Option(help="The publisher of articles that name none.")] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook to read.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how the first records are read; store nothing.")
    ] = False,
    keep: Keep = None,
    format: Format = "table",
    workers: Workers = None,
    ray: Ray = None,
    device: Device = None,
    model: Model = None,
) -> None:
    """Index articles. What is already in the index is left alone, so an interrupted run can simply be repeated."""
    from indexer.reading import ReadOptions, ReadTally, read_sources

    options = ReadOptions(
        columns=parse_column_map(columns or []),
        encoding=encoding,
        timezone=timezone,
        date_order=date_order,
        lang=lang,
        source=source,
        sheet=sheet,
        spell=as_flag,
        index_path=load_section("index", IndexSettings, db=db).db.expanduser().resolve(),
    )
    tally = ReadTally()
    records = read_sources(sources, options, tally)
    # A file that cannot be read at all fails here, before an empty index is made for it.
    first = list(islice(records, _PREVIEW_RECORDS if dry_run else 1))
    if dry_run:
        print_rows([_preview(record, format) for record in first if isinstance(record, Article)], format)
        rejects = [record for record in first if isinstance(record, Reject)]
        _report_reading(tally, rejects)
        say(f"Read the first {counted(len(first), 'record')}. Nothing was stored.")
        raise typer.Exit(3 if rejects else 0)

    with (
        _upgraded_index(db, create=True, keep=keep, workers=workers, ray=ray, device=device, model=model) as index,
        progress_bar("Indexing") as update,
    ):

        def show(so_far: "AddSummary") -> None:
            note = f"{counted(so_far.records, 'record')}, {so_far.records / max(so_far.seconds, 0.01):,.0f} a second"
            update(tally.bytes_read, note, tally.bytes_total)

        summary = index.add_records(chain(first, records), progress=show, may_stall=tally.bytes_total is None)
    _report_reading(tally, summary.first_rejects)
    say(_closing_line(summary))
    if format != "table":
        print_rows([summary.counts() | {"seconds": round(summary.seconds, 3)}], format)
    if summary.rejected:
        say("To see what was rejected: corefeed sql 'FROM rejects'")
        raise typer.Exit(3)


def recluster(
    db: Db = None,
    full: Annotated[bool, typer.Option("--full", help="Examine every event, not only those that changed.")] = False,
    graph: Annotated[bool, typer.Option(help="Merge pieces with the graph auto-encoder.")] = True,
    accurate: Annotated[
        bool, typer.Option("--accurate", help="Also rescore doubtful pairs with a cross-encoder.")
    ] = False,
    budget: Annotated[int | None, typer.Option(min=0, help="The most pairs that --accurate rescores.")] = None,
    format: Format = "table",
    workers: Workers = None,
    ray: Ray = None,
    device: Device = None,
) -> None:
    """Build anew the events that changed, and merge their pieces. Ingestion may go on."""
    with _upgraded_index(db, workers=workers, ray=ray, device=device) as index, progress_bar("Reclustering"):
        summary = index.recluster(full=full, graph=graph, accurate=accurate, budget=budget)
    if format != "table":
        print_rows([summary.counts() | {"seconds": round(summary.seconds, 3)}], format)
    if not summary.mentions:
        say("Nothing has changed since the last run. --full examines everything again.")
        return
    say(
        f"Examined {counted(summary.events, 'event')} in {summary.seconds:.1f} s: {summary.merged:,} merged,"
        f" {summary.split:,} split off, {counted(summary.graph_links, 'graph link')}."
    )
    if summary.deferred:
        say(f"{counted(summary.deferred, 'event')} changed meanwhile, and will be examined in the next run.")


def reindex(
    db: Db = None, model: Model = None, workers: Workers = None, ray: Ray = None, device: Device = None
) -> None:
    """Rebuild with --model, or with this release's own. The index stays in use, and changes in one step at the end.

    After an interruption, run it again: it goes on where it was.
    """
    with open_index(db, workers=workers, ray=ray, device=device, model=model) as index:
        _rebuild(index.reindex, "Reindexing", index.status()["articles"])


@contextmanager
def _upgraded_index(db: Path | None, **options: Any) -> Iterator["Index"]:
    with open_index(db, **options) as index:
        if (status := index.status())["needs_upgrade"]:
            say("This index has the model of an earlier release, and must be rebuilt first.")
            _rebuild(index.upgrade, "Upgrading", status["articles"])
        yield index


def _rebuild(job: Callable[..., dict | None], description: str, total: int) -> None:
    done = 0
    with progress_bar(description, total) as update:

        def show(articles: int) -> None:
            nonlocal done
            done += articles
            update(done, f"{done:,} of {counted(total, 'article')}")

        counts = job(progress=show)
    if counts:
        earlier = f" ({counts['resumed']:,} of them in an earlier run)" if counts["resumed"] else ""
        say(
            f"Rebuilt {counted(counts['articles'], 'article')}{earlier} in {counts['seconds']:,} s:"
            f" {counted(counts['events'], 'event')}, of which {counts['kept_ids']:,} kept their ids."
        )


def parse_column_map(pairs: list[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        name, equals, column = (part.strip() for part in pair.partition("="))
        if not equals:
            raise UsageError(f"--map takes FIELD=COLUMN, such as text=Body, not {pair!r}")
        if columns.setdefault(name.lower(), column) != column:
            raise UsageError(f"--map names two columns for {name}")
    return columns


def as_flag(option: str, value: Any) -> str:
    if option == "columns":
        return " ".join(f"--map {field}={column}" for field, column in value.items())
    return f"--{option.replace('_', '-')} {value}"


def _preview(article: Article, format: str) -> dict:
    row = {name: value for name, value in asdict(article).items() if name not in ("origin", "position")}
    if format != "table":
        return row
    row = {name: row[name] for name in ("id", "published", "source", "lang", "url", "title", "text")}
    return row | {"text": (article.text or "")[:_PREVIEW_CHARS]}


def _report_reading(tally: "ReadTally", rejects: list[Reject]) -> None:
    for note in tally.notes:
        say(one_line(note))
    for name, why in tally.skipped[:_LISTED]:
        say(one_line(f"Skipped {name}: {why}"))
    if tally.skipped_count > _LISTED:
        say(f"Skipped {tally.skipped_count - _LISTED:,} more.")
    for reject in rejects[:_LISTED]:
        place = reject.origin if reject.position is None else f"{reject.origin}:{reject.position}"
        say(one_line(f"Rejected {place}: {reject.reason}"))


def _closing_line(summary: "AddSummary") -> str:
    line = f"Added {counted(summary.added, 'article')} in {summary.seconds:.1f} s"
    if summary.added or summary.updated:
        line += f", with {counted(summary.mentions, 'mention')} and {counted(summary.events, 'new event')}"
    others = {
        "recognised as copies": summary.copies,
        "updated": summary.updated,
        "already indexed": summary.unchanged,
        "too old to keep": summary.too_old,
        "rejected": summary.rejected,
        "dropped for their age": summary.dropped,
    }
    return "; ".join([line, *(f"{count:,} {what}" for what, count in others.items() if count)]) + "."
