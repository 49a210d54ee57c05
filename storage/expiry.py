"""A rolling window: which articles have left it, and which may not come back.

Ages count back from the index's newest article and its latest arrival, never from the clock. So nothing is lost to a
pause in the news, and no article goes whose date is within the window by the clock.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa

from storage.alerts import note_stories_of_alerts
from storage.articles import delete_articles
from storage.corrections import hand_on_splits
from storage.history import delete_memberships
from storage.session import Ids, Session, Transaction

_MICROSECOND = timedelta(microseconds=1)
# "2026" may mean its last day.
_VAGUENESS = {"day": timedelta(days=1), "month": timedelta(days=31), "year": timedelta(days=366)}
_KEYS = pa.schema({"id_key": pa.int64(), "url_key": pa.int64(), "content_key": pa.int64()})
_SAME_KEYS = " AND ".join(f"e.{name} IS NOT DISTINCT FROM o.{name}" for name in _KEYS.names)


def newest_date(session: Session) -> datetime | None:
    newest = session.value("SELECT max(dated) FROM _store.articles")
    return newest and newest.astimezone(UTC)


def is_outside(dated: datetime, precision: str | None, newest: datetime, keep: timedelta) -> bool:
    return newest - dated - _VAGUENESS.get(precision or "", timedelta()) > keep


def expired_articles(session: Session, keep: timedelta, limit: int) -> np.ndarray:
    """The first of those that arrived too long ago, or whose date is outside the window.

    A feed may give today's news any date, and cannot be read again. So a fetched article is taken to be as new as
    any that came before it. One that an alert has yet to tell of is not dropped for its date.
    """
    vagueness = " ".join(f"WHEN '{name}' THEN {span // _MICROSECOND}" for name, span in _VAGUENESS.items())
    return session.column(
        f"""
        SELECT article_id FROM (
            SELECT article_id, epoch_us(dated) AS dated, epoch_us(updated) AS arrived,
                   CASE published_precision {vagueness} ELSE 0 END AS vagueness,
                   if(article_id IN (FROM _store.fetched), max(epoch_us(dated)) OVER so_far, NULL) AS peers
            FROM _store.articles WINDOW so_far AS (ORDER BY article_id))
        QUALIFY max(arrived) OVER () - arrived > $keep
             OR dated IS NOT NULL AND max(dated) OVER () - greatest(dated + vagueness, peers) > $keep
                AND article_id NOT IN (SELECT article_id FROM _store.alerts WHERE delivery = 'waiting')
        ORDER BY 1 LIMIT $limit
        """,
        {"keep": keep // _MICROSECOND, "limit": limit},
    )


def drop_articles(transaction: Transaction, article_ids: Ids) -> None:
    """Unlike `forget`, this leaves no history of their mentions, and their bytes stay until the space is used again."""
    transaction.execute(
        f"""
        INSERT INTO _store.expired SELECT DISTINCT {", ".join(_KEYS.names)}, ? FROM _store.revisions
        JOIN _store.articles USING (article_id)
        WHERE article_id IN (FROM doomed) AND (dated IS NULL OR article_id IN (FROM _store.fetched))
        """,
        [transaction.now],
        doomed=article_ids,
    )
    mention_ids = transaction.column(
        "SELECT mention_id FROM _store.mentions WHERE article_id IN (FROM doomed)", doomed=article_ids
    )
    note_stories_of_alerts(transaction, article_ids)
    hand_on_splits(transaction, article_ids)
    delete_articles(transaction, article_ids, cause="keep")
    delete_memberships(transaction, mention_ids)


def expired_among(session: Session, versions: list[dict[str, Any]]) -> list[int]:
    """The positions of those that were dropped."""
    offered = pa.Table.from_pylist(versions, _KEYS).append_column("position", pa.array(np.arange(len(versions))))
    query = f"SELECT DISTINCT position FROM _store.expired e JOIN offered o ON {_SAME_KEYS}"
    return session.column(query, offered=offered).tolist()


def note_offered_again(transaction: Transaction, versions: list[dict[str, Any]]) -> None:
    transaction.execute(
        f"UPDATE _store.expired e SET seen = ? FROM (SELECT DISTINCT * FROM offered) o WHERE {_SAME_KEYS}",
        [transaction.now],
        offered=pa.Table.from_pylist(versions, _KEYS),
    )


def trim_expired(transaction: Transaction, keep: timedelta) -> None:
    """What nobody has offered for the length of a window has left its feed or file."""
    transaction.execute(
        "DELETE FROM _store.expired WHERE epoch_us(?::TIMESTAMPTZ) - epoch_us(seen) > ?",
        [transaction.now, keep // _MICROSECOND],
    )
