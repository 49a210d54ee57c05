"""Who holds an index, and where that process listens."""

import fcntl
import hashlib
import os
import socket
import stat
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from indexer.errors import CorefeedError

_MAX_SOCKET_PATH = 100


class IndexLock:
    """The right to open the file. The system takes it back if the process dies."""

    def __init__(self, path: Path, descriptor: int) -> None:
        self._path = path
        self._descriptor = descriptor

    @classmethod
    def try_take(cls, index: Path) -> "IndexLock | None":
        path = Path(f"{index}.lock")
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o644)
        # The last server may have removed the file between our opening and locking it.
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return cls(path, descriptor)
        os.close(descriptor)
        return None

    def release(self) -> None:
        with suppress(OSError):
            self._path.unlink()
        os.close(self._descriptor)


def listen(index: Path) -> tuple[socket.socket, Path]:
    """Open the socket of an index whose lock we have: beside it if possible, so that containers can share it."""
    failure = None
    for path in _socket_paths(index):
        listener = socket.socket(socket.AF_UNIX)
        try:
            if path.parent != index.parent:
                _make_private_folder(path.parent)
            path.unlink(missing_ok=True)
            listener.bind(str(path))
            path.chmod(0o600)  # before listen(), so nobody else gets in first
            listener.listen(128)
        except OSError as error:
            listener.close()
            failure = error
        else:
            return listener, path
    raise CorefeedError(f"cannot open a socket for {index}: {failure}")


def connect(index: Path) -> Connection | None:
    """A line to the server, or None if it is not listening."""
    for path in _socket_paths(index):
        with suppress(FileNotFoundError, ConnectionError, BlockingIOError), socket.socket(socket.AF_UNIX) as line:
            # Calls and answers are pickles, so both ends must be the same user.
            owner = path.lstat().st_uid
            if owner != os.geteuid():
                raise CorefeedError(f"{index} is held by a process of user {owner}: run this as that user")
            line.connect(str(path))
            return Connection(line.detach())
    return None


def _socket_paths(index: Path) -> list[Path]:
    name = hashlib.sha256(os.fsencode(index)).hexdigest()[:24]
    # Not $TMPDIR: a shell and a cron job must arrive at the same place.
    paths = [Path(f"{index}.sock"), Path(f"/tmp/corefeed-{os.geteuid()}/{name}.sock")]
    return [path for path in paths if len(os.fsencode(path)) <= _MAX_SOCKET_PATH]


def _make_private_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise PermissionError(f"{folder} is not a private folder")
