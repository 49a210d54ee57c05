"""Finds the command, runs it, and turns its failures into one line and an exit status."""

import importlib
import os
import signal
import sys
from typing import NoReturn

from indexer.errors import CorefeedError, UsageError
from indexer.platforms import check_platform
from jobs.cli.commands import COMMANDS
from jobs.cli.startup import collect_less_garbage
from jobs.cli.terminal import say

_GLOBAL_OPTIONS = {"--db": "COREFEED_DB", "--config": "COREFEED_CONFIG"}
_HELP = """\
Usage: corefeed COMMAND [OPTIONS]

  A streaming index of news events, linked across articles and languages.

Commands:
{commands}

Options:
  --db PATH      The index [default: $COREFEED_DB, or corefeed.duckdb]
  --config FILE  Settings [default: $COREFEED_CONFIG, or corefeed.toml]
  --version      Show the version.
  -h, --help     Show this, or after a command its own options.

Exit status: 0 done, 1 failed, 2 wrong usage, 3 done but some records were rejected."""


def main(arguments: list[str] | None = None) -> NoReturn:
    collect_less_garbage()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = _dispatch(sys.argv[1:] if arguments is None else list(arguments))
        sys.stdout.flush()
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 0
    except KeyboardInterrupt:
        say("Interrupted. What was committed is kept.")
        status = 128 + signal.SIGINT
    except Exception as error:
        if os.environ.get("COREFEED_DEBUG"):
            raise
        status = 2 if isinstance(error, UsageError) else 1
        say(f"corefeed: {' '.join(_described(error).splitlines())}")
    sys.exit(status)


def _described(error: Exception) -> str:
    if isinstance(error, CorefeedError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    return f"unexpected {type(error).__name__}: {error} (COREFEED_DEBUG=1 shows where)"


def _dispatch(arguments: list[str]) -> int:
    arguments = _without_global_options(arguments)
    if not arguments or arguments[0] in ("-h", "--help", "help"):
        if len(arguments) > 1:
            return _dispatch([*arguments[1:], "--help"])
        print(_HELP.format(commands="\n".join(f"  {name:<13} {summary}" for name, (_, summary) in COMMANDS.items())))
        return 0 if arguments else 2
    name = arguments[0]
    if name == "--version":
        from importlib.metadata import version

        print(f"corefeed {version('corefeed')}")
        return 0
    if name not in COMMANDS:
        from difflib import get_close_matches

        hint = "".join(f" Did you mean {close}?" for close in get_close_matches(name, COMMANDS, 1))
        raise UsageError(f"there is no command {name!r}.{hint} See `corefeed --help`.")
    check_platform()
    return _run(name, *COMMANDS[name], arguments[1:])


def _without_global_options(arguments: list[str]) -> list[str]:
    """Move `--config`, and a `--db` that comes before the command, into the environment."""
    kept: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        option, equals, value = argument.partition("=")
        if option == "--config" or (option == "--db" and not kept):
            if not (value := value if equals else next(remaining, "")):
                raise UsageError(f"{option} needs a path")
            os.environ[_GLOBAL_OPTIONS[option]] = value
        else:
            kept += [argument, *remaining] if argument == "--" else [argument]
    return kept


def _run(name: str, module_name: str, summary: str, arguments: list[str]) -> int:
    import typer

    module = importlib.import_module(f"jobs.cli.{module_name}")
    root = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    root.callback()(lambda: None)
    if callable(function := getattr(module, name.replace("-", "_"), None)):
        root.command(name, help=function.__doc__ or summary)(function)
    else:
        root.add_typer(module.app, name=name)
    command = typer.main.get_command(root)
    try:
        with command.make_context("corefeed", [name, *arguments], help_option_names=["-h", "--help"]) as context:
            command.invoke(context)
    except typer.Exit as stop:
        return stop.exit_code
    except typer.Abort:
        raise CorefeedError("cancelled") from None
    except typer.TyperException as error:
        message = error.format_message()
        if "\nOptions:" in message:  # a group with no subcommand
            print(message)
            return 2
        raise UsageError(f"{message.rstrip('.')}. See `corefeed {name} --help`.") from None
    return 0
