"""The linker's memory of an index's events, kept in step with the store for any number of threads."""

import threading

import numpy as np
import pyarrow as pa

from indexer.batches import EncodingSource
from indexer.linking.article_memory import records, stored_blobs
from indexer.linking.event_memory import EventMemory
from indexer.linking.linker import Chains, Linked, link
from indexer.linking.merging import Judge, Threshold
from indexer.linking.profiles import PROFILE, named_profiles
from indexer.linking.sampling import sampled_profiles
from indexer.linking.search import KEY, keys_of, worth

# Once there are a quarter more keys than this, those that are worth least go, and their events lie dormant.
MOST_KEYS = 600_000
# A rolling window retires keys as fast as it files them. Those are freed once they outnumber the others by this many.
SPARE_KEYS = 50_000
_EVENTS_AT_ONCE = 20_000
_ARTICLES_AT_ONCE = 2_000


class KnownEvents:
    def __init__(self, source: EncodingSource) -> None:
        self._source = source
        self._loaded: EventMemory | None = None
        self._lock = threading.RLock()

    def link(
        self, chains: Chains, chosen: np.ndarray, judge: Judge, threshold: Threshold, next_event_id: int
    ) -> Linked:
        with self._lock:
            return link(chains, chosen, self._memory, judge, threshold, next_event_id)

    def learn(self, linked: Linked, newest_article_id: int) -> np.ndarray:
        """Remember what linking did to its events, and return their keys. `rewind` if those are not committed."""
        keys = keys_of(linked.profiles, newest_article_id)
        with self._lock:
            self._memory.file(linked.changed_ids, keys, linked.profiles)
        return keys

    def catch_up(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Learn of the events that changed without the linker, if any did. Returns those that live, and their keys."""
        with self._lock:
            memory, stale = self._memory, self._source.stale_events()
            if not len(stale):
                return None
            memory.forget(stale)
            renewed = []
            for part in np.array_split(stale, -(-len(stale) // _EVENTS_AT_ONCE)):
                event_ids, profiles, newest = self._made_anew(part)
                renewed.append((event_ids, keys_of(profiles, newest)))
                memory.file(*renewed[-1], profiles)
            event_ids, keys = map(np.concatenate, zip(*renewed, strict=True))
            return event_ids, keys

    def thin(self) -> tuple[np.ndarray, int] | None:
        """Drop keys if there are too many. Returns their events, and the last article that reported any of those."""
        with self._lock:
            if self._memory.key_count <= min(MOST_KEYS * 5 // 4, 2 * self._memory.current_key_count + SPARE_KEYS):
                return None
            event_ids, keys = self._stored_keys()
            kept = worthiest(keys["standing"])
            self._memory.refile(event_ids[kept], keys[kept])
            return event_ids[~kept], int(keys["standing"]["newest"][~kept].max(initial=0))

    def wake(self, event_ids: np.ndarray, newest_article_id: int) -> tuple[np.ndarray, np.ndarray]:
        """Make the dormant ones among these findable again. Returns them, and their keys."""
        with self._lock:
            event_ids, profiles = self.profiles(self._memory.unfiled(event_ids))
            keys = keys_of(profiles, newest_article_id)
            self._memory.file(event_ids, keys, profiles)
            return event_ids, keys

    def near(self, profiles: np.ndarray, limit: int, but: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The events that these profiles find, their profiles, and pairs of a position in each."""
        keys = keys_of(profiles)
        with self._lock:
            return self._memory.candidates(keys, limit, but)

    def profile(self, event_id: int, but: int = 0) -> np.ndarray:
        """The profile of an event without one of its mentions, in an array that is empty if nothing is left."""
        return self._made_anew(np.array([event_id]), but)[1]

    def profiles(self, event_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of these events that have a profile, and the profiles, made anew from their mentions."""
        return self._made_anew(event_ids)[:2]

    def mention_profiles(self, mentions: pa.Table) -> np.ndarray:
        """In order, for those of these `mention_id, article_id, ordinal` whose articles still have their vectors."""
        mention_ids, articles, ordinals = (
            mentions[name].to_numpy() for name in ("mention_id", "article_id", "ordinal")
        )
        profiles, distinct = np.zeros(len(mentions), PROFILE), np.unique(articles)
        for start in range(0, len(distinct), _ARTICLES_AT_ONCE):
            blobs = stored_blobs(self._source, distinct[start : start + _ARTICLES_AT_ONCE])
            rows = np.flatnonzero(np.isin(articles, list(blobs)))
            profiles[rows] = named_profiles(blobs, articles[rows], ordinals[rows])
        profiles["mention"] = mention_ids
        return profiles[profiles["mentions"] > 0]

    def rewind(self) -> None:
        with self._lock:
            self._loaded = None

    @property
    def _memory(self) -> EventMemory:
        if self._loaded is None:
            memory = EventMemory(self.profiles)
            memory.refile(*self._stored_keys())
            self._loaded = memory
        return self._loaded

    def _stored_keys(self) -> tuple[np.ndarray, np.ndarray]:
        stored = self._source.event_keys()
        return stored["event_id"].to_numpy(), records(stored["key"], KEY)

    def _made_anew(self, event_ids: np.ndarray, but: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those of the events that have a profile, the profiles, and the newest article of each."""
        members = self._source.members(event_ids)
        members = members.filter(members["mention_id"].to_numpy() != but)
        ids, articles, events = (members[name].to_numpy() for name in ("mention_id", "article_id", "event_id"))
        found, profiles = sampled_profiles(
            ids, articles, events, lambda rows: self.mention_profiles(members.take(rows))
        )
        newest, is_found = np.zeros(len(found), np.int64), np.isin(events, found)
        np.maximum.at(newest, np.searchsorted(found, events[is_found]), articles[is_found])
        return found, profiles, newest


def worthiest(standing: np.ndarray) -> np.ndarray:
    """A mask of the keys that stay."""
    kept = np.zeros(len(standing), bool)
    kept[np.argsort(-worth(standing, standing["newest"].max(initial=0)), kind="stable")[:MOST_KEYS]] = True
    return kept
