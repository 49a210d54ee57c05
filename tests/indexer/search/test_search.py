import random
import re
from collections import Counter

import duckdb
import pytest

from indexer.errors import UsageError
from indexer.search.syntax import parse_words
from storage.words import word_rows
from tests.conftest import known_fault
from tests.news import event_of, report, reports
from tests.rows import column, contents, marked, value

DATABASE = duckdb.connect()


def finds(search, text):
    """In the text itself, as watches and titles are searched, and in its indexed words. The two must agree."""
    words = parse_words(search)
    DATABASE.register("words", word_rows([(1, None, text)]))
    in_text = words.sql(lambda term: words.terms[term].found_in("$1"))
    indexed = words.sql(lambda term: f"({words.terms[term].strength()} > 0)")
    [(found, looked_up)] = DATABASE.execute(f"SELECT {in_text} AND $1 > '', {indexed} FROM words", [text]).fetchall()
    assert found == looked_up, (search, text)
    return found


@pytest.mark.parametrize(
    ("search", "text", "expected"),
    [
        ("war", "a warning in the ward", False),
        ("war*", "a warning", True),
        ("strike", "Strikes spread", True),
        ('"strike"', "Strikes spread", False),
        ("“swing bridge”", "the swing-\nbridge", True),
        ('"swing bridge"', "bridge swing", False),
        ("zurich belgië", "ZÜRICH, Belgie", True),
        ("elysee", "at the Élysée", True),
        ("a b OR c", "c", True),
        ("a (b OR c)", "c", False),
        ("crash NOT plane", "plane crash", False),
        ("crash -(plane OR train)", "car crash", True),
        ("covid-19", "COVID 19", True),
        ("U.S.", "the U.S. said", True),
        ("fire or flood", "fire", False),
        ("O'Neill - (it's \"over", "O’Neill: it’s over", True),
        ("地震", "東京で地震が", True),
        ("COVID対策", "新しいcovid対策で", True),
        ("زلزال", "ضرب الزلزال المدينة", True),
        ("Αθηνα", "στην Αθήνα", True),
        ("nguyen", "Nguyễn", True),
        ('"the cat the"', "the cat sat on the cat mat", False),
        ("a-" * 48, "a " * 48, True),
        ('"swing brid*"', "a swing bridge", True),
        ("Москв", "в Москве", True),
        ("'); DROP TABLE x; -- {0} \\", "harmless", False),
    ],
)
def test_the_search_language(search, text, expected):
    assert finds(search, text) is expected


def test_any_search_runs_or_is_refused_clearly():
    pieces = ["AND", "OR", "NOT", "(", ")", '"', "-", "*", "é", "{", "}", "'", "\\", "\0", "\ud800", "a", "[", " ", " "]
    draw = random.Random(0)
    for _ in range(120):
        try:
            assert finds("".join(draw.choices(pieces, k=draw.randint(1, 9))), "a é") in (True, False)
        except UsageError as error:
            assert "search" in str(error)
    for search in ("a OR", "(" * 100 + "a", "a " * 30, "a-" * 49, "a" * 501):
        with pytest.raises(UsageError):
            parse_words(search)


def test_indexed_words_agree_with_the_text():
    words = ["war", "wars", "Ward", "wár", "at", "a", "7", "17", "Öl", "ol", "мир"]
    draw = random.Random(0)
    outcomes = set()
    for _ in range(80):
        text = "".join(word + draw.choice([" ", ", ", "\n", "-", "’"]) for word in draw.choices(words, k=8))
        search = " ".join(draw.choices(words, k=draw.randint(1, 2))) + draw.choice(["", "*"])
        outcomes.add(finds(draw.choice([search, f'"{search}"']), text))
    assert outcomes == {True, False}


def test_events_are_found_as_a_reading_of_every_text_would_find_them(sample_index):
    query = """SELECT DISTINCT event_id, article_id, e.title AS event_title, a.title, text,
                      event_id = main_event_id AS main
               FROM mentions JOIN articles a USING (article_id) JOIN events e USING (event_id)"""
    tellings = sample_index.sql(query).to_pylist()

    def words_of(row, *fields):
        return set(re.findall(r"[^\W_]+", " ".join(row[field] or "" for field in fields).lower()))

    for search, holds in {
        '"bridge"': lambda words: "bridge" in words,
        '"the" "police"': lambda words: {"the", "police"} <= words,
        '("mine" OR "ship") -"police"': lambda words: bool({"mine", "ship"} & words) and "police" not in words,
        'NOT "zzz"': lambda words: True,
    }.items():
        matches, in_headline = Counter(), set()
        for row in tellings:
            titled = holds(words_of(row, "event_title"))
            if holds(words_of(row, "title", "text")) and (titled or row["main"]):
                matches[row["event_id"]] += 1
                if titled or holds(words_of(row, "title")):
                    in_headline.add(row["event_id"])
        found = sample_index.events(search, fold=False, limit=10_000).to_pydict()
        assert dict(zip(found["event_id"], found["matches"], strict=True)) == matches != {}
        assert set(found["event_id"][: len(in_headline)]) == in_headline
        assert sample_index.events(search, fold=False, limit=2)["event_id"].to_pylist() == found["event_id"][:2]


