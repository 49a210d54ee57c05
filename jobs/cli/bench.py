"""The command that times the product."""

import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from indexer.errors import UsageError
from jobs.cli.common import Format, Ray, Workers
from jobs.cli.output import print_rows
from jobs.cli.terminal import say

# In the order in which they run: those that change a large index come after those that only read it.
PARTS = ("speed", "rivals", "stages", "sizing", "startup", "recall", "http", "scale", "recluster")
_USUAL = ("speed", "stages")
_SAMPLE = Path(__file__).parents[1] / "sample" / "articles.jsonl"


def bench(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="Articles [default: the small bundled sample]")
    ] = None,
    parts: Annotated[
        str, typer.Option(metavar="NAME,...", help=f"Any of {', '.join(PARTS)}; or all, which takes half an hour.")
    ] = ",".join(_USUAL),
    articles: Annotated[int, typer.Option(min=2, help="How many of each file's first articles to use.")] = 2000,
    size: Annotated[int, typer.Option(min=10, help="The articles in the large index.")] = 300_000,
    mentions: Annotated[int | None, typer.Option(min=100, help="Its size in mentions, instead.")] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A checkout of another release, whose ingest is timed too.")
    ] = None,
    baseline_share: Annotated[
        float, typer.Option(min=0.01, max=1, help="Time this share of the baseline's batches, drawn with a fixed seed.")
    ] = 1.0,
    repeats: Annotated[int, typer.Option(min=1, help="Run the whole ingest this often, and report the median.")] = 1,
    format: Format = "table",
    workers: Workers = None,
    ray: Ray = None,
    device: Annotated[Literal["cpu", "cuda"], typer.Option(help="Where the product and its rivals run.")] = "cpu",
) -> None:
    """Time ingest against stock models, stage by stage and as the index grows. No index of yours is touched."""
    named = set(PARTS) if parts == "all" else {name.strip() for name in parts.split(",")}
    if unknown := named - set(PARTS):
        raise UsageError(f"there is no part {min(unknown)!r}: choose from {', '.join(PARTS)}, or all")
    for file in files or ():
        file.stat()
    if against and not (against / "jobs" / "cli").is_dir():
        raise UsageError(f"{against} is not a checkout of corefeed")
    if not files:
        say("The bundled sample is so small that start-up takes most of the time. Give a FILE of your own articles.")

    from jobs.benchmark.suite import Options, Suite

    chosen = [part for part in PARTS if part in named]
    where = [f"--{name}={value}" for name, value in (("workers", workers), ("ray", ray)) if value is not None]
    options = Options(articles, size, mentions, against, baseline_share, repeats, device, where)
    rows: list[dict[str, Any]] = []
    try:
        for file in files or [_SAMPLE]:
            with tempfile.TemporaryDirectory(prefix="corefeed-bench-") as folder:
                suite = Suite(file, Path(folder), options, chosen)
                for part in chosen:
                    say(f"Measuring {part} on {file.name}")
                    named_file = {"file": file.name} if format != "table" or len(files or ()) > 1 else {}
                    for figure in getattr(suite, part)():
                        rows.append(named_file | {"part": part} | figure.columns())
    finally:
        # What was measured before a failure or Ctrl-C took long enough to be worth keeping.
        if rows:
            print_rows(rows, format)
