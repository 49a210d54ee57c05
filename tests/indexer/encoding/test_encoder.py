import re
import textwrap
from datetime import UTC, date, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.batches import Draft
from indexer.encoding.features import Features, pack, unpack
from tests.conftest import known_fault

TITLE = "Fire destroys warehouse in Dunmarrow"
TEXT = (
    "A fire destroyed a warehouse of Holt & Sons in Dunmarrow on Tuesday, police said. "
    "Two guards were injured. The company may reopen the site in June."
)


def mentions(worker, title, text, lang="en", **fields):
    rows = worker.encode([Draft(1, title, text, lang, **fields)]).mentions.to_pylist()
    return [row | {"phrase": (title if row["in_title"] else text)[row["start_char"] : row["end_char"]]} for row in rows]


def phrases(*arguments, **fields):
    return [row["phrase"].lower() for row in mentions(*arguments, **fields)]


def test_verbal_and_nominal_mentions_are_found_and_said_is_not(worker):
    assert phrases(worker, TITLE, TEXT) == ["fire", "destroys", "fire", "destroyed", "injured", "reopen"]


def test_mentions_have_their_attributes(worker):
    found = {row["phrase"]: row for row in mentions(worker, TITLE, TEXT, published=datetime(2026, 3, 4, tzinfo=UTC))}
    assert found["destroyed"]["happened"] == date(2026, 3, 3)
    assert (found["destroyed"]["realis"], found["reopen"]["realis"]) == ("certain", "uncertain")
    assert found["injured"]["sentiment"] == "negative"
    assert (found["destroyed"]["leads"], found["injured"]["leads"]) == (True, False)
    assert found["reopen"]["prominence"] == "background"


@pytest.mark.parametrize(
    ("title", "text"),
    [
        (TITLE.upper(), TEXT),
        (TITLE, textwrap.fill(TEXT, 45)),
        (TITLE, "<p>" + TEXT.replace("&", "&amp;").replace("injured", "<b>injured</b>") + "</p>"),
        (TITLE, TEXT + "\n Newswire"),
    ],
    ids=["capitals", "wraps", "markup", "sign-off"],
)
def test_the_way_it_was_saved_changes_no_mention(worker, title, text):
    assert phrases(worker, title, text) == phrases(worker, TITLE, TEXT)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        pytest.param(
            "Earthquakes are common in the region, and houses there are built of wood.",
            "earthquakes",
            marks=known_fault,
        ),
        ("If the dam were ever to collapse, the valley would have no warning.", "collapse"),
        ("The museum owns four paintings by the artist.", "owns"),
        ("It was terrible, a neighbour said, and nobody had expected it.", "it"),
        ("The Institute of Development Studies dismissed its director on Monday.", "of"),
        ("The Institute of Development Studies dismissed its director on Monday.", "development"),
        ("A spokesman for Storm Recovery Group resigned on Monday.", "storm"),
    ],
    ids=["generic", "hypothetical", "state", "pronoun", "of in a name", "noun in a name", "event word in a name"],
)
def test_a_word_that_names_no_particular_happening_is_no_mention(worker, text, word):
    assert word not in " ".join(phrases(worker, "", text)).split()


@pytest.mark.parametrize(
    "line",
    [
        "By Maren Holt, Staff Writer",
        "(Reporting by Maren Holt; Editing by Tom Aldous)",
        "Maren Holt contributed to this report.",
        "Photo: Tom Aldous/Harbour Images",
        "Click here to sign up for our newsletter.",
    ],
)
def test_bylines_and_credits_hold_no_mention(worker, line):
    assert phrases(worker, TITLE, f"{TEXT}\n{line}") == phrases(worker, TITLE, TEXT)


def test_given_spans_are_all_used_whatever_they_name(worker):
    text = "Earthquakes are common, the Institute of Geology said, but it was 7.1 this time."
    spans = [word.span() for word in re.finditer(r"Earthquakes|\bof\b|said|\bit\b|7\.1", text)]
    assert phrases(worker, TITLE, text, spans=spans) == ["earthquakes", "of", "said", "it", "7.1"]


def test_figures_and_the_rows_of_a_table_are_no_events(worker):
    text = "The mill closed in 2019.\nLoss 41 against loss 12\nGain 300 against 280"
    assert phrases(worker, "", text) == ["closed"]


