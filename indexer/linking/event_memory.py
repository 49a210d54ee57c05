"""What the linker remembers of events: their keys, and the profiles that were used last."""

from collections.abc import Callable

import numpy as np

from indexer.linking.profiles import PROFILE
from indexer.linking.sampling import SAMPLED_MENTIONS
from indexer.linking.search import HITS, STANDING, KeyIndex, worth
from indexer.ragged import ranks

CACHED_PROFILES = 100_000
# An event is always judged if it is within this many articles of the latest news, or of the report that finds it.
RECENT_ARTICLES = 2_000
_COST_OF_AGE = 0.2
# To make the profiles of other events anew, a search reads this many articles for each key, or the least.
_READS_FOR_A_KEY, _LEAST_READS = 0.25, 250
_KEYS_AT_ONCE = 50_000
_FILED = np.dtype([("event_id", "i8"), ("standing", STANDING)])
_NO_EVENTS = np.zeros(0, np.int64)
# Given event ids: those of them that still have a profile, and the profiles, made anew from their mentions.
Recall = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class EventMemory:
    def __init__(self, recall: Recall) -> None:
        self._recall = recall
        self._index = KeyIndex()
        self._filed = np.zeros(0, _FILED)  # by key number
        self._event_ids = _NO_EVENTS  # sorted
        self._numbers, self._slots = np.zeros((2, 0), np.int32)  # for each of those; -1 for none
        self._cache, self._cached_events = np.zeros(CACHED_PROFILES, PROFILE), np.zeros(CACHED_PROFILES, np.int64)
        self._next_slot = self._newest_article = 0

    @property
    def key_count(self) -> int:
        """Those that are out of date count too, until `refile`."""
        return self._index.count

    @property
    def current_key_count(self) -> int:
        return int(np.count_nonzero(self._numbers >= 0))

    def file(self, event_ids: np.ndarray, keys: np.ndarray, profiles: np.ndarray | None = None) -> None:
        """Make these events findable by these keys, and no longer by their old ones."""
        self.forget(event_ids)
        self._add(event_ids, keys)
        if profiles is not None:
            self._keep(event_ids, profiles)

    def refile(self, event_ids: np.ndarray, keys: np.ndarray) -> None:
        """Make only these findable, and free the memory of all other keys. Their cached profiles stay."""
        self._index, self._filed = KeyIndex(), np.zeros(0, _FILED)
        kept = np.isin(self._event_ids, event_ids)
        self._event_ids, self._numbers, self._slots = self._event_ids[kept], self._numbers[kept], self._slots[kept]
        self._add(event_ids, keys)

    def forget(self, event_ids: np.ndarray) -> None:
        rows = self._rows(event_ids)
        numbers = self._numbers[rows]
        self._index.retire(numbers[numbers >= 0])
        self._numbers[rows] = self._slots[rows] = -1

    def unfiled(self, event_ids: np.ndarray) -> np.ndarray:
        rows = self._rows(event_ids)
        return event_ids[self._numbers[rows] < 0]

    def candidates(
        self, keys: np.ndarray, limit: int, but: np.ndarray = _NO_EVENTS
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The events that the keys find, their profiles, and pairs of a position among those and a key."""
        # Old look-alikes would crowd out the news, so an index that has any looks further down each list.
        hits = HITS * (1 + (self._newest_article > RECENT_ARTICLES))
        queries, numbers, likeness = self._index.nearest(keys, hits=hits)
        found, standing = self._filed["event_id"][numbers], self._filed["standing"][numbers]
        newest = standing["newest"].astype(np.int64)
        age = np.minimum(np.abs(newest - keys["standing"]["newest"][queries]), self._newest_article - newest)
        likeness = (likeness - _COST_OF_AGE * (age > RECENT_ARTICLES)).clip(min=0)
        is_far = (age > RECENT_ARTICLES) & (self._cached_slots(found) < 0) & ~np.isin(found, but)
        reads = np.minimum(standing["articles"], SAMPLED_MENTIONS)
        budget = max(_READS_FOR_A_KEY * len(keys), _LEAST_READS)
        afforded = _likeliest(found[is_far], likeness[is_far], reads[is_far], budget)
        offers = np.flatnonzero(~is_far | np.isin(found, afforded))
        offers = offers[ranks(queries[offers], likeness[offers]) < limit]
        queries, found = queries[offers], found[offers]
        event_ids, profiles = self.profiles(np.setdiff1d(found, but))
        alive = np.isin(found, event_ids)
        return event_ids, profiles, np.stack([np.searchsorted(event_ids, found[alive]), queries[alive]], axis=1)

    def profiles(self, event_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of these events that have a profile, in order, and the profiles."""
        slots = self._cached_slots(event_ids)
        is_cached = slots >= 0
        found, profiles = event_ids[is_cached], self._cache.take(slots[is_cached])
        # One that is still in use gets a new place before its own is taken.
        is_fading = (slots[is_cached] - self._next_slot) % CACHED_PROFILES < CACHED_PROFILES // 4
        self._keep(found[is_fading], profiles[is_fading])
        if not is_cached.all():
            recalled = self._recall(event_ids[~is_cached])
            self._keep(*recalled)
            found, profiles = np.append(found, recalled[0]), np.append(profiles, recalled[1])
        order = np.argsort(found)
        return found[order], profiles.take(order)

    def _add(self, event_ids: np.ndarray, keys: np.ndarray) -> None:
        first, end, rows = self._index.count, self._index.count + len(keys), self._rows(event_ids)
        self._numbers[rows] = np.arange(first, end)
        if end > len(self._filed):
            self._filed = np.append(self._filed, np.zeros(end + end // 4 - len(self._filed), _FILED))
        self._filed["event_id"][first:end], self._filed["standing"][first:end] = event_ids, keys["standing"]
        self._newest_article = int(keys["standing"]["newest"].max(initial=self._newest_article))
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            self._index.add(keys[start : start + _KEYS_AT_ONCE])
            self._index.shorten(lambda numbers: worth(self._filed["standing"][numbers], self._newest_article))

    def _cached_slots(self, event_ids: np.ndarray) -> np.ndarray:
        rows = self._rows(event_ids)
        slots = self._slots[rows]
        return np.where(self._cached_events[slots] == event_ids, slots, -1)

    def _keep(self, event_ids: np.ndarray, profiles: np.ndarray) -> None:
        """Cache these, in place of those that were cached first."""
        event_ids, profiles = event_ids[-CACHED_PROFILES:], profiles[-CACHED_PROFILES:]
        slots, rows = (self._next_slot + np.arange(len(event_ids))) % CACHED_PROFILES, self._rows(event_ids)
        self._next_slot += len(slots)
        self._cache[slots], self._cached_events[slots], self._slots[rows] = profiles, event_ids, slots

    def _rows(self, event_ids: np.ndarray) -> np.ndarray:
        """Where these stand in `_event_ids`, which takes those that it lacks."""
        rows = np.searchsorted(self._event_ids, event_ids)
        is_new = rows == np.searchsorted(self._event_ids, event_ids, side="right")
        if not is_new.any():
            return rows
        new = np.unique(event_ids[is_new])
        places = np.searchsorted(self._event_ids, new)
        self._event_ids = np.insert(self._event_ids, places, new)
        self._numbers, self._slots = np.insert(self._numbers, places, -1), np.insert(self._slots, places, -1)
        return np.searchsorted(self._event_ids, event_ids)


def _likeliest(event_ids: np.ndarray, likeness: np.ndarray, costs: np.ndarray, budget: float) -> np.ndarray:
    """The events of the best offers, as far as the budget goes."""
    order = np.argsort(-likeness, kind="stable")
    best = order[np.sort(np.unique(event_ids[order], return_index=True)[1])]
    return event_ids[best[np.cumsum(costs[best]) <= budget]]
