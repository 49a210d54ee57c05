import gzip
import io
import json
import random
import tracemalloc
from datetime import UTC, datetime

import pytest

from indexer.errors import CorefeedError
from indexer.reading import read_objects
from indexer.reading.json_text import JsonText

LINKS = [{"title": "Older news", "url": "https://a.example/0"}]
FIRE = {"title": "Fire", "description": "The mill burned."}


@pytest.mark.parametrize("name", ["articles", "items", "stories", "related"])
@pytest.mark.parametrize("save", [json.dumps, lambda x: json.dumps([x]), lambda x: json.dumps({"data": [x]})])
@pytest.mark.parametrize("file", ["a.json", "a.jsonl"])
def test_related_links_do_not_replace_their_article(read, name, save, file):
    [article] = read(file, save(FIRE | {name: LINKS}))
    assert (article.title, article.text, article.extra) == ("Fire", "The mill burned.", {name: LINKS})


@pytest.mark.parametrize(
    ("outer", "inner", "titles"),
    [
        ({"title": "Archive", "description": "All our news."}, FIRE | {"date": "2026-03-02"}, ["Fire"]),
        ({"date": "2026-03-02"}, {"title": "Fire"}, ["Fire"]),
        ({"title": "Flood", "description": "Water rose."}, FIRE, ["Flood", "Fire"]),
        ({"title": "Flood", "date": "2026-03-02"}, {"title": "Fire"}, ["Flood", "Fire"]),
    ],
)
def test_a_reply_gives_its_articles_and_in_doubt_itself_too(read, outer, inner, titles):
    assert [article.title for article in read("a.json", json.dumps(outer | {"items": [inner]}))] == titles


@pytest.mark.parametrize("joint", [",", ",\n", "", "\n,\n"])
@pytest.mark.parametrize("indent", [None, 2])
def test_objects_may_be_joined_by_commas(read, joint, indent):
    text = joint.join(json.dumps({"title": title}, indent=indent) for title in "ABCD") + joint
    assert [article.title for article in read("a.json", text)] == list("ABCD")
    if not indent and joint != "\n,\n":
        assert [article.title for article in read("a.jsonl", text)] == list("ABCD")


def test_the_cursor_agrees_with_json_however_the_text_arrives(monkeypatch):
    monkeypatch.setattr("indexer.reading.json_text._FIRST_TRY", 30)
    chance = random.Random(2)

    def invent(depth):
        plain = [None, True, -12345.5e-7, 10**25, "a\"\\'[é😀" * chance.choice([1, 90])]
        parts = [invent(depth - 1) for _ in range(chance.randrange(4))] if depth else plain
        return chance.choice([*plain, parts, parts, {str(at): part for at, part in enumerate(parts)}])

    for _ in range(100):
        values = [invent(3) for _ in range(4)]
        stream = io.StringIO(json.dumps([[values], *values], indent=chance.choice([None, 1])))
        text = JsonText(more=lambda _, stream=stream: stream.read(chance.randint(1, 40)))
        assert text.peek() == "["
        assert [text.value() if at else text.skip() for at, _ in enumerate(text.items())] == [True, *values]


def test_a_fault_far_into_a_document_is_located(read):
    with pytest.raises(CorefeedError, match="line 9002, column 11"):
        read("a.json", "[\n" + '{"title": "A"},\n' * 9000 + '{"title": oops}]')


def test_a_record_past_the_limit_costs_only_itself_in_a_list(read):
    first, long, last = read("a.json", json.dumps([{"title": "A"}, {"text": "x" * 17_000_000}, {"title": "B"}]))
    assert (first.title, last.title) == ("A", "B") and "limit" in long.reason


def test_a_reply_too_large_to_hold_gives_all_its_records(read, monkeypatch):
    monkeypatch.setattr("indexer.reading.json_text.MOST_PARTS", 6000)
    reply = {"articles": [{"title": f"Fire {number}", "tags": [[]] * 9} for number in range(3000)]}
    assert [article.title for article in read("a.json", json.dumps(reply))] == [a["title"] for a in reply["articles"]]


@pytest.mark.parametrize("opening", ["[", "[[", '[{"title": "A", "x": [', '{"x": [', '{"articles": ['])
@pytest.mark.parametrize("part", ["{},", "0,"])
def test_a_small_file_that_unpacks_to_a_huge_list_is_refused_in_little_memory(read, monkeypatch, opening, part):
    monkeypatch.setattr("indexer.reading.json_text.LONGEST_RECORD", 100_000)  # tracing makes each object dear
    monkeypatch.setattr("indexer.reading.json_text.MOST_PARTS", 10_000)
    content = gzip.compress(opening.encode()) + gzip.compress(part.encode() * 500_000) * 40
    tracemalloc.start()
    try:
        with pytest.raises(CorefeedError, match="limit|no title or text|plain values"):
            read("a.json.gz", content)
        assert tracemalloc.get_traced_memory()[1] < 200e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("mentions", [[], [{"username": "mayor"}], ["mayor"], "[]", 3])
def test_mentions_in_another_format_are_not_spans(mentions):
    [post] = read_objects({"text": "A fire.", "likes": 2, "mentions": mentions})
    assert (post.mentions, post.extra["mentions"]) == (None, mentions)


def test_mentions_in_the_own_format_are_spans():
    span = {"start": 2, "end": 6}
    records = [{"id": "a", "text": "Calm.", "mentions": []}, {"Body": "A fire.", "topic": 1, "mentions": [span]}]
    assert [article.mentions for article in read_objects(records)] == [[], [span]]


def test_html_is_converted_unless_it_is_given_as_text():
    title, body = "<b>Oil</b> &amp; gas", "<p>Shell <RD> rose.</p><p>It fell.</p>"
    theirs, own = read_objects([{"title": title, "content": body}, {"title": title, "text": body}])
    assert (theirs.title, theirs.text) == ("Oil & gas", "Shell <RD> rose.\n\nIt fell.")
    assert (own.title, own.text) == (title, body)


def test_rich_text_is_joined():
    [article] = read_objects([{"text": ["The ", {"style": "bold", "text": "mill"}, " burned."]}])
    assert article.text == "The mill burned."


def test_a_chats_own_notice_is_no_article():
    notice = {"type": "service", "action": "edit_group_title", "title": "Mill Lane News", "text": ""}
    refused, kept = read_objects([notice, {"type": "service", "title": "Buses return to Mill Lane"}])
    assert "notice" in refused.reason and kept.title == "Buses return to Mill Lane"


def test_utc_and_the_original_link_go_first(read):
    table = "title,date,date_gmt,link,original_url\nFire,2026-03-02 17:15,2026-03-02 08:15,http://a.example/1,http://b.example/1"
    [article] = read("a.csv", table, timezone="Asia/Tokyo")
    assert (article.published, article.url) == (datetime(2026, 3, 2, 8, 15, tzinfo=UTC), "http://b.example/1")
