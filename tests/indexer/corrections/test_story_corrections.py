import random

import pytest

from indexer.errors import ConflictError, NotFoundError, UsageError
from tests.news import event_of, mention_of, report, reports, story_of
from tests.rows import column


def groups(index):
    return sorted(
        column(index, "SELECT string_agg(external_id, ' ' ORDER BY external_id) FROM articles GROUP BY story_id")
    )


def ids(index, *names):
    return [index.article(name)["article_id"] for name in names]


def test_a_moved_article_stays_with_its_copies_until_the_move_is_undone(index):
    index.add([*reports("quake", 3), *reports("bank", 2), report("quake", 2, id="copy", source="Copier")])
    before = groups(index)
    move = index.move_articles(ids(index, "quake2"), story_of(index, "bank0"), author="ann")
    assert groups(index) == ["bank0 bank1 copy quake2", "quake0 quake1"] and move["moved_articles"] == 2
    index.add([report("quake", 3), report("bank", 2)])
    for repair in (lambda: None, lambda: index.recluster(graph=False), index.reindex):
        repair()
        assert groups(index) == ["bank0 bank1 bank2 copy quake2", "quake0 quake1 quake3"]
    index.forget(["quake3", "bank2"])
    assert index.undo(move["correction_id"], author="bob")["undone_by"] == "bob"
    assert groups(index) == before and index.check() == []


def test_merged_stories_stay_one_and_come_apart_under_their_old_ids(index):
    index.add([*reports("quake", 3, title="Quake"), *reports("bank", 2, title="Bank")])
    quake, bank = story_of(index, "quake0"), story_of(index, "bank0")
    merge = index.merge_stories(bank, quake)
    assert (merge["story_id"], merge["title"], merge["other_title"]) == (quake, "Quake", "Bank")
    index.add([report("bank", 2)])
    index.recluster(graph=False, full=True)
    assert len(groups(index)) == 1 and index.story(bank)["story_id"] == quake

    move = index.move_articles(ids(index, "bank1"))
    index.recluster(graph=False, full=True)
    assert groups(index) == ["bank0 bank2 quake0 quake1 quake2", "bank1"]
    with pytest.raises(ConflictError, match="correction 2, a move"):
        index.undo(merge["correction_id"])
    index.undo(move["correction_id"])
    index.undo(merge["correction_id"])
    assert index.story(bank)["story_id"] == story_of(index, "bank0") != quake
    index.recluster(graph=False)
    assert groups(index) == ["bank0 bank1 bank2", "quake0 quake1 quake2"] and index.check() == []


@pytest.mark.parametrize("seed", range(3))
def test_reclustering_keeps_whatever_people_decided(index, seed):
    index.add([*reports("quake", 4), *reports("bank", 3), *reports("strike", 3)])
    draw = random.Random(seed)
    for _ in range(10):
        stories = column(index, "SELECT story_id FROM stories ORDER BY 1")
        home, *others = draw.sample(stories, len(stories))
        members = column(index, "SELECT article_id FROM articles WHERE story_id = ? ORDER BY 1", home)
        moved = draw.sample(members, draw.randint(1, min(2, len(members))))
        if others and draw.random() < 0.2:
            index.merge_stories(home, others[0])
        elif targets := others + [None] * (len(moved) < len(members)):
            index.move_articles(moved, draw.choice(targets))
        decided = groups(index)
        index.recluster(graph=False, full=True)
        assert groups(index) == decided
    assert index.check() == []


def test_what_cannot_be_done_changes_nothing(index):
    index.add([*reports("quake", 2), report("bank", 0)])
    for error, attempt in [
        (UsageError, lambda: index.merge_stories(1, 1)),
        (UsageError, lambda: index.move_articles([])),
        (UsageError, lambda: index.move_articles([1, 2])),
        (UsageError, lambda: index.move_articles([1, 3])),
        (UsageError, lambda: index.move_articles(1, 1)),
        (NotFoundError, lambda: index.move_articles(10**30, 1)),
        (NotFoundError, lambda: index.move_articles(1, 9)),
        (NotFoundError, lambda: index.merge_stories(1, 9)),
    ]:
        with pytest.raises(error):
            attempt()
    assert groups(index) == ["bank0", "quake0 quake1"] and len(index.corrections()) == 0


@pytest.mark.parametrize("text_only", [False, True])
def test_a_merge_shows_what_each_side_was_until_that_is_forgotten(index, text_only):
    index.add([*reports("quake", 2), report("bank", 0)])
    events = [index.event(event_of(index, name)) for name in ("quake0", "bank0")]
    index.merge(*(event["event_id"] for event in events))
    [merge] = index.corrections().to_pylist()
    assert [merge["title"], merge["other_title"]] == [event["title"] for event in events]
    assert (merge["moved_articles"], merge["other_articles"]) == (1, 2)
    index.forget("bank0", text_only=text_only, scrub=False)
    assert index.corrections()["other_title"].to_pylist() == [None]


def test_the_likeliest_duplicate_is_offered_first_unless_a_person_parted_them(index):
    index.add([*reports("quake", 3), *reports("bank", 2)])
    split = index.split(mention_of(index, "quake2"))
    event, twin = split["other_event_id"], split["event_id"]
    assert twin not in index.duplicates(event)["event_id"].to_pylist()
    with index.local() as workspace, workspace.store.write() as transaction:  # as if the model had missed the link
        transaction.execute("DELETE FROM _store.constraints; DELETE FROM _store.pairs")
    assert index.duplicates(event)["event_id"].to_pylist() == [twin]
