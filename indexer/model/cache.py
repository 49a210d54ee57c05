"""The CPU graphs that this machine has exported. One that is missing or damaged is made anew."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from indexer.errors import CorefeedError

_EXPORT_VERSION = 4
_CHECKSUMS = "checksums.json"


def exported(shape: dict[str, Any], weights: bytes) -> Path:
    """The folder that holds this network's CPU graph."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("COREFEED_CACHE") or user_cache / "corefeed")
    described = json.dumps(shape, sort_keys=True)
    folder = cache / f"cpu{_EXPORT_VERSION}-{hashlib.sha256(described.encode() + weights).hexdigest()[:16]}"
    if _is_whole(folder):
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "export.lock"), tempfile.TemporaryDirectory(dir=cache) as scratch:
            if not _is_whole(folder):
                when = "again, because its saved version is damaged" if folder.exists() else "once"
                print(
                    f"Preparing the model, {when}: this downloads {shape['base']} from huggingface.co if it is not "
                    f"here yet (about 500 MB for the default) and saves a CPU version in {cache}.",
                    file=sys.stderr,
                )
                made = Path(scratch) / "export"
                made.mkdir()
                _export(described, weights, made)
                (made / _CHECKSUMS).write_text(json.dumps(_checksums(made)))
                shutil.rmtree(folder, ignore_errors=True)
                made.rename(folder)
    except OSError as error:
        raise CorefeedError(
            f"Cannot save the model in {cache} ({error}). Set COREFEED_CACHE to another folder."
        ) from error
    return folder


def _export(shape: str, weights: bytes, folder: Path) -> None:
    # -P keeps the user's own storage.py or indexer.py off the module path.
    command = [sys.executable, "-P", "-m", "indexer.model.export", shape, str(folder)]
    result = subprocess.run(command, input=weights, capture_output=True, check=False)
    if result.returncode:
        lines = result.stderr.decode(errors="replace").strip().splitlines()
        raise CorefeedError(lines[-1] if lines else f"Preparing the model failed with status {result.returncode}.")


def _is_whole(folder: Path) -> bool:
    """A power cut can leave files of the right size that are full of zeros, and a table of zeros loads well."""
    try:
        return json.loads((folder / _CHECKSUMS).read_bytes()).items() <= _checksums(folder).items()
    except (OSError, ValueError):
        return False


def _checksums(folder: Path) -> dict[str, int]:
    return {file.name: _checksum(file, file.stat().st_mtime_ns) for file in folder.iterdir()}


@lru_cache
def _checksum(file: Path, _changed: int) -> int:
    checksum = 0
    with file.open("rb") as opened:
        while block := opened.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum
