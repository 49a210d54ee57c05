import random
import re

import duckdb
import pytest

from indexer.analysis.words import literal, parse_words
from indexer.errors import UsageError
from tests.rows import column, contents, value


def finds(search, text):
    words = parse_words(search)
    condition = words.sql(lambda term: f"regexp_matches($1, {literal(words.patterns[term])})")
    return duckdb.execute(f"SELECT {condition} AND $1 IS NOT NULL", [text]).fetchall()[0][0]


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
    for search in ("a OR", "(" * 100 + "a", "a " * 30, "a" * 501):
        with pytest.raises(UsageError):
            parse_words(search)


def test_stories_are_found_by_words_names_and_meaning(sample_index):
    def found(*words, **filters):
        return set(sample_index.stories(*words, limit=100, **filters)["story_id"].to_pylist())

    def holding(pattern):
        query = "SELECT story_id FROM articles WHERE regexp_matches(title || ' ' || text, ?, 'i')"
        return set(column(sample_index, query, pattern))

    assert found("Warmhuys") == holding("warmhuys") != set()
    assert found("Elsterveen OR Zambia") == holding("elsterveen") | holding(r"zambia\b")
    assert found("school NOT Elsterveen") == holding(r"\bschools?\b") - holding("elsterveen") != set()
    assert found("Zambia", lang="nl") and not found("Zambia", source="Nobody")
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
