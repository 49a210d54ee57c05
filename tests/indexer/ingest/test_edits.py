import random

import numpy as np

from storage.corrections import add_constraints
from storage.events import Moves, move_mentions
from tests.rows import column, events_of_mentions, marked, value

QUAKE = "A strong [earthquake] struck Valdora on Monday."
RESCUE = "Soldiers [rescued] forty people from the ruins of a hotel."
VISIT = "The president will [visit] the town on Friday."


def test_unchanged_mentions_keep_their_ids_events_and_links(sample_index, sample_articles):
    article = sample_articles[1]
    mine = "FROM mentions JOIN articles USING (article_id) WHERE external_id = 'sample-002' AND field = 'text'"

    def state():
        mentions = set(
            zip(*sample_index.sql(f"SELECT mention_id, event_id, phrase {mine}").to_pydict().values(), strict=True)
        )
        return mentions, sample_index.sql("FROM links").to_pylist()

    mentions, links = state()
    summary = sample_index.add([article | {"text": "This report was updated at noon. " + article["text"]}])
    mentions_after, links_after = state()
    kept = {mention[0] for mention in mentions & mentions_after}
    assert summary.updated == 1 and len(kept) >= len(mentions) - 1 > 0  # the detector may waver on one
    lost = {mention[0] for mention in mentions} - kept
    assert all(link in links_after for link in links if not lost & {link["mention_a"], link["mention_b"]})
    assert value(sample_index, "SELECT count(*) FROM articles") == len(sample_articles)
    assert sample_index.check() == []


def test_a_correction_outlives_rewording_removal_and_return(index):
    index.add([marked(f"{QUAKE} {RESCUE}", id="a"), marked(VISIT, id="b")])
    _, rescue, visit = column(index, "SELECT mention_id FROM mentions ORDER BY 1")
    events = events_of_mentions(index)
    with index.local() as workspace, workspace.store.write() as transaction:
        add_constraints(transaction, 1, np.array([[rescue, visit]]), must_link=True)
        move_mentions(transaction, Moves(*np.array([[rescue], [events[rescue]], [events[visit]]])), "user")

    for text, present in [
        (f"{QUAKE} {RESCUE.replace('forty', 'fifty')}", True),
        (QUAKE, False),
        (f"{RESCUE} {QUAKE}", True),
    ]:
        index.add([marked(text, id="a")])
        events = events_of_mentions(index)
        assert (events.get(rescue) == events[visit]) == present
        assert index.check() == []
    index.reindex()
    events = events_of_mentions(index)
    assert events[rescue] == events[visit] and index.check() == []


def test_random_edits_and_deletions_keep_the_index_sound(index, sample_articles):
    chance = random.Random(5)
    pool = sample_articles[:8]
    for _ in range(8):
        versions = []
        for article in chance.choices(pool, k=6):
            sentences = chance.choice([article, article, pool[0]])["text"].split(". ")
            kept = [sentence for sentence in sentences if chance.random() < 0.85]
            versions.append(article | {"text": ". ".join(kept)})
        index.add(versions)
        index.forget([chance.choice(column(index, "SELECT article_id FROM articles"))], text_only=chance.random() < 0.3)
        assert index.check() == []
    assert value(index, "SELECT max(revision) FROM articles") > 1
