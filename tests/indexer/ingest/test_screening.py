import pytest

from indexer import Index
from indexer.ingest import admission
from storage import furniture
from storage.tables import count_rows
from tests.rows import column, files_with, value
from tests.unrelated import MOST_READ, NEWS, PAYWALL, PLEA

DAY = "2026-03-04T10:00:00Z"
FOOT = "\n\n".join([PLEA, "Most read", *MOST_READ])
CLUTTERED = [
    {
        "id": f"story-{number}",
        "title": f"{title} | Tidings",
        "text": f"{text}\n\n{FOOT}",
        "source": "Lantern",
        "published": DAY,
    }
    for number, (title, text) in enumerate(NEWS)
]
MENTIONS = "SELECT article_id, field, start_char, phrase FROM mentions ORDER BY ALL"
LINKED = "SELECT article_id, field, start_char, mention_id, event_id FROM mentions ORDER BY ALL"


def rows(index, query):
    return index.sql(query).to_pylist()


@pytest.fixture(scope="module")
def plain_mentions(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("plain") / "plain.duckdb", workers=0) as index:
        index.add([{"title": title, "text": text, "published": DAY} for title, text in NEWS])
        return rows(index, MENTIONS)


@pytest.mark.parametrize("at_once", [1, 5])
def test_furniture_gives_no_mentions_and_joins_nothing(index, plain_mentions, at_once):
    summaries = [index.add(CLUTTERED[start : start + at_once]) for start in range(0, 5, at_once)]
    assert sum(summary.added for summary in summaries) == 5 and not any(summary.updated for summary in summaries)
    assert rows(index, MENTIONS) == plain_mentions
    index.recluster()
    assert sorted(column(index, "SELECT title FROM stories")) == sorted(title for title, _ in NEWS)
    assert value(index, "SELECT max(articles) FROM events") == 1
    stored = rows(index, "SELECT title, text, revision, duplicate_of FROM articles ORDER BY article_id")
    assert stored == [{"title": a["title"], "text": a["text"], "revision": 1, "duplicate_of": None} for a in CLUTTERED]
    assert index.add(CLUTTERED).unchanged == 5 and index.check() == []


def test_restarts_and_batches_in_flight_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(admission, "BATCH_ARTICLES", 1)
    with Index(tmp_path / "one.duckdb", workers=0) as index:
        index.add(CLUTTERED)
        expected = rows(index, LINKED)
    for article in CLUTTERED:
        with Index(tmp_path / "many.duckdb", workers=0) as index:
            index.add([article])
            found = rows(index, LINKED)
    assert found == expected


def test_a_given_mention_is_read_in_furniture_too(index):
    start = CLUTTERED[0]["text"].index("arrested")
    index.add([CLUTTERED[0] | {"mentions": [{"start": start, "end": start + 8}]}, *CLUTTERED[1:]])
    assert column(index, "SELECT article_id FROM mentions WHERE phrase = 'arrested'") == [1]


def test_a_corrected_mention_outlasts_the_second_reading(index):
    index.add(CLUTTERED[:1])
    first, second = (
        value(index, f"SELECT event_id FROM mentions WHERE phrase = '{w}'") for w in ("arrested", "rescued")
    )
    index.merge(first, second)
    index.add(CLUTTERED[1:])
    assert column(index, "SELECT article_id FROM mentions WHERE phrase = 'arrested'") == [1] and index.check() == []


def test_reindex_finds_the_same_furniture(index, plain_mentions):
    index.add(CLUTTERED)
    index.reindex()
    assert rows(index, MENTIONS) == plain_mentions and index.check() == []
    assert column(index, "SELECT headline FROM articles ORDER BY article_id") == [title for title, _ in NEWS]


@pytest.mark.parametrize("text_only", [False, True])
def test_nothing_is_remembered_of_a_forgotten_text(index, tmp_path, text_only):
    index.add(CLUTTERED)
    index.forget(source="Lantern", text_only=text_only)
    with index.local() as workspace, workspace.store.read() as session:
        assert count_rows(session, "passages") == 0
    index.close()
    assert not files_with(tmp_path, "great purge")


def test_only_the_latest_articles_are_remembered(index, monkeypatch):
    monkeypatch.setattr(furniture, "PER_SITE", 3)
    monkeypatch.setattr(furniture, "LATEST", 2)
    index.add(CLUTTERED)
    with index.local() as workspace, workspace.store.read() as session:
        assert count_rows(session, "passages") == 3


def test_a_paywall_makes_no_copies(index):
    index.add([{"title": title, "text": f"{title}. {PAYWALL * 3}", "source": "Lantern"} for title, _ in NEWS])
    assert value(index, "SELECT count(duplicate_of) FROM articles") == 0
    assert value(index, "SELECT count(*) FROM stories") == 5


TITLE, TEXT = NEWS[0]
OWN = {"title": TITLE, "text": TEXT * 8, "url": "https://harbourlantern.example/ferry", "published": DAY}
LISTED = {
    "title": f"{TITLE} - Harbour Lantern",
    "text": f'<a href="https://all.example/1">{TITLE}</a>&nbsp;&nbsp;<font>Harbour Lantern</font>',
    "url": "https://all.example/1",
    "published": "2026-03-04T10:20:00Z",
}


@pytest.mark.parametrize(
    ("listed", "reports"),
    [
        (LISTED, 1),
        (LISTED | {"source": "Harbour Lantern"}, 1),
        (LISTED | {"text": None}, 1),
        (LISTED | {"title": TITLE, "text": TEXT[:60] + "…", "source": "The Harbour Lantern"}, 1),
        (LISTED | {"title": f"{TITLE} - Coast Courier", "text": None, "source": "Coast Courier"}, 2),
        (LISTED | {"published": "2026-03-09T10:00:00Z"}, 2),
    ],
)
def test_an_aggregators_item_and_the_publishers_own_are_one_report(index, listed, reports):
    index.add([listed])
    index.add([OWN])
    assert value(index, "SELECT count(*) FROM articles WHERE duplicate_of IS NULL") == reports and index.check() == []


def test_the_publishers_text_raises_an_alert_that_the_listing_could_not(index):
    index.watch("ferry")
    index.watch("lifeboats")
    index.add([LISTED])
    index.add([OWN, LISTED | {"url": "https://other.example/1"}])
    assert column(index, "SELECT article_id FROM alerts ORDER BY watch_id") == [1, 2]


def test_titles_show_no_markup(index):
    title = "Fire <b>destroys</b> Bell &amp;amp; Co&#8217;s mill"
    text = '<p>Police <a href="https://x.example/a">arrested</a> a guard of Bell &amp; Co on Monday.</p>'
    index.add([{"title": title, "text": text}])
    assert rows(index, "SELECT title, text FROM articles") == [{"title": title, "text": text}]
    assert column(index, "SELECT title FROM stories") == ["Fire destroys Bell & Co’s mill"]
    assert "Police arrested a guard of Bell & Co on Monday" in (titles := column(index, "SELECT title FROM events"))
    assert not any("<" in each or ";" in each for each in titles)
