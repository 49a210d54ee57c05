"""Who may do what. The owner's token is kept beside the index; of further tokens only a digest is kept."""

import hashlib
import hmac
import json
import os
import re
import secrets
import tempfile
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

from filelock import FileLock

from indexer.errors import CorefeedError, UsageError

OWNER = "owner"
MIN_LENGTH = 16


class Scope(StrEnum):
    """Each includes those before it."""

    READ = "read"
    CORRECT = "correct"
    ADMIN = "admin"

    def allows(self, needed: "Scope") -> bool:
        return list(Scope).index(self) >= list(Scope).index(needed)


@dataclass(slots=True, frozen=True)
class Grant:
    name: str
    scope: Scope
    created: str | None = None


class Tokens:
    def __init__(self, database: Path) -> None:
        self.owner_file = database.with_name(f"{database.name}.token")
        self._grants_file = database.with_name(f"{database.name}.tokens")
        self._lock = FileLock(database.with_name(f"{database.name}.tokens.lock"), mode=0o600)

    def owner_token(self) -> str:
        """`COREFEED_TOKEN` if set, else the one in the file, which is made on first use."""
        token, origin = os.environ.get("COREFEED_TOKEN", "").strip(), "COREFEED_TOKEN"
        if not token:
            if not self.owner_file.exists():
                with self._lock:
                    if not self.owner_file.exists():
                        _write_privately(self.owner_file, secrets.token_urlsafe(32) + "\n")
            if self.owner_file.stat().st_mode & 0o077:
                self.owner_file.chmod(0o600)
            token, origin = self.owner_file.read_text(errors="replace").strip(), str(self.owner_file)
        if len(token) < MIN_LENGTH or not re.fullmatch(r"[!-~]+", token):
            raise CorefeedError(f"the token in {origin} must be at least {MIN_LENGTH} ASCII characters, without spaces")
        return token

    def check(self, token: str) -> Grant | None:
        """Reads the files each time, so that a revoked token stops working at once."""
        digest = _digest(token)
        if hmac.compare_digest(digest, _digest(self.owner_token())):
            return Grant(OWNER, Scope.ADMIN)
        return self._grants().get(digest)

    def all(self) -> list[Grant]:
        return [Grant(OWNER, Scope.ADMIN), *self._grants().values()]

    def add(self, name: str, scope: Scope) -> str:
        if not re.fullmatch(r"[\w.@-]{1,64}", name):
            raise UsageError("a token's name is up to 64 letters, digits and . _ @ -")
        token = secrets.token_urlsafe(32)
        with self._lock:
            if any(grant.name == name for grant in self.all()):
                raise CorefeedError(f"there is already a token named {name}")
            created = datetime.now(UTC).isoformat(timespec="seconds")
            self._save(self._grants() | {_digest(token): Grant(name, scope, created)})
        return token

    def revoke(self, name: str) -> None:
        with self._lock:
            if name == OWNER:
                if os.environ.get("COREFEED_TOKEN"):
                    raise CorefeedError("the owner's token comes from COREFEED_TOKEN; change it there")
                return self.owner_file.unlink(missing_ok=True)
            grants = self._grants()
            kept = {digest: grant for digest, grant in grants.items() if grant.name != name}
            if kept == grants:
                raise CorefeedError(f"there is no token named {name}")
            return self._save(kept)

    def _grants(self) -> dict[str, Grant]:
        try:
            stored = json.loads(self._grants_file.read_bytes())
            return {key: Grant(row["name"], Scope(row["scope"]), row["created"]) for key, row in stored.items()}
        except FileNotFoundError:
            return {}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise CorefeedError(f"{self._grants_file} is damaged; delete it and add the tokens again") from error

    def _save(self, grants: dict[str, Grant]) -> None:
        _write_privately(self._grants_file, json.dumps({key: asdict(grant) for key, grant in grants.items()}, indent=1))


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _write_privately(path: Path, text: str) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.")  # mode 0600
    with os.fdopen(descriptor, "w") as file:
        file.write(text)
        file.flush()
        os.fsync(descriptor)
    Path(temporary).replace(path)
