import json
import random
import shutil
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pytest

from indexer import Index
from indexer.errors import ConflictError, NotFoundError, UsageError
from indexer.recluster.job import apply_repair, read_region
from jobs.evaluation.corpus import read_corpus
from storage.events import Moves, move_mentions
from tests.news import event_of, mention_of, report, reports
from tests.rows import column, contents, events_of_mentions, value


@pytest.fixture(scope="module")
def _news_file(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("news") / "news.duckdb", workers=0) as index:
        index.add(reports("quake", 4) + reports("strike", 2) + reports("bank", 2))
        assert value(index, "SELECT count(*) FROM events") == 3
    return index.path


@pytest.fixture
def news(_news_file, tmp_path):
    with Index(shutil.copy(_news_file, tmp_path), workers=0) as index:
        yield index


def together(index, *names):
    return len({event_of(index, name) for name in names}) == 1


def test_corrections_outlast_everything(news):
    news.split([mention_of(news, "quake3")], note="another quake")
    news.merge(event_of(news, "strike0"), event_of(news, "bank0"))
    edited = report("quake", 3)
    edited["text"] = "Update. " + edited["text"].replace("strong", "severe")
    edited["mentions"] = [{edge: offset + 8 for edge, offset in edited["mentions"][0].items()}]
    for step in (
        lambda: news.add([report("quake", 4), report("bank", 2)]),
        lambda: news.add([edited]),
        lambda: news.recluster(full=True),
        news.reindex,
        lambda: news.forget(["quake0", "strike0"]),
        lambda: news.recluster(full=True, graph=False),
    ):
        step()
        assert not together(news, "quake3", "quake1") and together(news, "quake1", "quake2")
        assert together(news, "strike1", "bank0", "bank1") and news.check() == []


def test_a_correction_outlasts_a_recluster_that_was_already_running(news):
    with news.local() as workspace:
        with workspace.store.read() as session:
            region, seq = read_region(session, list(events_of_mentions(news).values())), session.counter("change")
        repair = workspace.engine().repair(region, graph=False)
        news.split(mention_of(news, "quake3"))
        news.merge(event_of(news, "strike0"), event_of(news, "bank0"))
        with workspace.store.write() as transaction:
            apply_repair(transaction, region, repair, seq)
    assert not together(news, "quake3", "quake0") and together(news, "strike0", "strike1", "bank0", "bank1")


def test_contradictions_are_refused_and_change_nothing(news):
    news.split([mention_of(news, "quake2"), mention_of(news, "quake3")], author="Ada")
    merge = news.merge(event_of(news, "quake3"), event_of(news, "bank0"))
    before = contents(news)
    with pytest.raises(ConflictError, match="correction 1, a split .* by Ada"):
        news.merge(event_of(news, "bank0"), event_of(news, "quake0"))
    with pytest.raises(ConflictError, match="correction 1"):
        news.split([mention_of(news, "quake2")])
    with pytest.raises(ConflictError, match="correction 2"):
        news.split([mention_of(news, "bank0"), mention_of(news, "bank1")])
    with pytest.raises(UsageError, match="one event already"):
        news.merge(merge["event_id"], merge["other_event_id"])
    with pytest.raises(UsageError, match="leave a mention behind"):
        news.split([mention_of(news, "strike0"), mention_of(news, "strike1")])
    with pytest.raises(UsageError, match="different events"):
        news.split([mention_of(news, "strike0"), mention_of(news, "quake0")])
    for attempt in (lambda: news.split([10**30]), lambda: news.merge(1, 999), lambda: news.undo(9)):
        with pytest.raises(NotFoundError):
            attempt()
    assert contents(news) == before and len(news.corrections()) == 2

    stray = news.split([mention_of(news, "bank1")])
    assert together(news, "quake3", "bank0") and not together(news, "bank0", "bank1")
    news.undo(stray["correction_id"])
    assert together(news, "quake3", "bank0", "bank1") and news.check() == []


def test_undo_and_history(news):
    then, was = datetime.now(UTC), events_of_mentions(news)
    quake, strike = event_of(news, "quake0"), event_of(news, "strike0")
    first = news.merge(strike, quake)
    assert (first["event_id"], first["other_event_id"]) == (quake, strike)
    assert "user" in column(news, "SELECT origin FROM links")
    second = news.merge(strike, event_of(news, "bank0"))
    with pytest.raises(ConflictError, match="correction 2"):
        news.undo(first["correction_id"])
    news.undo(second["correction_id"])
    assert news.undo(first["correction_id"])["undone"]
    with pytest.raises(UsageError, match="already"):
        news.undo(first["correction_id"])
    assert value(news, "SELECT count(*) FROM events") == 3 and together(news, "strike0", "strike1")
    assert news.event(strike)["event_id"] == event_of(news, "strike0")
    assert "user" not in column(news, "SELECT origin FROM links") and news.check() == []
    assert news.history(quake)["kind"].to_pylist() == ["split", "split", "merged", "merged", "created"]
    assert dict(zip(*news.sql("FROM events_as_of(?)", [then]).to_pydict().values(), strict=True)) == was


