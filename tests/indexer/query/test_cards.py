from datetime import UTC, date, datetime

import numpy as np
import pyarrow as pa
import pytest

from indexer.ingest.annotating import annotate
from indexer.ingest.days import is_own_day, opening_day
from indexer.search.names import names_of
from storage.cards import card_days
from storage.summaries import summarise
from storage.titles import event_title
from tests.news import event_of, report, reports
from tests.rows import column, marked


def test_a_card_says_who_where_when_and_who_was_first(index):
    late_arrival = report("quake", 2, published="2026-03-02T07:30Z")
    copy = report("quake", 0, id="copy", source="Copier", published="2026-03-02T12:00Z")
    hourless = report("quake", 3, published="2026-03-02")
    index.add([*reports("quake", 2), late_arrival, copy, hourless, report("strike", 4), report("bank", 5, day=20)])
    card = index.event(event_of(index, "quake0"))
    assert (card["articles"], card["sources"], card["first_outlet"]) == (5, 4, "Outlet C")
    assert card["happened"] == date(2026, 3, 2)
    assert any("Valdora" in place for place in card["places"])
    names = column(index, "SELECT name FROM entities WHERE event_id = ?", card["event_id"])
    assert set(card["participants"] + card["places"]) <= set(names)

    coverage = index.coverage(card["event_id"])
    assert [(row["outlet"], row["independent"]) for row in coverage["reported"]] == [
        ("Outlet C", True),
        ("Outlet A", True),
        ("Outlet B", True),
        ("Copier", False),
        ("Outlet D", True),
    ]
    assert [row["outlet"] for row in coverage["silent"]] == ["Outlet E"]
    assert (coverage["over_time"][-1]["articles"], coverage["over_time"][-1]["sources"]) == (5, 4)
    graph = index.link_graph(card["event_id"], limit=3)
    shown = {node["mention_id"] for node in graph["nodes"]}
    assert graph["truncated"] and {edge["mention_b"] for edge in graph["edges"]} < shown


@pytest.mark.parametrize(
    ("sentence", "title"),
    [
        ("A man was [arrested] on Friday after a lorry hit the town hall.", "A man was arrested on Friday"),
        ("A man was arrested on Friday after a lorry [hit] the town hall.", "A lorry hit the town hall"),
        ("The minister resigned on Friday after [losing] a vote of confidence.", None),
        ("The minister resigned on Friday after the [vote].", None),
        ("The minister [resigned] on Friday two days after the party lost the vote.", None),
        (
            "The minister [resigned] on Friday morning; the party lost the vote.",
            "The minister resigned on Friday morning",
        ),
        (
            "The council has [struck] every island north of Orrin off its long list of harbours"
            " from which ferries may sail.",
            "The council has struck every island north of Orrin off its long list of harbours",
        ),
        ("Valdora (AP) — The mayor of the town [resigned].", "The mayor of the town resigned"),
    ],
)
def test_a_title_is_the_clause_about_its_event(sentence, title):
    article = marked(sentence)
    text, [span] = article["text"], article["mentions"]
    assert event_title(text, 0, len(text), span["start"], span["end"], False, False) == (title or text.rstrip("."))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("[President Inés Carrow] spoke, and [Ms. Carrow's] aide left.", ["Inés Carrow", "Inés Carrow"]),
        ("Prime Minister [Theresa] May Tuesday flew to Puerto <Rico>.", ["Theresa May", "Puerto Rico"]),
        (
            "Yesterday [Carrow] said that [he], the [Mayor], and [Marlow Savings Corp] lost.",
            ["Carrow", None, None, "Marlow Savings"],
        ),
        ("[Tom Aldous] met [Ann Aldous] near <Aldous>'s home.", ["Tom Aldous", "Ann Aldous", None]),
        ("[Iran] blamed [Bank of Japan] and [Japan] in <Iran>.", ["Iran", "Bank of Japan", "Japan", "Iran"]),
        ("[Brazil] owes much. Ministers told [Funaro Brazil] must pay.", ["Brazil", "Funaro Brazil"]),
        ("Talks with Anna J. Brede failed, and [Brede] left the [EU].", ["Anna Brede", "European Union"]),
        ("The Harbour Safety Board (HSB) met, and the [HSB] ruled.", ["Harbour Safety Board"]),
        ("The [Centers] for Disease Control warned Mark [T]. Aldous.", ["Centers for Disease Control", "Mark Aldous"]),
        ("[Protesters] blamed [Covid] and [Russian] spies, other protesters said.", [None, None, None]),
        ("She read the New York Times, and the [Times] erred.", ["New York Times"]),
        ("<RICHMOND> — [Burgemeester Van Dam] en de [NATO] in de <VS>", ["Richmond", "Van Dam", "NATO", "VS"]),
    ],
)
def test_names_are_whole_and_without_their_office(text, names):
    article = marked(text.replace("<", "[").replace(">", "]"))
    roles = ["place" if mark == "<" else "participant" for mark in text if mark in "<["]
    spans = [(role, False, span["start"], span["end"]) for role, span in zip(roles, article["mentions"], strict=True)]
    assert names_of("", article["text"], spans) == names


