"""`why` and `match`."""

import numpy as np
import pytest

from indexer.errors import NotFoundError, UsageError
from indexer.linking.merging import Threshold
from tests.news import event_of, mention_of, report, reports, set_apart
from tests.rows import column, contents, marked

TWICE = "A strong [earthquake] struck Valdora on Monday. The [earthquake] damaged the old lighthouse in Valdora."


def rules(found):
    return [step["rule"] for step in found["path"]]


def test_why_names_the_rule_of_each_link(index):
    index.add([*reports("quake", 2), *reports("strike", 2), report("quake", 0, id="copy", source="Herald")])
    one, two, copy, strike = (mention_of(index, name) for name in ("quake0", "quake1", "copy", "strike0"))
    joined = index.why(two, one)
    assert joined["joined"] and joined["score"] > 0.5 and "Valdora" in joined["a"]["sentence"]
    assert [(step["mention_a"], step["mention_b"], step["origin"]) for step in joined["path"]] == [(two, one, "pair")]
    assert rules(joined) == ["event"] and "the event model found" in joined["verdict"]
    assert max(row["weight"] for row in joined["evidence"]) > 0
    assert rules(index.why(one, copy)) == ["copy"] and "in a copy" in index.why(one, copy)["verdict"]
    assert "2 links made by copied sentences and the event model" in index.why(copy, two)["verdict"]

    index.add([marked(TWICE, id="twice", published="2026-03-02")])
    within = index.why(*(mention["mention_id"] for mention in index.article("twice")["mention_list"]))
    assert rules(within) == ["article"] and "in both places" in within["verdict"]

    index.merge(event_of(index, "quake0"), event_of(index, "strike0"))
    merged = index.why(one, strike)
    assert "correction 1" in merged["verdict"] and rules(merged) == ["user"]


def test_why_names_the_graph_step_where_it_merged_two_pieces(index):
    index.add(reports("quake", 3))
    index.recluster()
    set_apart(index, [report("quake", 3)])
    one, late = mention_of(index, "quake0"), mention_of(index, "quake3")
    assert "only a recluster merges two events" in index.why(one, late)["verdict"]
    index.recluster()
    [link] = index.sql("FROM links WHERE origin = 'graph' AND mention_b = ?", [late]).to_pylist()
    found = index.why(link["mention_a"], late)
    assert rules(found) == ["graph"] and "the graph step merged" in found["verdict"]
    assert link in index.link_graph(event_of(index, "quake0"))["edges"]
    index.undo(index.split(late)["correction_id"])
    assert index.why(link["mention_a"], late)["path"] == found["path"]


def test_why_says_what_keeps_two_mentions_apart(index):
    index.add(reports("quake", 3) + reports("strike", 1))
    one, two, three, strike = column(index, "SELECT mention_id FROM mentions ORDER BY 1")
    apart = index.why(one, strike)
    assert not apart["joined"] and apart["score"] < 0.5 and "To join on arrival" in apart["verdict"]
    index.split(two)
    assert "a person split them (correction 1)" in index.why(three, two)["verdict"]
    index.forget("strike0", text_only=True)
    assert index.why(strike, one)["a"]["sentence"] is None
    index.reindex()
    assert "the text of one is forgotten" in index.why(one, strike)["verdict"]
    with pytest.raises(UsageError):
        index.why(one, one)
    with pytest.raises(NotFoundError):
        index.why(one, 99)


def test_why_gives_the_threshold_that_applied(index):
    def verdict():
        return index.why(mention_of(index, "quake0"), mention_of(index, "strike0"))["verdict"]

    index.add(reports("quake", 3) + reports("strike", 1))
    with index.local() as workspace:
        thresholds = workspace.engine().thresholds
    assert verdict().endswith(f"on arrival, a mention needs more than {thresholds['join']:.2f}.")
    index.recluster(graph=False)
    assert verdict().endswith(f"as a merge needs more than {thresholds['merge']:.2f}.")
    index.recluster()
    assert "graph step" in verdict() and verdict().endswith(f"needs more than {thresholds['graph']:.2f}.")
    with index.local() as workspace, workspace.store.write() as transaction:
        transaction.execute("UPDATE _store.events SET articles = 30")
    assert verdict().endswith(
        f"{Threshold.named('graph', thresholds).between(np.array([[30, 30]]))[0]:.2f} with an event of 30 articles."
    )


