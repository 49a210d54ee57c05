import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from indexer import Index
from indexer.errors import UsageError
from indexer.ingest import admission
from indexer.model.bundle import DEFAULT_FOLDER
from tests.live_service import eventually
from tests.news import event_of, join_unasked, mention_of, report, reports, story_of
from tests.rows import column, events_of_mentions, files_with, value

SECRET = {"id": "s", "title": "Police raid office", "text": "Officers arrested Zyxwv Qponm in Port Averly."}


@pytest.fixture
def model_that_detects(tmp_path):
    def make(threshold):
        model = shutil.copytree(DEFAULT_FOLDER, tmp_path / "model")
        settings = json.loads((model / "model.json").read_text())
        settings["name"], settings["thresholds"]["detect"] = "stricter", threshold(settings["thresholds"]["detect"])
        (model / "model.json").write_text(json.dumps(settings))
        return model

    return make


def interrupted(index, model=None):
    def stop(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.reindex(model, progress=stop)


def test_another_model_keeps_ids_and_takes_in_what_changed_meanwhile(sample_db, sample_articles, model_that_detects):
    model = model_that_detects(lambda usual: usual + 0.2)
    with Index(sample_db, workers=0, model=model) as index, pytest.raises(UsageError, match="reindex"):
        index.add([{"title": "Ferry sinks"}])

    with Index(sample_db, workers=0) as index:
        index.forget("sample-003", text_only=True)
        before = events_of_mentions(index)
        news = column(index, "SELECT event_id FROM events ORDER BY mentions DESC, event_id LIMIT 4")
        carried = [mention["mention_id"] for mention in index.article("sample-003")["mention_list"]]

        def meanwhile(_):
            if index.status()["articles"] == len(sample_articles):
                index.add([{"id": name, "title": f"Ferry {name} sinks"} for name in "ab"])
                index.add([sample_articles[4] | {"text": "The report was withdrawn."}])

        assert index.reindex(model, progress=meanwhile)["articles"] == len(sample_articles) + 1
        after = events_of_mentions(index)
        kept = [mention for mention in after if before.get(mention) == after[mention]]
        assert len(before) > len(after) > len(kept) > 0.7 * len(after)
        assert set(carried) <= set(after) and all(index.event(event_id) for event_id in news)
        assert index.status()["model"] == "stricter" and index.check() == []
        assert index.add([{"title": "Cargo ship rams bridge"}]).added == 1
        index.recluster()
        assert index.check() == []


def test_articles_without_text_keep_their_events_and_stories(index):
    index.add([*reports("quake", 3), *reports("strike", 3)])
    index.recluster()
    before, stories = events_of_mentions(index), index.sql("SELECT story_id FROM articles ORDER BY article_id")
    assert len(set(before.values())) == 2 and story_of(index, "strike0") == story_of(index, "strike1")
    index.forget(["quake0", "quake1", "quake2", "strike0"], text_only=True)
    index.reindex()
    index.recluster(full=True)
    assert events_of_mentions(index) == before and index.check() == []
    assert index.sql("SELECT story_id FROM articles ORDER BY article_id") == stories
    assert index.why(mention_of(index, "strike0"), mention_of(index, "strike1"))["path"]


def test_corrected_mentions_outlive_a_model_that_detects_nothing_and_later_edits(index, model_that_detects):
    articles = [report(story, 0, mentions=None) for story in ("quake", "strike", "bank")]
    index.add(articles)
    in_text = "SELECT min(event_id) FROM mentions WHERE article_id = ? AND field = 'text'"
    first, second, third = (value(index, in_text, article_id) for article_id in (1, 2, 3))
    merged, members = index.merge(first, second)["event_id"], {}

    def correct_meanwhile(_):
        if not members:
            index.merge(merged, third)
            members.update({m: event for m, event in events_of_mentions(index).items() if event == merged})

    index.reindex(model_that_detects(lambda _: 2), progress=correct_meanwhile)
    assert events_of_mentions(index) == members and len(members) >= 3
    index.add([articles[0] | {"text": "This was updated at noon. " + articles[0]["text"]}])
    assert events_of_mentions(index) == members and index.check() == []


def test_what_a_split_left_behind_is_grouped_by_the_new_model(index):
    index.add(reports("quake", 3) + reports("strike", 2))
    join_unasked(index, event_of(index, "strike0"), event_of(index, "quake0"))
    index.split(mention_of(index, "quake2"))
    index.reindex()
    assert sorted(column(index, "SELECT mentions FROM events")) == [1, 2, 2] and index.check() == []
    assert event_of(index, "quake0") == event_of(index, "quake1")


def test_what_is_forgotten_during_a_reindex_leaves_its_scratch_file(index, tmp_path, monkeypatch):
    monkeypatch.setattr(admission, "BATCH_ARTICLES", 1)
    index.add([SECRET, *reports("quake", 6), *reports("strike", 6), SECRET | {"id": "last", "source": "Herald"}])
    forgetting, left = [], []

    def meanwhile(_):
        if not forgetting:
            assert any(".reindex" in file for file in files_with(tmp_path, "Zyxwv"))
            forgetting.append(thread.submit(index.forget, ["s", "last"]))
            eventually(lambda: workspace.scratch.article_turns.contended)
        elif not workspace.scratch.article_turns.contended:
            forgetting[0].result()
            left.append(files_with(tmp_path, "Zyxwv"))

    with index.local() as workspace, ThreadPoolExecutor(1) as thread:
        assert index.reindex(progress=meanwhile)["articles"] == 12
    assert left and not any(left) and index.check() == []


def test_a_scratch_file_is_taken_up_only_as_far_as_it_fits(index, model_that_detects):
    index.add(reports("quake", 3))
    interrupted(index, model_that_detects(lambda usual: usual + 0.1))
    assert index.reindex()["resumed"] == 0
    interrupted(index)
    edited = report("quake", 1)
    edited["mentions"].append({"start": (start := edited["text"].index("damaged")), "end": start + 7})
    assert index.add([edited | {"text": edited["text"] + " More follows."}]).updated == 1
    assert (index.reindex()["resumed"], index.status()["mentions"], index.check()) == (3, 4, [])


def test_a_scratch_file_goes_if_a_forget_was_killed_before_it_came_to_it(tmp_path, monkeypatch):
    with Index(tmp_path / "news.duckdb", workers=0) as index:
        index.add([SECRET])
        interrupted(index)
        monkeypatch.setattr("indexer.maintenance.scratch._purge", lambda *_: pytest.fail("killed"))
        with pytest.raises(pytest.fail.Exception):
            index.forget("s")
    assert files_with(tmp_path, "Zyxwv")
    Index(index.path).close()
    assert files_with(tmp_path, "Zyxwv") == []
