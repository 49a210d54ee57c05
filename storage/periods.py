"""Which articles belong to a period, as an SQL condition on `_store.articles`."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from storage.session import Session

ALL_TIME = "true"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Edge(NamedTuple):
    """One end of a period, in microseconds since 1970. Each kind of article is held against its own limit."""

    timed: int
    date_only: int
    undated: int | None = None  # by its arrival


def edge_at(moment: datetime) -> Edge:
    """A date without a time is that date in every zone, and is stored as midnight UTC."""
    return Edge(_microseconds(moment), _microseconds(datetime(moment.year, moment.month, moment.day, tzinfo=UTC)))


def edge_before_latest(session: Session, age: timedelta) -> Edge:
    """An age counts back from the index's latest article, so it means the same in an archive as in live news."""
    [latest] = session.rows("SELECT max(dated) AS dated, max(ingested) AS ingested FROM _store.articles")
    # What is exactly this old is left out: seven days of bare dates are seven dates.
    dated, ingested = (_microseconds(time or _EPOCH) - age // timedelta.resolution + 1 for time in latest.values())
    return Edge(dated, dated, ingested)


def period_between(since: Edge | None, until: Edge | None) -> str:
    return " AND ".join(_within(edge, sign) for edge, sign in ((since, ">="), (until, "<=")) if edge) or ALL_TIME


def _within(edge: Edge, sign: str) -> str:
    undated = "false" if edge.undated is None else f"epoch_us(ingested) {sign} {edge.undated}"
    limit = f"if(_store.date_only(published_precision), {edge.date_only}, {edge.timed})"
    return f"coalesce(epoch_us(dated) {sign} {limit}, {undated})"


def _microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta.resolution
