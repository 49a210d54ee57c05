from jobs.evaluation.card_figures import fact_checks, incident_checks
from tests.news import report, reports


def test_facts_are_checked_against_the_event_of_their_labelled_words(index):
    articles = reports("quake", 3)
    index.add(articles)
    labels = [{"id": "quake1", "event": "quake"} | articles[1]["mentions"][0]]
    facts = {"quake": {"day": "2026-03-02", "place": "Valdora"}, "unfound": {"day": "2026-03-02", "who": "Carrow"}}
    assert fact_checks(index, labels, facts) == {
        "right day": [True, False],
        "right first place": [True],
        "participant among the first two": [False],
    }


def test_an_incident_has_the_right_day_a_wrong_one_or_none(index):
    undated = {"id": "undated", "story": "c", "title": "Barn burns down", "text": "A barn burned down.", "lang": "en"}
    index.add([report("quake", 0) | {"story": "a"}, report("quake", 1) | {"story": "b"}, undated])
    days = {"a": "2026-03-02", "b": "2026-03-01", "c": "2026-03-02"}
    checks = incident_checks(index, {story: {"day": day, "city": "Valdora (port)"} for story, day in days.items()})
    assert {measure: sum(met) for measure, met in checks.items()} == {"day right": 1, "day wrong": 1, "city named": 2}
