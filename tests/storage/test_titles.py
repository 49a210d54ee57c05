import random
from datetime import date

import pytest

from indexer.ingest.contexts import context_of
from storage.shared_titles import Card, shared_title, telling_words
from storage.titles import Candidate, best_candidate, candidate_of, is_sound_headline
from tests.rows import marked, value

MARCH = date(2026, 3, 2)


def context(sentence):
    article = marked(sentence)
    text, [span] = article["text"], article["mentions"]
    return context_of(text, 0, len(text), span["start"], span["end"])


def title_of(sentences, who=(), where=(), day=None, lang="en", reports=20, leads=0.0):
    """Each sentence is one report's."""
    card = Card(list(who), list(where), day, dict.fromkeys((*who, *where), 0.5), reports, leads, 2026)
    title = shared_title(list(enumerate(map(context, sentences))), lang, card)
    return title and title.words


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        (
            "Later, few came to Mr. Carrow’s [rally] on Friday in St. Orrin, aides said.",
            "few came to Carrow's |rally| in St. Orrin",
        ),
        ("Carrow, who is 61, was [charged] with fraud.", "Carrow was |charged| with fraud"),
        ("Readers objected to the [op]-ed by Brede &amp; Aldous.", "Readers objected to the |op-ed| by Brede & Aldous"),
        ("Violent [protests] followed, and violent words.", "violent |protests| followed"),
        ("Mourning The [Death] Of Tom Aldous", None),
    ],
)
def test_a_context_is_the_plain_words_up_to_the_nearest_punctuation(sentence, words):
    assert context(sentence) == words


@pytest.mark.parametrize(
    ("sentences", "card", "title"),
    [
        (
            [
                "Crowds mourned the tragic [death] of Aldous.",
                "They recalled the [death] of Aldous in a cell.",
                "He [died] there.",
            ],
            {"who": ["Tom Aldous"], "day": MARCH},
            "Death of Tom Aldous (March 2026)",
        ),
        (
            [
                "Few liked President Carrow's [rally].",
                "Carrow's [rally] in Orrin draws crowds.",
                "They left the [rally] in Orrin.",
                "He went to the [rally] in Orrin.",
            ],
            {"who": ["Inés Carrow"], "where": ["Orrin"]},
            "Inés Carrow's rally in Orrin",
        ),
        (
            ["They fled a [shooting] at a Valdora school.", "They recall the [shooting] at a Valdora school."],
            {"where": ["Valdora"]},
            "Shooting at a Valdora school",
        ),
        (
            ["They filmed the Bank of the Isles [collapse].", "Savers lost in the Bank of the Isles [collapse]."],
            {},
            "Bank of the Isles collapse",
        ),
        (
            [
                "Police said Carrow was [charged] with fraud.",
                "Carrow was [charged] with fraud on Friday.",
                "She was never [charged] with theft.",
            ],
            {"who": ["Inés Carrow"]},
            "Inés Carrow was charged with fraud",
        ),
        (
            [
                "She praised the peaceful [protests].",
                "They joined the peaceful [protests].",
                "Troops came to quell [protests].",
            ],
            {"where": ["Valdora"], "day": MARCH},
            "Peaceful protests (Valdora, March 2026)",
        ),
        (
            ["Schools shut in the measles [epidemic].", "They fear the measles [epidemic]."],
            {"leads": 0.5},
            "Measles epidemic (2026)",
        ),
        (
            ["It was built in World [War] II by prisoners.", "He fought in World [War] II."],
            {"where": ["Orrin"], "leads": 0.5},
            "World War II",
        ),
        (
            [
                "She alleges an [assault] by Brede.",
                "They denied the alleged [assault] by Brede.",
                "He spoke of the [assault] by Brede.",
            ],
            {"who": ["Ann Brede"]},
            "Assault by Ann Brede (alleged)",
        ),
        (
            ["Hij zag de [brand] in Elsterveen oplaaien.", "Na de [brand] in Elsterveen kwam hulp."],
            {"where": ["Elsterveen"], "day": MARCH, "lang": "nl"},
            "Brand in Elsterveen (maart 2026)",
        ),
        (
            ["They spoke of the Valdora [earthquake] with awe."],
            {"where": ["Valdora"], "reports": 1},
            "Valdora earthquake",
        ),
        (["Nobody saw the [crash].", "They heard a [crash]."], {"reports": 4}, None),
        (["The union [wants] a vote.", "The mayor [wants] calm."], {}, None),
    ],
)
def test_a_title_is_what_the_reports_agree_on(sentences, card, title):
    assert title_of(sentences, **card) == title


def test_a_title_joins_no_two_parts_that_no_report_tells_together():
    own, stray = ["They mourn Aldous's [death]."] * 4, ["He cited a [death] in custody.", "It is a [death] in custody."]
    assert title_of(own + stray, who=["Tom Aldous"]) == "Tom Aldous's death"


def test_any_words_give_a_title_or_none():
    words = "the a of in to was his that and Carrow Carrow's May rally charged 2026 $5 … | ’ - , é 地震".split()  # noqa: SIM905
    chance = random.Random(0)
    for _ in range(300):
        sides = [[" ".join(chance.choices(words, k=chance.randrange(7))) for _ in "ab"] for _ in range(4)]
        sentences = [f"{before} [{chance.choice(words)}] {after} with others" for before, after in sides]
        title = title_of(sentences, who=["Inés Carrow"], lang=chance.choice(["en", "nl"]))
        assert title is None or not {"|", "…"} & set(title)


@pytest.mark.parametrize(
    ("title", "words"),
    [("Anna Brede's rally (Orrin, March 2026)", {"brede", "rally", "orrin"}), ("2026 vote", {"2026", "vote"})],
)
def test_titles_are_compared_without_their_month_and_forenames(index, title, words):
    in_sql = value(index, "SELECT _store.telling_words(?, ['Anna Brede'])", title)
    assert telling_words(title, ["Anna Brede"]) == set(in_sql) == words


def test_a_vague_phrase_yields_to_a_headline_only_if_its_articles_lead_with_it():
    contexts = [(report, "the Harbour Court |ruling|") for report in range(9)]
    main, passing = (shared_title(contexts, "en", Card([], [], None, {}, 9, leads, 2026)) for leads in (0.8, 0))
    assert passing == ("Harbour Court ruling", True) and not main.beats_headline


def test_a_headline_must_be_about_the_event_and_beats_a_caption():
    headline = "Carrow is charged with murder over the chokehold"
    charge, occasion = (
        candidate_of(headline, (0, len(headline), headline.index(word), headline.index(word) + 7, True, True), 3)
        for word in ("charged", "chokehold")
    )
    assert is_sound_headline(charge) and not is_sound_headline(occasion)
    caption = Candidate("People mourn Aldous, Monday, March 2, 2026", 4, is_headline=False)
    assert best_candidate([caption, charge], []) == 1