def test_match_gives_the_events_that_ingesting_would_and_stores_nothing(index):
    articles = [report(story, number, mentions=None) for story in ("quake", "strike") for number in range(4)]
    new = articles.pop(3)
    assert index.match(new["text"])["events"] == []
    index.add(articles)
    before, known = contents(index), set(column(index, "SELECT event_id FROM events"))
    found = index.match(new["text"], published=new["published"])
    assert event_of(index, "quake0") in [event["event_id"] for event in found["events"]]
    assert index.match("…") == {"mentions": [], "events": []} and contents(index) == before
    index.add([new])
    assert [(mention["phrase"], mention["event_id"]) for mention in found["mentions"]] == [
        (mention["phrase"], mention["event_id"] if mention["event_id"] in known else None)
        for mention in index.article(new["id"])["mention_list"]
    ]


def test_match_knows_of_a_merge_at_once(index):
    index.add(reports("quake", 2) + reports("strike", 3))
    merged = index.merge(event_of(index, "quake0"), event_of(index, "strike0"))
    found = index.match(report("quake", 3)["text"], published="2026-03-02")
    assert {mention["event_id"] for mention in found["mentions"]} <= {None, merged["event_id"]}
    index.forget(before="2100-01-01")
    assert not any(mention["event_id"] for mention in index.match(report("quake", 3)["text"])["mentions"])


def reasons(evidence):
    """What agreed, and what each side has that the other lacks, over all kinds."""
    sides = [row["clashed"] or [[], []] for row in evidence]
    lists = ([row["agreed"] for row in evidence], *zip(*sides, strict=True))
    return [" ".join(word for words in found for word in words) for found in lists]


def test_evidence_names_what_agreed_and_what_clashed(index):
    text = "An [explosion] killed {} miners in {} on {}, the owner Marlow Mining said."
    index.add(
        [
            marked(text.format(12, "Chile", "Monday"), id="one", lang="en", published="2026-03-02"),
            marked(text.format(47, "Poland", "Friday"), id="other", lang="en", published="2026-03-20"),
        ]
    )
    evidence = index.why(mention_of(index, "one"), mention_of(index, "other"))["evidence"]
    agreed, one, other = reasons(evidence)
    assert "explosion" in agreed and "Chile" in one and "Poland" in other
    by_kind = {row["kind"]: row for row in evidence}
    assert by_kind["figures"]["reason"] == "one has 12 where the other has 47"
    assert by_kind["time"]["clashed"] == [["2026-03-02"], ["2026-03-20"]]


@pytest.mark.parametrize("place", [0, 2, 4])
def test_match_finds_an_event_wherever_it_stands_and_shows_its_cues(index, place):
    index.add([report(story, number, mentions=None) for story in ("quake", "bank") for number in range(3)])
    sentences = [
        "The orchestra of Lindqvist opened its season with a concert of Sibelius.",
        "Its conductor, Olga Petrenko, retired after thirty years and thanked the audience.",
        "Ticket sales rose by a fifth, and the council approved a new hall.",
        "The players will tour Japan and Korea in the autumn.",
    ]
    sentences.insert(place, "A strong earthquake struck the port of Valdora on Monday.")
    text = " ".join(sentences)
    found = {event["event_id"]: event for event in index.match(text, published="2026-03-03")["events"]}
    quake = found[event_of(index, "quake0")]
    assert event_of(index, "bank0") not in found
    assert all(text[cue["start_char"] : cue["end_char"]] == cue["phrase"] for cue in quake["cues"])
    assert "Valdora" in [cue["phrase"] for cue in quake["cues"]] and "Valdora" in reasons(quake["evidence"])[0]
