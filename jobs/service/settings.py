"""The `[service]` section of the settings."""

from dataclasses import dataclass, field
from pathlib import Path

from indexer.errors import UsageError
from indexer.web.fetch import FetchRules


@dataclass(frozen=True, kw_only=True)
class ServiceSettings:
    host: str = "127.0.0.1"
    port: int = 8765
    log_level: str = "info"

    poll_seconds: float = 300.0
    fetch_seconds: float = 30.0
    fetch_megabytes: float = 16.0
    requests_per_host: int = 2
    host_pause_seconds: float = 0.25
    trusted_networks: list[str] = field(default_factory=list)
    watch_folder: Path | None = None

    inbox_articles: int = 200_000
    inbox_megabytes: float = 2000.0
    request_megabytes: float = 32.0
    sql_seconds: float = 10.0
    sql_rows: int = 10_000

    recluster_schedule: str = "*/15 * * * *"
    snapshot_folder: Path | None = None
    snapshot_schedule: str = "0 * * * *"

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            may_be_zero = name in ("port", "host_pause_seconds")
            if isinstance(value, int | float) and not (0 < value < 1e9 or (may_be_zero and value == 0)):
                raise UsageError(f"the setting {name} cannot be {value}")
        if self.port > 65_535:
            raise UsageError(f"there is no port {self.port}")
        if self.log_level.lower() not in ("debug", "info", "warning", "error"):
            raise UsageError("the setting log_level must be debug, info, warning or error")

    def fetch_rules(self) -> FetchRules:
        return FetchRules(
            seconds=self.fetch_seconds,
            max_bytes=in_bytes(self.fetch_megabytes),
            per_host=self.requests_per_host,
            host_pause=self.host_pause_seconds,
            trusted_networks=self.trusted_networks,
        )


def in_bytes(megabytes: float) -> int:
    return int(megabytes * 2**20)
