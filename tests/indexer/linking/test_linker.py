"""Chains and streaming, with a judge that knows the truth."""

import numpy as np
import pytest

from indexer.linking.event_memory import EventMemory
from indexer.linking.linker import chains_of, link
from indexer.linking.merging import Threshold
from indexer.linking.search import keys_of
from tests.profiles import judge_by, partition, reports_of


def streamed(mentions, labels, articles_at_once):
    memory, judge = EventMemory(lambda _: pytest.fail("an event was not cached")), judge_by(labels)
    events = np.zeros(len(mentions), np.int64)
    batches = mentions["article_id"] // articles_at_once
    for batch in (batches == number for number in np.unique(batches)):
        chains = chains_of(mentions[batch], judge, 0.5)
        linked = link(chains, np.ones(len(chains.keys), bool), memory, judge, Threshold(0.5), events.max() + 1)
        memory.file(linked.changed_ids, keys_of(linked.profiles), linked.profiles)
        events[batch] = linked.event_ids[chains.of_mention]
    return events, memory


@pytest.mark.parametrize("seed", range(4))
def test_a_chain_is_the_mentions_of_one_event_in_one_article(seed):
    # One article is longer than the stretch in which a mention looks back.
    labels, articles = np.random.default_rng(seed).integers(4, size=400), np.arange(400).clip(max=100) // 10
    chains = chains_of(reports_of(labels, articles), judge_by(labels), 0.5)
    assert partition(chains.of_mention) == partition(articles * 4 + labels)
    assert chains.profiles["mentions"].tolist() == np.bincount(chains.of_mention).tolist()


@pytest.mark.parametrize("articles_at_once", [1, 4])
def test_a_stream_gives_each_happening_one_event_and_numbers_them_without_gaps(articles_at_once):
    labels = np.random.default_rng(0).integers(30, size=120)
    events, memory = streamed(reports_of(labels, np.arange(120) // 3), labels, articles_at_once)
    assert partition(events) == partition(labels)
    event_ids, profiles = memory.profiles(np.arange(1, len(set(labels)) + 1))
    assert profiles["mentions"].tolist() == np.bincount(events)[event_ids].tolist()


def test_a_chain_that_fits_two_events_joins_one_and_the_memory_learns_nothing():
    mentions = reports_of(np.zeros(4, int), np.arange(4))
    events, memory = streamed(mentions[:2], np.arange(4), 1)
    anything = judge_by(np.zeros(4))
    linked = link(chains_of(mentions[2:], anything, 0.5), np.array([False, True]), memory, anything, Threshold(0.5), 3)
    assert linked.event_ids[0] == 0
    assert [linked.event_ids[1]] == linked.changed_ids.tolist() < [3]
    assert linked.links[["small", "large"]].tolist() == [(3, linked.event_ids[1] - 1)]
    assert memory.profiles(events)[1]["mentions"].tolist() == [1, 1]
