import pytest

from indexer.ingest.arguments import named_arguments
from indexer.search.places import Surroundings
from storage.entities import save_arguments
from storage.summaries import summarise
from tests.news import event_of, mention_of, story_of
from tests.rows import column, marked


def arguments(text, mention_id=1):
    """Participants are in [brackets], and places in <angles>."""
    article = marked(text.replace("<", "[").replace(">", "]"))
    roles = ["place" if mark == "<" else "participant" for mark in text if mark in "<["]
    spans = [
        {"mention_id": mention_id, "role": role, "in_title": False, "start_char": at["start"], "end_char": at["end"]}
        for role, at in zip(roles, article["mentions"], strict=True)
    ]
    return list(named_arguments("", article["text"], spans, [mention_id]))


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("Paris", "A visitor from Ohio.", ("Paris", None, "France")),
        ("Paris", "It was in Paris, Texas.", ("Paris", "Texas", "United States")),
        ("Springfield", "SPRINGFIELD, Mo. — A fire.", ("Springfield", "Missouri", "United States")),
        ("Springfield", "A fire.", None),
        ("Saint Louis", "Missouri", ("St. Louis", "Missouri", "United States")),
        ("Washington", "", ("Washington", "District of Columbia", "United States")),
        ("Den Haag", "", ("The Hague", "Zuid-Holland", "The Netherlands")),
        ("Londen", "", ("London", "England", "United Kingdom")),
        ("Duitsland", "", (None, None, "Germany")),
        ("Minn.", "", (None, "Minnesota", "United States")),
        ("Valdora", "", None),
    ],
)
def test_the_article_tells_namesakes_apart(name, text, place):
    found = Surroundings("", text).locate(name)
    assert (found and found[:3]) == place


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("A [Minneapolis] officer hit [Tom Aldous].", [("place", "Minneapolis"), ("participant", "Tom Aldous")]),
        (
            "They met Ann Houston, and [Houston] left [France].",
            [("participant", "Ann Houston"), ("participant", "France")],
        ),
        ("TAUNTON, Mass. — A man fell in <Weir Street>.", [("place", "Weir Street"), ("place", "Taunton")]),
        ("[Chile] ended the [Russia] inquiry in [Peru].", [("participant", "Chile"), ("place", "Peru")]),
        ("She spoke at [Mount Orrin].", [("place", "Mount Orrin")]),
        ("LONDON (AP) — A bridge fell near <Genoa>.", [("place", "Genoa")]),
    ],
)
def test_a_city_is_no_participant_and_an_article_lends_its_setting(text, named):
    assert [(row["role"], row["name"]) for row in arguments(text)] == named


def test_every_name_of_an_entity_finds_the_same(index):
    texts = {
        "full": "Talks with [Inés Carrow] in <Rotterdam> on fishing quotas {failed}.",
        "both": "A jury heard mayor Inés Carrow, and [Carrow] {wept} before the [European Union].",
        "short": "[Carrow] {opened} a swimming pool, paid for by the [EU].",
        "namesake": "A baker, [Ben Carrow], {won} a prize for bread.",
    }
    watches = [index.watch(participant=name)["watch_id"] for name in ("EU", "European Union")]
    plain = str.maketrans("{}", "[]", "[]<>")
    for month, (name, text) in zip((1, 4, 7, 9), texts.items(), strict=True):
        index.add([marked(text.translate(plain), id=name, lang="en", published=f"2026-0{month}-05")])
    rows = [row for name, text in texts.items() for row in arguments(text, mention_of(index, name))]
    events = {name: event_of(index, name) for name in texts}
    with index.local() as workspace, workspace.store.write() as transaction:
        transaction.execute("DELETE FROM _store.arguments")
        save_arguments(transaction, rows)
        summarise(transaction, list(events.values()))

    for names, found in (
        (("Carrow", "inés carrow", "Mayor Inés Carrow"), ["full", "both", "short"]),
        (("EU", "European Union", "Europese Unie"), ["both", "short"]),
    ):
        for name in names:
            assert set(index.events(participant=name, fold=False)["event_id"].to_pylist()) == set(
                map(events.get, found)
            )
            assert set(index.stories(participant=name)["story_id"].to_pylist()) == {story_of(index, f) for f in found}
    assert [len(index.alerts(watch)) for watch in watches] == [2, 2]
    assert set(column(index, "SELECT entity_id FROM entities WHERE name LIKE '%Carrow'")) == {
        "ines-carrow",
        "ben-carrow",
    }
    assert column(index, "SELECT alias FROM aliases ORDER BY 1") == ["Carrow", "EU"]

    for card in (index.event(events["full"]), index.story(story_of(index, "full"))):
        assert (card["participants"], card["places"]) == (["Inés Carrow"], ["Rotterdam"])
        assert (card["region"], round(card["latitude"]), round(card["longitude"])) == ("Zuid-Holland", 52, 4)


def test_a_place_that_the_text_lent_to_the_headline_is_forgotten_with_it(index):
    index.add([{"id": "a", "title": "Boy shot in the leg", "text": "TAUNTON, Mass. — More to follow.", "lang": "en"}])
    assert "Taunton" in column(index, "SELECT name FROM entities")
    index.forget("a", text_only=True, scrub=False)
    assert "Taunton" not in column(index, "SELECT name FROM entities")
