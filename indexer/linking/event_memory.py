"""What the linker remembers of events: every event's key, and the profiles that were used last."""

from collections.abc import Callable

import numpy as np

from indexer.linking.profiles import PROFILE
from indexer.linking.search import KeyIndex

CACHED_PROFILES = 100_000
_NO_EVENTS = np.zeros(0, np.int64)
# Given event ids: those of them that still have a profile, and the profiles, made anew from their mentions.
Recall = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class EventMemory:
    def __init__(self, recall: Recall) -> None:
        self._recall = recall
        self._index = KeyIndex()
        self._events = np.zeros(0, np.int64)  # by key number
        self._numbers, self._slots = np.zeros((2, 0), np.int32)  # by event id; -1 for none
        self._cache, self._cached_events = np.zeros(CACHED_PROFILES, PROFILE), np.zeros(CACHED_PROFILES, np.int64)
        self._next_slot = 0

    def file(self, event_ids: np.ndarray, keys: np.ndarray, profiles: np.ndarray | None = None) -> None:
        """Make these events findable by these keys, and no longer by their old ones."""
        self.forget(event_ids)
        numbers = self._numbers[event_ids] = self._index.add(keys)
        self._events = _grown(self._events, self._index.count)
        self._events[numbers] = event_ids
        if profiles is not None:
            self._keep(event_ids, profiles)

    def forget(self, event_ids: np.ndarray) -> None:
        self._make_room(event_ids)
        numbers = self._numbers[event_ids]
        self._index.retire(numbers[numbers >= 0])
        self._numbers[event_ids] = self._slots[event_ids] = -1

    def candidates(
        self, keys: np.ndarray, limit: int, but: np.ndarray = _NO_EVENTS
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The events that the keys find, their profiles, and pairs of a position among those and a key."""
        queries, numbers, _ = self._index.nearest(keys, limit)
        found = self._events[numbers]
        event_ids, profiles = self.profiles(np.setdiff1d(found, but))
        alive = np.isin(found, event_ids)
        return event_ids, profiles, np.stack([np.searchsorted(event_ids, found[alive]), queries[alive]], axis=1)

    def profiles(self, event_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of these events that have a profile, in order, and the profiles."""
        self._make_room(event_ids)
        slots = self._slots[event_ids]
        is_cached = (slots >= 0) & (self._cached_events[slots] == event_ids)
        found, profiles = event_ids[is_cached], self._cache.take(slots[is_cached])
        if not is_cached.all():
            recalled = self._recall(event_ids[~is_cached])
            self._keep(*recalled)
            found, profiles = np.append(found, recalled[0]), np.append(profiles, recalled[1])
        order = np.argsort(found)
        return found[order], profiles.take(order)

    def _keep(self, event_ids: np.ndarray, profiles: np.ndarray) -> None:
        """Cache these, in place of those that were cached first."""
        event_ids, profiles = event_ids[-CACHED_PROFILES:], profiles[-CACHED_PROFILES:]
        slots = (self._next_slot + np.arange(len(event_ids))) % CACHED_PROFILES
        self._next_slot += len(slots)
        self._cache[slots], self._cached_events[slots], self._slots[event_ids] = profiles, event_ids, slots

    def _make_room(self, event_ids: np.ndarray) -> None:
        size = event_ids.max(initial=0) + 1
        self._numbers, self._slots = _grown(self._numbers, size), _grown(self._slots, size)


def _grown(values: np.ndarray, size: int) -> np.ndarray:
    return (
        values
        if size <= len(values)
        else np.append(values, np.full(size + len(values) // 4 - len(values), -1, values.dtype))
    )
