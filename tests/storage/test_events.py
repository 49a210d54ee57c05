import numpy as np

from storage.events import Moves, inherit_ids, move_mentions
from storage.titles import event_title
from tests.rows import column, events_of_mentions


def test_the_larger_part_keeps_the_id():
    old = np.array([1, 1, 1, 2, 3, 3, 0])
    assert inherit_ids(old, np.array([5, 6, 6, 7, 7, 7, 8]), 10).tolist() == [11, 1, 1, 3, 3, 3, 12]


def test_random_regroupings_keep_history_aliases_and_changes_true(sample_index):
    random = np.random.default_rng(3)
    history = []
    for _ in range(6):
        ids, old = np.array(list(events_of_mentions(sample_index).items())).T
        labels = np.where(random.random(len(old)) < 0.4, random.choice(old[:60], len(old)), old)
        labels = np.where(random.random(len(old)) < 0.05, -labels, labels)
        with sample_index.local() as workspace, workspace.store.write() as transaction:
            move_mentions(transaction, Moves(ids, old, inherit_ids(old, labels, transaction.counter("event"))), "test")
        history.append((transaction.now, events_of_mentions(sample_index)))
    assert sample_index.check() == []

    for moment, events in history:
        past = sample_index.sql("FROM events_as_of(?)", [moment]).to_pydict()
        assert dict(zip(past["mention_id"], past["event_id"], strict=True)) == events
    current = set()
    for change in sample_index.sql("FROM changes ORDER BY seq").to_pylist():
        assert (change["event_id"] in current) != (change["kind"] == "created")
        assert change["other_event_id"] in current | {None}
        if change["kind"] in ("created", "merged", "removed"):
            current ^= {change["event_id"]}
    assert current == set(column(sample_index, "SELECT event_id FROM events"))
    assert set(column(sample_index, "SELECT current_event(event_id) FROM changes")) == current


def test_a_title_holds_its_mention_and_stays_short():
    random = np.random.default_rng(0)
    for _ in range(300):
        before, after = (
            " ".join(random.choice(["word", "a,", "longer-word", "\n"], random.integers(60))) for _ in "ab"
        )
        text = f"{before} EXPLODED {after}"
        title = event_title(text, 0, len(text), len(before) + 1, len(before) + 9, main=False, in_title=False)
        assert "EXPLODED" in title and len(title) <= 170 and "\n" not in title


def test_a_title_drops_the_dateline():
    text = "LONDON (Reuters) - Shares fell sharply."
    assert event_title(text, 0, len(text), 26, 30, main=False, in_title=False) == "Shares fell sharply"
