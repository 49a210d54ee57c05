from datetime import date

import pytest

from indexer.encoding.times import is_time_word, resolve

WEDNESDAY = date(2026, 3, 4)


def period(phrase, lang="en", today=WEDNESDAY, ahead=False):
    words = phrase.split()
    found = (resolve(words, at, lang, today, ahead) for at, word in enumerate(words) if is_time_word(word, lang))
    return next(filter(None, found), None)


@pytest.mark.parametrize(
    ("phrase", "lang", "first", "days"),
    [
        ("on Tuesday", "en", "2026-03-03", 1),
        ("on Wednesday", "en", "2026-03-04", 1),
        ("on Thursday", "en", "2026-02-26", 1),
        ("last Wednesday", "en", "2026-02-25", 1),
        ("next Friday", "en", "2026-03-06", 1),
        ("yesterday", "en", "2026-03-03", 1),
        ("last week", "en", "2026-02-23", 7),
        ("in 2019", "en", "2019-01-01", 365),
        ("on December 24", "en", "2025-12-24", 1),
        ("on Friday June 5 2020", "en", "2020-06-05", 1),
        ("in January", "en", "2026-01-01", 31),
        ("February 30", "en", "2026-02-01", 28),
        ("gisteravond", "nl", "2026-03-03", 1),
        ("maandagochtend", "nl", "2026-03-02", 1),
        ("morgen", "nl", "2026-03-05", 1),
        ("op 12 februari", "nl", "2026-02-12", 1),
        ("drie dagen geleden", "nl", "2026-03-01", 1),
    ],
)
def test_times_resolve_against_publication(phrase, lang, first, days):
    found = period(phrase, lang)
    assert (date.fromordinal(found.first).isoformat(), found.days) == (first, days)


def test_a_planned_event_looks_ahead():
    assert date.fromordinal(period("on Thursday", ahead=True).first) == date(2026, 3, 5)


def test_an_undated_article_keeps_the_weekday_alone():
    assert period("on Tuesday", today=None) == (0, 0, 2)
    assert period("yesterday", today=None) is None


@pytest.mark.parametrize("phrase", ["Theresa May said", "they may march", "for three years"])
def test_what_only_looks_like_a_time_is_none(phrase):
    assert period(phrase) is None
