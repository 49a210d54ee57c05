import numpy as np
import pytest

from indexer.linking import event_memory, search
from indexer.linking.event_memory import EventMemory
from indexer.linking.search import KeyIndex, keys_of
from tests.profiles import random_mentions, reports_of


def found_pairs(index, keys, limit, **options):
    return set(zip(*(column.tolist() for column in index.nearest(keys, limit, **options)[:2]), strict=True))


def test_old_events_are_found_whatever_was_added_since():
    old, late = reports_of(np.tile(np.arange(50), 2), np.repeat([1, 90_000], 50)).reshape(2, 50)
    index = KeyIndex()
    index.add(keys_of(old))
    assert found_pairs(index, keys_of(late), 1) == {(number, number) for number in range(50)}
    # Other happenings that name the same people and places, up to the latest news.
    others = np.tile(old, 200)
    others["vectors"] = np.random.default_rng(0).normal(0, 30, others["vectors"].shape).clip(-127, 127)
    for keys in np.split(keys_of(others, np.arange(80_000, 90_000)), 10):
        index.add(keys)
    assert found_pairs(index, keys_of(late), 1) == {(number, number) for number in range(50)}


@pytest.mark.parametrize(("article_id", "is_found"), [(1_000, True), (1_100, True), (9_000, False)])
def test_a_report_with_no_term_in_common_is_found_only_among_the_latest_news(article_id, is_found):
    first, translation = reports_of(np.zeros(2, int), [1_000, article_id]).reshape(2, 1)
    translation["terms"] += np.uint32(7 << 8) * (translation["terms"] > 0)
    index = KeyIndex()
    index.add(keys_of(first))
    assert bool(found_pairs(index, keys_of(translation), 5)) == is_found


@pytest.mark.parametrize("seed", range(4))
def test_a_search_gives_the_current_keys_that_share_a_list_and_never_a_retired_one(seed):
    random, index, current = np.random.default_rng(seed), KeyIndex(), set()
    events = random_mentions(seed, 120)
    events["mentions"][::2] = 2
    keys = keys_of(events, 1_000 * np.arange(120))
    lists = [set(own) - {0} for own in keys["lists"].tolist()]
    few = [set(own) - {0} for own in keys["lists"][:, search._LISTS_OF_A_MENTION].tolist()]
    filed = [lists[number] if count > 1 else few[number] for number, count in enumerate(events["mentions"])]
    for part in np.split(keys, np.sort(random.integers(120, size=8))):
        current |= set(index.add(part).tolist())
        retired = random.permutation(index.count)[:6]
        index.retire(retired)
        current -= set(retired.tolist())
        expected = {(query, number) for query in range(120) for number in current if lists[query] & filed[number]}
        assert found_pairs(index, keys, 120, hits=120) == expected
    assert np.bincount(index.nearest(keys, 3)[0]).max() == 3


@pytest.fixture
def stored(monkeypatch):
    """A memory with room for eight profiles, the profiles behind it by event id, and what it has asked for."""
    monkeypatch.setattr(event_memory, "CACHED_PROFILES", 8)
    profiles, asked = {}, []

    def recall(event_ids):
        asked.extend(event_ids.tolist())
        found = [event_id for event_id in event_ids.tolist() if event_id in profiles]
        return np.array(found, np.int64), np.array([profiles[one] for one in found], event_memory.PROFILE)

    return EventMemory(recall), profiles, asked


@pytest.mark.parametrize("seed", range(4))
def test_the_cache_never_gives_an_old_profile_or_that_of_another_event(stored, seed):
    (memory, profiles, _), random = stored, np.random.default_rng(seed)
    versions = random_mentions(seed, 400)
    for step in range(60):
        event_ids = 1 + random.permutation(30)[: random.integers(12)]
        if random.random() < 0.25:
            memory.forget(event_ids)
            for event_id in event_ids.tolist():
                profiles.pop(event_id, None)
        else:
            fresh = random.permutation(versions)[: len(event_ids)]
            profiles |= zip(event_ids.tolist(), fresh, strict=True)
            memory.file(event_ids, keys_of(fresh), fresh if step % 3 else None)
        wanted = 1 + random.permutation(40)[:10]
        found, own = memory.profiles(wanted)
        assert found.tolist() == sorted(profiles.keys() & wanted.tolist())
        assert own["mention"].tolist() == [profiles[event_id]["mention"] for event_id in found.tolist()]


def test_only_profiles_that_left_the_cache_are_made_anew(stored):
    (memory, profiles, asked), mentions, event_ids = stored, random_mentions(0, 10), np.arange(1, 11)
    profiles |= zip(event_ids.tolist(), mentions, strict=True)
    memory.file(event_ids, keys_of(mentions), mentions)
    for _ in range(2):
        memory.profiles(np.array([1, 9, 10]))
    assert asked == [1]


def test_an_event_is_offered_by_its_last_key_and_only_while_it_lives(stored):
    (memory, profiles, _), mentions = stored, reports_of(np.arange(5), 10_000 * np.arange(5))
    keys = keys_of(mentions)
    profiles |= {7: mentions[4], 9: mentions[2]}
    memory.file(np.array([7, 8, 9, 10]), keys[:4])
    memory.file(np.array([7]), keys[4:])
    memory.forget(np.array([8]))

    def offers(**options):
        event_ids, _, pairs = memory.candidates(keys, 5, **options)
        return {query: event_ids[place] for place, query in pairs.tolist()}

    assert offers() == {2: 9, 4: 7}
    assert offers(but=np.array([9])) == {4: 7}


def test_the_lists_of_common_terms_keep_the_latest_and_the_most_reported_events(stored, monkeypatch):
    monkeypatch.setattr(search, "LONGEST_LIST", 40)
    (memory, profiles, _), alike = stored, reports_of(np.zeros(600, int), 1_000 * np.arange(600))
    alike["mentions"], alike["articles"] = 2, 2
    alike["mentions"][5] = alike["articles"][5] = 500
    profiles |= enumerate(alike)
    for event_ids in np.split(np.arange(600), 20):
        memory.file(event_ids, keys_of(alike[event_ids]))
    held = set(memory._index.nearest(keys_of(alike[-1:]), hits=600)[1].tolist())
    assert {5, *range(580, 600)} <= held and len(held) <= 40


def test_few_old_profiles_are_made_anew_but_all_recent_ones(stored, monkeypatch):
    monkeypatch.setattr(event_memory, "_LEAST_READS", 0)
    (memory, profiles, asked), event_ids = stored, np.arange(1, 41)
    mentions = reports_of(np.arange(40), np.where(event_ids <= 30, 1, 90_000))
    profiles |= zip(event_ids.tolist(), mentions, strict=True)
    memory.file(event_ids, keys_of(mentions))
    found = memory.candidates(keys_of(mentions, 90_001), 5)[0].tolist()
    assert found == asked and found[10:] == list(range(31, 41))