def test_a_headline_in_capitals_has_the_names_that_its_text_uses():
    title = "Carrow Slams Marlow Savings As Hong Kong Reels"
    text = "The bank Marlow Savings failed in Hong Kong, and the mayor, Carrow, was angry. " * 6
    words = ("Carrow Slams", "Marlow", "Kong", "Reels")
    spans = [("participant", True, title.index(word), title.index(word) + len(word)) for word in words]
    assert names_of(title, text, spans) == ["Carrow", "Marlow Savings", "Hong Kong", None]


def test_a_card_unifies_names_and_drops_strays(index):
    index.add([*reports("quake", 5), marked("Valdora [getroffen].", id="dutch", lang="nl", published="2026-03-01")])
    event_id = event_of(index, "quake0")
    for name in ("quake1", "quake2", "quake3", "quake4", "dutch"):
        if (other := event_of(index, name)) != event_id:
            event_id = index.merge(event_id, other)["event_id"]
    names = [("Inés Carrow", "Carrow")] * 2 + [("Carrow", None), ("Socialist Inés Carrow", "Carrow"), ("Stray", None)]
    with index.local() as workspace, workspace.store.write() as transaction:
        transaction.execute("DELETE FROM _store.arguments; UPDATE _store.mentions SET leads = mention_id = 6")
        span = {"role": "participant", "start_char": 0, "end_char": 1}
        rows = [span | {"mention_id": at, "name": name, "surname": last} for at, (name, last) in enumerate(names, 1)]
        transaction.insert("arguments", rows)
        summarise(transaction, [event_id])
    card = index.event(event_id)
    assert card["participants"] == ["Inés Carrow"]
    assert column(index, "SELECT name FROM entities ORDER BY articles") == ["Stray", "Inés Carrow"]
    assert "earthquake" in card["title"]  # though the one Dutch report came first, and alone leads with it
    assert len(index.events(participant="Mayor Inés Carrow")) == 1


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ([9], 9),
        ([9, 9, 4, None], 9),
        ([9, None, None], None),
        (["9 in the lead", None, None], 9),
        (["9 in the lead", *[None] * 7], None),
        ([9, 9, 4, 4], None),
        ([20, 20, None, None, None], 20),
        (["9 hinted"], 9),
        (["9 hinted", "9 hinted", None], None),
        ([4, "9 hinted"], 4),
        ([None], None),
    ],
)
def test_a_day_needs_the_support_of_the_reports(days, expected):
    """Each report names one day of March, or none. All appeared on the 10th."""
    named = [day and date(2026, 3, int(str(day).split()[0])) for day in days]
    hints = ["hinted" in str(day) for day in days]
    members = pa.table(
        {
            "happened": pa.array(named, pa.date32(), mask=np.array(hints)),
            "hinted": pa.array(named, pa.date32(), mask=~np.array(hints)),
            "dated": [datetime(2026, 3, 10, 8, tzinfo=UTC)] * len(days),
            "report": range(len(days)),
            "leads": ["lead" in str(day) for day in days],
        }
    )
    [day] = card_days(members, np.zeros(len(days), int), np.array([len(days)])).to_pylist()
    assert day == (expected and date(2026, 3, expected))


