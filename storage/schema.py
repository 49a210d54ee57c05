"""The file's format: numbered migrations, and the public views on top."""

import hashlib
from pathlib import Path

import duckdb

from storage.credentials import hiding_macro
from storage.errors import FormatError
from storage.session import Session, Transaction

_FOLDER = Path(__file__).parent
# Files that share a number make up one format version.
_MIGRATIONS = [(int(path.name[:3]), path) for path in sorted((_FOLDER / "migrations").glob("[0-9][0-9][0-9]_*.sql"))]
FORMAT_VERSION = _MIGRATIONS[-1][0]


def readable_version(session: Session, path: Path) -> int:
    """The file's format version, provided that this release can open it."""
    try:
        version = int(session.setting("format") or "")
    except (duckdb.CatalogException, duckdb.BinderException, ValueError):
        raise FormatError(f"{path} is a DuckDB database, but not a corefeed index") from None
    if version > FORMAT_VERSION:
        raise FormatError(
            f"{path} has format {version}, and this release reads up to format {FORMAT_VERSION}: upgrade corefeed"
        )
    return version


def is_current(session: Session, version: int) -> bool:
    return version == FORMAT_VERSION and session.setting("views") == _digest(_views())


def upgrade(transaction: Transaction, version: int) -> None:
    """Bring a file from `version` (0 if it is empty) to the current format."""
    for number, path in _MIGRATIONS:
        if number > version:
            transaction.execute(path.read_text(encoding="utf-8"))
    views = _views()
    transaction.execute(views)
    transaction.set_setting("format", str(FORMAT_VERSION))
    transaction.set_setting("views", _digest(views))


def public_views(session: Session) -> list[str]:
    return session.column(
        "SELECT view_name FROM duckdb_views() WHERE database_name = current_database() AND schema_name = 'main'"
        " AND NOT internal ORDER BY 1"
    ).tolist()


def private_tables(session: Session) -> list[str]:
    return session.column("SELECT table_name FROM duckdb_tables() WHERE schema_name = '_store' ORDER BY 1").tolist()


def _views() -> str:
    files = sorted((_FOLDER / "views").glob("*.sql"))
    return "\n".join([hiding_macro(), *(path.read_text(encoding="utf-8") for path in files)])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