def test_undoing_a_split_never_fuses_two_events(news):
    split = news.split(mention_of(news, "quake3"))
    merge = news.merge(split["event_id"], event_of(news, "bank0"))
    with pytest.raises(ConflictError, match="correction 2"):
        news.undo(split["correction_id"])
    news.undo(merge["correction_id"])
    # Now it is the model that joins the mention to the other event.
    stray = [np.array([one]) for one in (mention_of(news, "quake3"), event_of(news, "quake3"), event_of(news, "bank0"))]
    with news.local() as workspace, workspace.store.write() as transaction:
        move_mentions(transaction, Moves(*stray), "recluster")
    news.undo(split["correction_id"])
    assert together(news, "quake3", "quake0") and not together(news, "quake0", "bank0") and news.check() == []


def test_a_move_is_one_correction_that_lasts_and_is_undone_as_one(news):
    before, stray = events_of_mentions(news), mention_of(news, "quake3")
    quake, strike, bank = (event_of(news, name) for name in ("quake0", "strike0", "bank0"))
    first = news.move(stray, bank)
    assert [first[key] for key in ("kind", "event_id", "other_event_id", "moved_mentions")] == [
        "move",
        bank,
        quake,
        [stray],
    ]
    news.recluster(full=True, graph=False)
    assert events_of_mentions(news) == before | {stray: bank}
    assert "put them together (correction 1)" in news.why(stray, mention_of(news, "bank0"))["verdict"]
    second = news.move(stray, strike)
    for attempt in (lambda: news.move(stray, quake), lambda: news.undo(first["correction_id"])):
        with pytest.raises(ConflictError):
            attempt()
    with pytest.raises(UsageError, match="already"):
        news.move(stray, strike)
    news.undo(second["correction_id"])
    news.undo(first["correction_id"])
    assert events_of_mentions(news) == before
    whole = news.move([mention_of(news, "bank0"), mention_of(news, "bank1")], strike)
    news.undo(whole["correction_id"])
    assert news.event(bank)["mentions"] == news.event(strike)["mentions"] == 2 and news.check() == []


def test_corrections_export_as_a_corpus(news, tmp_path):
    news.add([report("quake", 4, title="Séisme 🌍")])
    news.split([mention_of(news, "quake4")])
    news.undo(news.merge(event_of(news, "strike0"), event_of(news, "bank0"))["correction_id"])
    path = tmp_path / "corrections.jsonl"
    path.write_text("\n".join(map(json.dumps, news.export_corrections())))
    labelled = [(doc.text[m.start : m.end], m.event) for doc in read_corpus(path) for m in doc.mentions]
    assert labelled == [("struck", f"event-{event_of(news, f'quake{number}')}") for number in range(5)]


def test_any_run_of_corrections_leaves_a_sound_index(news):
    draw = random.Random(0)
    for _ in range(24):
        events = events_of_mentions(news)
        live = column(news, "SELECT correction_id FROM corrections WHERE undone IS NULL")
        with suppress(ConflictError, UsageError):
            match draw.choice(["merge", "split", "move", *["undo"] * bool(live)]):
                case "merge":
                    one, other = draw.sample(sorted(events), 2)
                    news.merge(events[one], events[other])
                    assert len({events_of_mentions(news)[mention] for mention in (one, other)}) == 1
                case "split":
                    chosen = draw.choice(sorted(events))
                    assert news.event(news.split([chosen])["event_id"])["mentions"] == 1
                case "move":
                    one, other = draw.sample(sorted(events), 2)
                    news.move(one, events[other])
                    assert events_of_mentions(news) == events | {one: events[other]}
                case "undo":
                    news.undo(draw.choice(live))
    assert news.check() == []
    for correction_id in reversed(
        column(news, "SELECT correction_id FROM corrections WHERE undone IS NULL ORDER BY 1")
    ):
        news.undo(correction_id)
    assert value(news, "SELECT count(*) FROM _store.constraints") == 0 and news.check() == []
