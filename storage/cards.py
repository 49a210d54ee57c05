"""Who, where and when. A card takes only what enough of an event's reports agree on."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storage.session import Session

_NAMES = """
SELECT event_id, role, name, articles + leads::INT AS support FROM _store.entities_of('members')
ORDER BY event_id, support DESC, mentions DESC, length(name) DESC, name
"""
_MOST_NAMES = {"participant": 5, "place": 3}
# A name needs this share of the event's articles, and two if there are two. Standing in a lead counts as one more.
_NAME_SHARE = 0.2
_NO_DAY = np.iinfo(np.int32).max


def card_names(session: Session, members: pa.Table, event_ids: np.ndarray, articles: np.ndarray) -> dict[str, pa.Array]:
    """`participants` and `places` for each of `event_ids`, which is sorted. `articles` is how many each has."""
    names = session.table(_NAMES, members=members.select(["mention_id", "event_id", "article_id", "leads"]))
    event = np.searchsorted(event_ids, names["event_id"].to_numpy())
    needed = np.maximum(_NAME_SHARE * articles, np.minimum(articles, 2))
    supported = names["support"].to_numpy() >= needed[event]
    lists = {}
    for role, most in _MOST_NAMES.items():
        rows = np.flatnonzero(supported & pc.equal(names["role"], role).to_numpy(zero_copy_only=False))
        listed: list[list[str]] = [[] for _ in event_ids]
        for owner, name in zip(event[rows].tolist(), names["name"].take(rows).to_pylist(), strict=True):
            if len(chosen := listed[owner]) < most and not (chosen and _repeats(name, chosen)):
                chosen.append(name)
        lists[f"{role}s"] = pa.array(listed, pa.list_(pa.string()))
    return lists


def _repeats(name: str, chosen: list[str]) -> bool:
    """Whether it only shortens or lengthens a name that is listed: "Saudis" or "Arabia" after "Saudi Arabia"."""
    own = _stem(name)
    return any(own in other or other in own for other in map(_stem, chosen))


def _stem(name: str) -> str:
    return f" {name.lower()} ".replace(".", "").replace("s ", " ")


def card_days(members: pa.Table, event: np.ndarray, reports: np.ndarray, first_seen: pa.Array) -> pa.Array:
    """The day on which each event happened, or null. `event` numbers each mention's event, in order, from 0.

    A report has one vote for each day that it names, or two if it does so in its lead. The day needs two votes, unless
    the event has one report, and more than half of those cast. A day after the first report needs half of all reports.
    """
    day = members["happened"].cast(pa.int32()).fill_null(_NO_DAY).to_numpy().astype(np.int64)
    report, leads = members["report"].to_numpy(), members["leads"].to_numpy()
    rows = np.flatnonzero(day != _NO_DAY)
    rows = rows[np.lexsort((~leads[rows], report[rows], day[rows], event[rows]))]
    rows = rows[_opens(event[rows], day[rows], report[rows])]
    opens = _opens(event[rows], day[rows])
    choice = np.cumsum(opens) - 1
    votes, voters = np.bincount(choice, 1 + leads[rows]), np.bincount(choice)
    owner, day = event[rows[opens]], day[rows[opens]]

    first_day = first_seen.cast(pa.date32()).cast(pa.int32()).fill_null(_NO_DAY - 1).to_numpy()
    # A day's grace, as an article's own date may be ahead of UTC.
    votes = votes * ((day <= first_day[owner] + 1) | (2 * voters >= reports[owner]))
    wins = (votes >= np.minimum(reports[owner], 2)) & (2 * votes > np.bincount(owner, votes)[owner])
    days = np.full(len(reports), _NO_DAY, np.int32)
    days[owner[wins]] = day[wins]
    return pa.array(days, mask=days == _NO_DAY).cast(pa.date32())


def _opens(*columns: np.ndarray) -> np.ndarray:
    """Which rows differ from the one before."""
    return np.any([np.diff(column, prepend=column[:1] - 1) != 0 for column in columns], axis=0)
