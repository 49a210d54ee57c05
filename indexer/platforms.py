"""The systems that corefeed runs on."""

import logging
import platform
from functools import cache

from indexer.errors import CorefeedError


@cache
def check_platform() -> None:
    """Call this before importing what locks the file, which only Unix has."""
    system = platform.system()
    if system == "Windows":
        raise CorefeedError("Windows is not supported: run corefeed on Linux, as in WSL 2 or a container")
    if system != "Linux":
        name = "macOS" if system == "Darwin" else system
        logging.getLogger(__name__).warning("corefeed is made for Linux. On %s it is untested, and may fail.", name)
