"""`corefeed serve`."""

from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.common import Db, Device, Keep, Model, Ray, Workers, open_index
from jobs.service.memory import limit_malloc_arenas
from jobs.settings import load_section


def serve(
    db: Db = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on [default: 127.0.0.1]")] = None,
    port: Annotated[int | None, typer.Option(help="0 picks a free one [default: 8765]")] = None,
    watch_folder: Annotated[
        Path | None, typer.Option("--watch-folder", "--watch", metavar="FOLDER", help="Index files that appear here.")
    ] = None,
    poll_seconds: Annotated[float | None, typer.Option(help="Time between polls of a feed [default: 300]")] = None,
    recluster_schedule: Annotated[
        str | None, typer.Option(metavar="CRON", help='In UTC, or "off" [default: */15 * * * *]')
    ] = None,
    snapshot_folder: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep Parquet files of every view here, hourly by default.")
    ] = None,
    hide_token: Annotated[bool, typer.Option("--hide-token", help="Print the URL without the token.")] = False,
    keep: Keep = None,
    workers: Workers = None,
    ray: Ray = None,
    device: Device = None,
    model: Model = None,
) -> None:
    """Run the service until SIGTERM or Ctrl-C, and print its URL when it is ready.

    Further settings are in docs/service.md.
    """
    limit_malloc_arenas()
    from jobs.service.run import run_service
    from jobs.service.settings import ServiceSettings

    settings = load_section(
        "service",
        ServiceSettings,
        host=host,
        port=port,
        watch_folder=watch_folder,
        poll_seconds=poll_seconds,
        recluster_schedule=recluster_schedule,
        snapshot_folder=snapshot_folder,
    )
    options = {"keep": keep, "workers": workers, "ray": ray, "device": device, "model": model}
    run_service(lambda: open_index(db, create=True, resident=True, **options), settings, hide_token=hide_token)