def test_a_speakers_label_and_a_subheading_are_no_events(worker):
    text = "The old mill closed in 2019.\n\nfactory burns\n\nThe roof collapsed.\n\nThe explosion\n\nIt is a ruin."
    assert phrases(worker, "", text) == ["closed", "collapsed"]
    assert phrases(worker, "", "Factory burns") == ["burns"]


@pytest.mark.parametrize(
    ("subject", "verb"),
    [
        ("De politie", "hield dinsdag een verdachte aan"),
        ("De minister", "trad gisteren onverwacht af"),
        ("Het bedrijf", "nam vorig jaar zijn concurrent over"),
        ("De oude brug", "stortte vannacht in"),
    ],
)
def test_a_separable_verb_takes_its_particle(worker, subject, verb):
    assert verb in phrases(worker, "", f"{subject} {verb}.", "nl")


def test_the_end_of_a_long_text_is_read_even_without_full_stops(worker):
    text = "and the tall green trees by the road " * 300 + "until a bomb exploded in the square"
    assert "exploded" in phrases(worker, "", text)


def test_combining_marks_stay_in_their_word(worker):
    assert "gee\u0308vacueerd" in phrases(worker, "", "De bewoners werden dinsdag gee\u0308vacueerd.", "nl")


def test_a_missing_language_is_worked_out(worker):
    drafts = [
        Draft(1, TITLE, TEXT),
        Draft(2, "Brand verwoest loods", "Een grote brand heeft een loods in de as gelegd."),
    ]
    assert worker.encode(drafts).langs == ["en", "nl"]


WORDS = [
    "quake",
    "struck",
    "Lisbon",
    " ",
    " ",
    "\n",
    ". ",
    "&amp;",
    "<p>",
    "2019",
    "March",
    "😀",
    "地震",
    "\u200b",
    "-",
]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=14).map("".join)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=3))
def test_any_text_gives_offsets_inside_it_and_features_that_load(worker, articles):
    encoded = worker.encode([Draft(number, title, text, "en") for number, (title, text) in enumerate(articles)])
    for row in encoded.mentions.to_pylist():
        field = articles[row["article_id"]][not row["in_title"]]
        assert 0 <= row["sentence_start"] <= row["start_char"] < row["end_char"] <= row["sentence_end"] <= len(field)
    blobs = encoded.features.to_blobs()
    assert len(blobs) == len(articles)
    assert Features.from_blobs(blobs).to_blobs() == blobs


@settings(derandomize=True, max_examples=40, deadline=None)
@given(TEXTS.map(lambda text: f"{text} x"), st.data())
def test_given_spans_are_used_as_given(worker, text, data):
    ends = st.tuples(st.integers(0, len(text)), st.integers(0, len(text))).filter(lambda span: span[0] < span[1])
    spans = data.draw(st.lists(ends, min_size=1, max_size=4, unique=True))
    found = mentions(worker, "Quake strikes", text, spans=spans)
    assert sorted((row["start_char"], row["end_char"]) for row in found) == sorted(spans)
    assert not any(row["in_title"] for row in found)


def test_spans_in_a_text_without_words_are_refused(worker):
    with pytest.raises(ValueError, match="no words"):
        mentions(worker, "Quake strikes", "- -", spans=[(0, 1)])


def test_packing_keeps_directions():
    vectors = np.random.default_rng(0).normal(size=(200, 64))
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    assert (unpack(pack(vectors)) * unit).sum(axis=1).min() > 0.98
    assert not unpack(pack(np.zeros((1, 64)))).any()


@pytest.mark.parametrize(
    ("title", "lang"),
    [
        ("青岛港一货轮起火 船员全部获救", "zh"),
        ("広島県で大雨、土砂崩れで住宅が倒壊", "ja"),
        ("Norway beat Wales 2-0", "en"),
    ],
)
def test_a_headline_alone_gets_its_language_and_its_words(worker, title, lang):
    encoded = worker.encode([Draft(1, title, "")])
    assert encoded.langs == [lang] and 4 <= len(encoded.features.key_words) <= 12
    assert all(row["end_char"] - row["start_char"] <= 6 for row in encoded.mentions.to_pylist())