def test_a_search_follows_edits_and_forgetting(index):
    def found(search):
        return len(index.stories(search))

    index.add([report("quake", 0, title="Valdora shaken"), report("bank", 1)])
    assert (found("lighthouse"), found('"Valdora shaken"'), found('"shaken a strong"')) == (1, 1, 0)
    index.add([report("strike", 0, id="quake0", title="Trams halt")])
    assert (found("lighthouse"), found("pensions")) == (0, 1)
    index.forget("quake0", text_only=True)
    index.forget("bank1")
    assert (found("pensions"), found("trams"), found("mortgage")) == (0, 1, 0)
    assert index.check() == []


def test_a_search_lists_each_event_though_the_same_articles_tell_them(index):
    side_event = " Engineers later [closed] the coast road near Valdora because of falling rocks."
    index.add(
        [
            marked(
                report("quake", number)["text"].replace("struck", "[struck]") + side_event, source=f"Outlet {number}"
            )
            for number in range(2)
        ]
    )
    titles = index.events("Valdora")["title"].to_pylist()
    assert [title.split()[0] for title in titles] == ["A", "Engineers"]


def test_one_outlet_repeating_itself_is_not_the_biggest_news(index):
    index.add([report("bank", number, source="Repeater") for number in range(4)] + reports("quake", 2))
    assert index.events()["event_id"].to_pylist() == [event_of(index, "quake0"), event_of(index, "bank0")]


def test_a_language_is_named_by_code_or_in_words(index):
    index.add([marked("De brug [stortte] in.", lang="nl")])
    assert [len(index.events("brug", lang=name)) for name in ("nl", "Dutch", "NL-be", "english")] == [1, 1, 1, 0]
    assert index.watch("brug", lang="Dutch")["lang"] == "nl"
    with pytest.raises(UsageError, match="not a language"):
        index.stories(lang="gibberish")
    with pytest.raises(TypeError, match="no filter 'language'"):
        index.events(language="nl")


def test_stories_are_found_by_words_names_and_meaning(sample_index):
    def found(*words, **filters):
        return set(sample_index.stories(*words, limit=100, **filters)["story_id"].to_pylist())

    def holding(pattern):
        query = "SELECT story_id FROM articles WHERE regexp_matches(title || ' ' || text, ?, 'i')"
        return set(column(sample_index, query, pattern))

    assert found("Warmhuys") == holding("warmhuys") != set()
    assert found("Elsterveen OR Zambia") == holding("elsterveen") | holding(r"zambia\b")
    query = r"SELECT story_id FROM (SELECT story_id, title || ' ' || text AS t FROM articles)"
    query += r" WHERE regexp_matches(t, '\bschools?\b', 'i') AND t NOT ILIKE '%elsterveen%'"
    assert found("school NOT Elsterveen") == set(column(sample_index, query)) != set()
    assert found("Zambia", lang="nl")
    for role in ("participant", "place"):
        name = value(sample_index, "SELECT mode(name) FROM entities WHERE role = ? AND name != lower(name)", role)
        events = sample_index.events(**{role: name}, fold=False, limit=1000)["event_id"].to_pylist()
        named = column(sample_index, "SELECT event_id FROM entities WHERE role = ? AND name = ?", role, name)
        assert set(named) <= set(events) and len(events) < value(sample_index, "SELECT count(*) / 4 FROM events")
        assert found(**{role: name})
    best = sample_index.stories("des mineurs bloqués après l'effondrement d'une mine de cuivre", meaning=True)
    assert re.search("Zambia", best["title"][0].as_py())


def test_a_pasted_text_finds_its_events_and_is_not_stored(sample_index, sample_articles):
    before, text = contents(sample_index), sample_articles[5]["text"]
    found = sample_index.match(text, published=sample_articles[5]["published"])
    known = column(sample_index, "SELECT event_id FROM mentions WHERE article_id = 6")
    assert found["events"][0]["event_id"] in known
    assert all(text[row["start_char"] : row["end_char"]] == row["phrase"] for row in found["mentions"])
    assert sample_index.match("Quantum llamas compiled a sonnet.")["events"] == sample_index.match("…")["events"] == []
    assert contents(sample_index) == before
    for text in (" ", "long " * 30_000):
        with pytest.raises(UsageError):
            sample_index.match(text)


@known_fault
def test_a_short_french_query_finds_its_story_by_meaning(sample_index):
    assert "Zambia" in sample_index.stories("effondrement d'une mine", meaning=True)["title"][0].as_py()
