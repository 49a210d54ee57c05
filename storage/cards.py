"""Who, where and when. A card takes only what enough of an event's reports agree on."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storage.entities import LOCATION
from storage.session import Session

# Standing in a lead counts as one more article. A town says more than its region, and that more than its country.
_NAMES = """
SELECT event_id, role, name, location, articles, articles + leads::INT AS support FROM _store.entities_of('members')
ORDER BY event_id, support * CASE WHEN location IS NULL THEN 1 WHEN location.town IS NOT NULL THEN 2
                                  WHEN location.region IS NULL THEN 0.5 ELSE 0.9 END DESC,
         mentions DESC, length(name) DESC, name, role
"""
_MOST_NAMES = {"participant": 5, "place": 3}
# A name needs two articles if there are two, and these shares of the event's articles and of the best name's support.
_SHARE_OF_ARTICLES, _SHARE_OF_BEST = 0.05, 0.25
_MANY_ARTICLES = 8  # among which one lead is not enough
_NO_DAY = np.iinfo(np.int32).max
_SHARE_OF_REPORTS = 0.03
_HINT, _LEAST_VOTES, _CLEAR_LEAD = 0.5, 1.5, 1.2


def card_names(
    session: Session, members: pa.Table, event_ids: np.ndarray, articles: np.ndarray
) -> tuple[dict[str, pa.Array], list[dict[str, float]]]:
    """`participants`, `places` and `location` for each of the sorted `event_ids`. `articles` is how many each has.

    With them comes, for each name on a card, the share of the articles that have it.
    """
    names = session.table(_NAMES, members=members.select(["mention_id", "event_id", "article_id", "leads"]))
    event, support = np.searchsorted(event_ids, names["event_id"].to_numpy()), names["support"].to_numpy()
    is_place = pc.equal(names["role"], "place").to_numpy(zero_copy_only=False).astype(int)
    best = np.zeros((len(event_ids), 2))
    np.maximum.at(best, (event, is_place), support)
    needed = np.maximum(_SHARE_OF_ARTICLES * articles, np.minimum(articles, 2))
    is_stray = (names["articles"].to_numpy() == 1) & (articles[event] >= _MANY_ARTICLES)
    rows = np.flatnonzero(~is_stray & (support >= np.maximum(needed[event], _SHARE_OF_BEST * best[event, is_place])))

    listed: dict[str, list[list[str]]] = {role: [[] for _ in event_ids] for role in _MOST_NAMES}
    locations = [None] * len(event_ids)
    shares: list[dict[str, float]] = [{} for _ in event_ids]
    for owner, row in zip(event[rows].tolist(), names.take(rows).to_pylist(), strict=True):
        name, chosen = row["name"], listed[row["role"]][owner]
        is_listed = any(name in lists[owner] for lists in listed.values()) or (chosen and _repeats(name, chosen))
        if row["role"] == "place" and not row["location"]:  # a person, whom some report has after "in"
            is_listed = is_listed or _repeats(name, listed["participant"][owner])
        if len(chosen) < _MOST_NAMES[row["role"]] and not is_listed:
            chosen.append(name)
            shares[owner][name] = row["articles"] / articles[owner]
            # A town that few name is not where the event's first place lies.
            if 2 * shares[owner][name] > shares[owner][chosen[0]]:
                locations[owner] = locations[owner] or row["location"]
    lists = {f"{role}s": pa.array(chosen, pa.list_(pa.string())) for role, chosen in listed.items()}
    return lists | {"location": pa.array(locations, LOCATION)}, shares


def _repeats(name: str, chosen: list[str]) -> bool:
    """Whether it only shortens or lengthens a name that is listed: "Saudis" or "Arabia" after "Saudi Arabia"."""
    own = _stem(name)
    return any(own in other or other in own for other in map(_stem, chosen))


def _stem(name: str) -> str:
    return f" {name.lower()} ".replace(".", "").replace("s ", " ")


def card_days(members: pa.Table, event: np.ndarray, reports: np.ndarray) -> pa.Array:
    """The day on which each event happened, or null. `event` numbers each mention's event, in order, from 0.

    A report has one vote for each day that it names, two if it does so in its lead, and half a vote for a hint. A day
    that nobody announced counts for less, the more was written of the event before it. The day needs a clear lead,
    and more than one vote if the event has over two reports. Among many, one lead is not enough.
    """
    day = pc.coalesce(members["happened"], members["hinted"]).cast(pa.int32()).fill_null(_NO_DAY).to_numpy().astype(int)
    today = members["dated"].cast(pa.date32()).cast(pa.int32()).fill_null(_NO_DAY - 1).to_numpy()
    report = members["report"].to_numpy()
    vote = np.where(members["happened"].is_valid().to_numpy(), 1 + members["leads"].to_numpy(), _HINT)
    rows = np.flatnonzero(day != _NO_DAY)
    rows = rows[np.lexsort((-vote[rows], report[rows], day[rows], event[rows]))]
    rows = rows[_opens(event[rows], day[rows], report[rows])]
    opens = _opens(event[rows], day[rows])
    choice = np.cumsum(opens) - 1
    support = np.bincount(choice, vote[rows])
    announced = np.bincount(choice, day[rows] > today[rows]) > 0
    owner, day = event[rows[opens]], day[rows[opens]]
    in_time = np.sort((event << 32) + today)
    # A day's grace, as an article's own date may be ahead of UTC.
    earlier = np.searchsorted(in_time, (owner << 32) + day - 1) - np.searchsorted(in_time, (owner << 32) - _NO_DAY)
    votes = support / (1 + 10 * ~announced * earlier / np.bincount(event)[owner])

    ranked = np.lexsort((-votes, owner))
    is_best = _opens(owner[ranked])
    rival = np.zeros(len(reports))
    np.maximum.at(rival, owner[ranked[~is_best]], votes[ranked[~is_best]])
    wins = (votes >= _CLEAR_LEAD * rival[owner]) & (support >= _LEAST_VOTES * (reports[owner] > 2))
    wins &= (np.bincount(choice) > 1) | (reports[owner] < _MANY_ARTICLES)
    # What goes on for months has many days, and a few reports for each.
    wins &= (support >= _SHARE_OF_REPORTS * reports[owner]) & (4 * votes >= np.bincount(owner, votes)[owner])
    days = np.full(len(reports), _NO_DAY, np.int32)
    days[owner[wins]] = day[wins]
    return pa.array(days, mask=days == _NO_DAY).cast(pa.date32())


def _opens(*columns: np.ndarray) -> np.ndarray:
    """Which rows differ from the one before."""
    return np.any([np.diff(column, prepend=column[:1] - 1) != 0 for column in columns], axis=0)
