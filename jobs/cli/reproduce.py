"""The command that writes the papers' tables and figures."""

import logging
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from indexer.errors import CorefeedError, UsageError
from jobs.cli.common import Device, Format, Model
from jobs.cli.output import print_rows
from jobs.cli.terminal import say
from jobs.research.experiments import EXPERIMENTS


def reproduce(
    experiments: Annotated[list[str], typer.Argument(metavar="EXPERIMENT...", help=f"all, {', '.join(EXPERIMENTS)}")],
    data: Annotated[Path, typer.Option(metavar="FOLDER", help="Holds corpora/ecbplus, corpora/meantime and news.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For the results, and the work to resume from.")],
    quick: Annotated[bool, typer.Option("--quick", help="A few documents: shows only that everything runs.")] = False,
    full: Annotated[bool, typer.Option("--full", help="The papers' own sizes; needs a GPU.")] = False,
    encoder: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Hub encoder or folder; repeatable. The last serves Dutch.")
    ] = None,
    format: Format = "table",
    model: Model = None,
    device: Device = None,
    # Every command takes it, but no index of the user's is touched.
    db: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Write each experiment to OUT as CSV, Markdown and PNG. Run the same command again to go on after a stop."""
    if unknown := [name for name in experiments if name not in (*EXPERIMENTS, "all")]:
        raise UsageError(f"There is no experiment {unknown[0]!r}; choose from all, {', '.join(EXPERIMENTS)}")
    if quick and full:
        raise UsageError("Give --quick or --full, not both")
    if not (data / "corpora").is_dir():
        raise CorefeedError(f"{data} has no folder `corpora`; docs/papers.md shows the layout")
    from jobs.research.systems import require_extra

    require_extra()
    from indexer.model.devices import local_device
    from jobs.research.experiments import output, sizes
    from jobs.research.experiments.study import Study

    _show_progress()
    size = sizes.QUICK if quick else sizes.FULL if full else sizes.SHORT
    size = replace(size, encoders=tuple(encoder or size.encoders))
    study = Study(data, out, size, model, local_device(device or "auto"))
    rows = []
    for name in EXPERIMENTS if "all" in experiments else dict.fromkeys(experiments):
        module, _, function = EXPERIMENTS[name].partition(".")
        result = getattr(import_module(f"jobs.research.experiments.{module}"), function)(study)
        result = replace(result, title=f"{result.title} ({size.name} size)")
        output.write(result, out / name)
        rows += [{"experiment": name} | row for row in result.rows]
        if format == "table":
            print(f"{result.title}\n")
            print_rows(result.rows)
            print(flush=True)
    if format != "table":
        print_rows(rows, format)
    say(f"The tables and figures are in {out}.")


def _show_progress() -> None:
    for name in ("jobs.research", "jobs.training"):
        logger = logging.getLogger(name)
        logger.setLevel(logging.INFO)
        logger.handlers, logger.propagate = [logging.StreamHandler()], False
