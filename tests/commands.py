"""The `corefeed` command without a process of its own, which would load torch and the model again."""

import io
import logging
import signal
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest

from jobs.cli import main


def run_here(*arguments, cwd="."):
    arguments, out, err = list(map(str, arguments)), io.StringIO(), io.StringIO()
    with ExitStack() as undo:
        undo.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        undo.enter_context(patch.object(logging.getLogger("jobs"), "handlers", []))
        with chdir(cwd), redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
            main(arguments)
    return CompletedProcess(arguments, stop.value.code, out.getvalue(), err.getvalue())
