import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.encoding.cleaning import LONGEST_SENTENCE, clean


def sentences(text, lang="en", **options):
    cleaned = clean(text, lang, **options)
    return [cleaned.text[start:end] for start, end in cleaned.sentences]


FIRST = (
    "Orvel Mining said it agreed to buy Tarnow Metals for 40 mln dlrs after a year of talks with the Kestrel family."
)
SECOND = "The deal needs the approval of shareholders, who will meet in Dunmarrow on Friday."


@pytest.mark.parametrize("width", [40, 55, 64, 80])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_hard_wraps_end_no_sentence(width, newline):
    wrapped = f"{textwrap.fill(FIRST, width)}\n{textwrap.fill(SECOND, width, initial_indent='    ')}"
    assert [" ".join(found.split()) for found in sentences(wrapped.replace("\n", newline))] == [FIRST, SECOND]


def test_a_short_first_line_is_wrapped_too():
    assert sentences("India will hold a tender on\nMarch 4 for white sugar.") == [
        "India will hold a tender on March 4 for white sugar."
    ]


def test_a_headline_line_is_a_sentence_of_its_own():
    assert sentences(f"Orvel buys Tarnow\n{FIRST}") == ["Orvel buys Tarnow", FIRST]


def test_capitals_are_spelt_as_in_the_text():
    assert sentences("ORVEL BUYS TARNOW METALS", is_title=True, cased_by=FIRST) == ["Orvel buys Tarnow Metals"]


def test_markup_goes_and_a_ticker_stays():
    text = '<p>Bell &amp; Co <B> was <a href="https://x.example/a">fined</a>.</p><p>It appealed.</p>'
    assert sentences(text) == ["Bell & Co <B> was fined.", "It appealed."]


def test_what_was_escaped_twice_is_read_as_it_is_shown():
    given = "Bell &amp;amp; Co&amp;#8217;s &lt;b&gt;mill&lt;/b&gt; burns"
    cleaned = clean(given, "en")
    assert cleaned.text == "Bell & Co’s mill burns"
    pieces = [given[start:end] for start, end in zip(cleaned.given_starts, cleaned.given_ends, strict=True)]
    assert (pieces[5], pieces[9], "".join(pieces[-5:])) == ("&amp;amp;", "&amp;#8217;", "burns")


def test_an_escaped_link_keeps_its_words():
    assert sentences('A &lt;a href="https://a.test/1"&gt;fire&lt;/a&gt; spread.') == ["A fire spread."]


PIECES = ["word", " ", "\n", "\r\n", ". ", "&amp;", "&#233;", "<p>", "</b>", "İß", "LOUD ", "😀", "x" * 700, "\u2028"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.booleans())
def test_every_visible_character_is_in_one_bounded_sentence(text, is_title):
    cleaned = clean(text, "en", is_title=is_title)
    found = [cleaned.text[start:end] for start, end in cleaned.sentences]
    assert "".join("".join(found).split()) == "".join(cleaned.text.split())
    assert all(len(sentence) <= LONGEST_SENTENCE for sentence in found)
    assert len(cleaned.text) == len(text if cleaned.given_starts is None else cleaned.given_starts)
