"""Who, where and when belong to the mention, not to its sentence."""

from datetime import UTC, date, datetime

import pytest

from indexer.batches import Draft
from tests.conftest import known_fault

WEDNESDAY = datetime(2026, 3, 4, tzinfo=UTC)


def read_off(worker, text, word, lang="en"):
    """The day of this word's mention, and its named participants and places."""
    encoded = worker.encode(
        [Draft(1, "", text, lang, WEDNESDAY, spans=[(text.index(word), text.index(word) + len(word))])]
    )
    found = {"day": encoded.mentions["happened"][0].as_py(), "participant": set(), "place": set()}
    for row in encoded.arguments.to_pylist():
        found[row["role"]].add(text[row["start_char"] : row["end_char"]])
    return found


def test_a_plain_sentence_gives_all_three(worker):
    found = read_off(worker, "Anna Bakker opened a hospital in Rotterdam on Monday.", "opened")
    assert found == {"day": date(2026, 3, 2), "participant": {"Anna Bakker"}, "place": {"Rotterdam"}}


@pytest.mark.parametrize(
    ("word", "day", "person", "place"),
    [pytest.param("arrested", 3, "Karl Lindqvist", "Leeds", marks=known_fault), ("died", 1, "Tomas Ruiz", "Madrid")],
)
def test_two_happenings_in_one_sentence_each_have_their_own(worker, word, day, person, place):
    text = "Karl Lindqvist was arrested in Leeds on Tuesday, after Tomas Ruiz died in Madrid on Sunday."
    assert read_off(worker, text, word) == {"day": date(2026, 3, day), "participant": {person}, "place": {place}}


@pytest.mark.parametrize(
    ("text", "word", "lang", "day"),
    [
        ("The teachers will rally on Saturday.", "rally", "en", "2026-03-07"),
        ("The teachers rallied on Saturday.", "rallied", "en", "2026-02-28"),
        ("The union said on Tuesday that teachers will rally on Saturday.", "rally", "en", "2026-03-07"),
        ("A vote is scheduled for Friday.", "vote", "en", "2026-03-06"),
        ("De leraren gaan zaterdag demonstreren.", "demonstreren", "nl", "2026-03-07"),
        ("De leraren hebben zaterdag gedemonstreerd.", "gedemonstreerd", "nl", "2026-02-28"),
    ],
)
def test_a_weekday_is_the_coming_one_for_what_has_yet_to_happen(worker, text, word, lang, day):
    assert read_off(worker, text, word, lang)["day"] == date.fromisoformat(day)


def test_the_day_of_a_promise_is_not_moved_ahead_for_what_was_promised(worker):
    text = "The mayor vowed on Tuesday to rebuild the school."
    draft = Draft(0, "", text, "en", datetime(2026, 3, 4), [(10, 15), (30, 37)])
    assert worker.encode([draft]).mentions["happened"].to_pylist() == [date(2026, 3, 3), None]
