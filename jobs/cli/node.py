"""The command that makes this machine part of a Ray cluster."""

import os
from typing import Annotated

import typer

from indexer.errors import CorefeedError, UsageError
from jobs.cli.terminal import say


def node(
    join: Annotated[str | None, typer.Option(metavar="ADDRESS", help="The head node [default: be the head]")] = None,
    host: Annotated[
        str | None, typer.Option(help="This machine's address [default: loopback, or the one that faces the head]")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The head's port; 0 picks one.")] = 6379,
    cpus: Annotated[int | None, typer.Option(min=0, help="The cores to offer [default: all]")] = None,
    gpus: Annotated[int | None, typer.Option(min=0, help="The GPUs to offer [default: all]")] = None,
) -> None:
    """Run a Ray node until stopped, and print the cluster's address. Every machine needs the same $RAY_AUTH_TOKEN."""
    from indexer.engine.cluster import checked_address, use_token
    from indexer.engine.node import Node, Plan

    use_token()
    if "RAY_AUTH_MODE" not in os.environ:
        raise UsageError(
            "whoever reaches a Ray node can run code on it: set RAY_AUTH_TOKEN to one secret on every machine,"
            " such as the output of `openssl rand -hex 32`"
        )
    running = Node(Plan(join and checked_address(join), host, port, cpus, gpus))
    try:
        try:
            print(running.started()[0], flush=True)
        except CorefeedError as error:
            raise CorefeedError(f"cannot {f'join {join}' if join else 'start a Ray node'}: {error}") from None
        say("The node is up. Ctrl-C stops it.")
        running.wait()
        raise CorefeedError("the Ray node has stopped: one of its processes died, or it lost the head node")
    finally:
        running.stop()