def test_a_day_long_after_the_first_reports_loses_to_one_before_them():
    named, published = [2, 2, None, None, 9, 9, 9], [3, 3, 3, 4, 10, 10, 10]
    members = pa.table(
        {
            "happened": pa.array([day and date(2026, 3, day) for day in named], pa.date32()),
            "hinted": pa.nulls(7, pa.date32()),
            "dated": [datetime(2026, 3, day, tzinfo=UTC) for day in published],
            "report": range(7),
            "leads": [False] * 7,
        }
    )
    assert card_days(members, np.zeros(7, int), np.array([7])).to_pylist() == [date(2026, 3, 2)]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Updated Monday\nA boy was hurt on Saturday outside a shop on the high street.", 7),
        ("Officials said Monday that a boy was hurt outside a shop on Friday.", 6),
        ("A boy was hurt this morning outside a shop on the high street.", 9),
        ("A boy who was hurt outside a shop will leave the hospital tomorrow.", None),
    ],
)
def test_an_opening_hints_at_the_day(text, day):
    assert opening_day(text, "en", date(2026, 3, 9), ["hurt"]) == (day and date(2026, 3, day))


@pytest.mark.parametrize(
    ("sentence", "day", "is_own"),
    [
        ("Two were [hurt] on Sunday, police said Monday.", 8, True),
        ("Two were [hurt] on Sunday, police said Monday.", 9, False),
        ("A man was arrested Sunday for [robbing] a shop.", 8, False),
        ("A man was [arrested] Sunday for robbing a shop.", 8, True),
        ("The coroner on Sunday identified the boy who [drowned].", 8, False),
        ("A barn [burned] on Tuesday.", 3, False),
        ("A barn [burned] last Tuesday.", 3, True),
    ],
)
def test_a_day_that_belongs_to_the_aftermath_is_not_the_events(sentence, day, is_own):
    """The article is of Monday the 9th."""
    article = marked(sentence)
    text, [span] = article["text"], article["mentions"]
    assert is_own_day(date(2026, 3, day), text, "en", date(2026, 3, 9), text[span["start"] : span["end"]]) == is_own


@pytest.mark.parametrize(
    ("named", "happened", "hinted"),
    [((None, None, None), None, 8), ((None, 2, 2), None, None), ((2, 2, None), 2, None), ((2, 8, 8), None, None)],
)
def test_a_main_event_takes_no_day_that_the_rest_of_its_article_speaks_against(named, happened, hinted):
    """The first of three mentions is the main one, and does not lead."""
    text = "Neighbours laid flowers there on Sunday. A barn burned, a wall fell and a cow died."
    article = {"article_id": 1, "title": None, "text": text, "furniture": None, "lang": "en", "main_event_id": 0}
    rows = [
        {"article_id": 1, "mention_id": at, "event_id": at, "in_title": False, "leads": False}
        | {"sentence_start": text.index("A barn"), "sentence_end": len(text), "happened": day and date(2026, 3, day)}
        | {"start_char": text.index(word), "end_char": text.index(word) + len(word)}
        for at, (word, day) in enumerate(zip(("burned", "fell", "died"), named, strict=True))
    ]
    mentions, _ = annotate([article | {"dated": datetime(2026, 3, 9)}], pa.Table.from_pylist(rows), pa.table({}), 0)
    main = mentions.to_pylist()[0]
    assert [main[name] and main[name].day for name in ("happened", "hinted")] == [happened, hinted]


@pytest.mark.parametrize(("when", "is_own"), [("Aug. 3", False), ("Aug. 3, 2025", True)])
def test_a_day_far_back_in_last_year_needs_its_year(when, is_own):
    assert is_own_day(date(2025, 8, 3), f"They cite the {when} vote.", "en", date(2026, 3, 9), "vote") == is_own
