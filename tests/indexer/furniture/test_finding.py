import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.article import Article
from indexer.furniture.finding import find_furniture
from indexer.furniture.page import Page
from storage.furniture import blanked
from tests.unrelated import MOST_READ, NEWS, PAYWALL, PLEA


def read(articles, **common):
    """The title and text of each, without furniture."""
    articles = [Article(title=title, text=text, lang="en", **common) for title, text in articles]
    findings = find_furniture({number: Page(each, 10_000) for number, each in enumerate(articles)}, [], dict.fromkeys)
    return [
        tuple(
            " ".join(blanked(field or "", findings[number].places, in_title=in_title).split())
            for field, in_title in ((article.title, True), (article.text, False))
        )
        for number, article in enumerate(articles)
    ]


@pytest.mark.parametrize("source", [None, "The Harbour Lantern"])
@pytest.mark.parametrize(
    "form",
    [
        "{text} " + PLEA,
        PAYWALL + "\n\n{text}",
        "{text}\n\nMost read\n" + "\n".join(MOST_READ),
        "{text} Most read: " + " ".join(f"{number}. {link}" for number, link in enumerate(MOST_READ, 1)),
        "{text}\nTrending: " + " | ".join(MOST_READ),
        "{title}\n\nADVERTISEMENT\n\n{text}",
        "{text}\n\nThe post {title} appeared first on The Harbour Lantern.",
    ],
)
def test_what_unrelated_articles_share_is_not_read(form, source):
    assert read([(title, form.format(title=title, text=text)) for title, text in NEWS[:3]], source=source) == NEWS[:3]


def test_two_teasers_show_a_paywall():
    teasers = [(title, f"{text[:50]}…") for title, text in NEWS[:2]]
    assert read([(title, f"{text} {PAYWALL}") for title, text in teasers]) == teasers


def test_a_list_that_changes_goes_with_its_heading():
    links = [*MOST_READ, "Ten gardens to visit this autumn", "Why otters hold hands", "Soup recipes for cold nights"]
    pages = [(title, "\n".join([text, "Popular", *links[n::3]])) for n, (title, text) in enumerate(NEWS[:3])]
    assert read(pages) == NEWS[:3]


def test_a_link_to_another_article_of_the_site_is_not_read():
    (title, text), other = NEWS[:2]
    assert read([(title, f"{text}\nSee also: {other[0]}"), other], source="Lantern") == NEWS[:2]


def test_a_lead_that_other_pages_show_is_read_in_its_own_article():
    lead = NEWS[0][1].partition(". ")[0] + "."
    assert read([NEWS[0], *((title, f"{text}\n{lead}") for title, text in NEWS[1:])]) == NEWS


def test_a_card_of_links_is_cut_from_its_sentence():
    card = " Josephine AmesAmes opens the new pier Council vote on parking is close MORE"
    assert read([(None, f"Mayor Ames{card} resigned on Monday.")]) == [("", "Mayor Ames resigned on Monday.")]


@pytest.mark.parametrize(
    ("form", "fields", "count"),
    [
        ("{} - The Harbour Lantern", {"source": "Harbour Lantern"}, 1),
        ("{} | Lantern News | Weather and sport for the coast", {"url": "https://www.lantern.example/a"}, 1),
        ("Lantern – {}", {"source": "Lantern (Web)"}, 1),
        ("{} - The Harbour Lantern", {}, 2),
        ("{} - The Harbour Lantern", {"source": "All The News"}, 2),
        ("Opinion | {}", {}, 2),
        ("{} | news, weather and sport", {}, 3),
        ("{} | The Harbour and District Evening Lantern and Advertiser", {}, 3),
        ("{} | Lantern - Breaking news, sport and weather from the harbour and the coast", {"source": "Lantern"}, 1),
        ("{} - Lantern.example news, sport and weather from the harbour and the coast", {}, 3),
    ],
)
def test_a_site_name_is_no_part_of_the_headline(form, fields, count):
    assert read([(form.format(title), text) for title, text in NEWS[:count]], **fields) == NEWS[:count]


def test_a_site_name_in_a_script_without_spaces():
    titles = ["港町で地震、けが人なし", "中央銀行が金利を引き上げ"]
    assert read([(f"{title}｜灯台新聞", None) for title in titles]) == [(title, "") for title in titles]


def test_an_echo_names_the_publisher():
    title = NEWS[0][0]
    echo = f'<a href="https://all.example/1">{title}</a>&nbsp;&nbsp;<font color="#666">Harbour Lantern</font>'
    [(headline, text)] = read([(f"{title} - Harbour Lantern", echo)])
    assert headline == title and "Lantern" not in text and title not in text


BACKGROUND = "The Kelmouth bridge collapsed in March. Twelve people died and many more were hurt."
FOLLOW_UPS = [
    ("Mayor steps down", "The mayor of Kelmouth resigned on Monday, saying that she had lost the council's trust."),
    ("Engineer is charged", "Prosecutors accused an inspector of forging papers. He worked in Kelmouth for years."),
    ("Families bury their dead", "Hundreds attended a funeral at the cathedral. Shops across Kelmouth stayed shut."),
    ("Insurers refuse to pay", "Two insurers rejected all claims, a lawyer in Kelmouth told reporters."),
]


@pytest.mark.parametrize(
    "articles",
    [
        [(title, f"{text}\n\n{BACKGROUND}") for title, text in FOLLOW_UPS],
        [(title, f"{text} {BACKGROUND}") for title, text in FOLLOW_UPS[:2]],
        [(title, NEWS[0][1]) for title in (NEWS[0][0], "A night to forget", "Our view: never again")],
        [(f"{name} sets payout", "Qtly div 10 cts vs 10 cts prior\nPay April 15") for name in ("Acme", "Bolt", "Cog")],
        [(title, text.replace(". ", ". No one was arrested. ", 1)) for title, text in NEWS[:3]],
        [(title, f"{text}\nKey points\n{title} on a busy day\n{text[:60]}") for title, text in NEWS[:1]],
        [(None, PLEA)] * 3,
        [(f"Valdora - {title}", text) for title, text in NEWS[:3]],
        [(f"{title} - Ames", f"{text} Ames confirmed it in {title[:5]}.") for title, text in NEWS[:3]],
        [(f"{title} - two dead", text) for title, text in NEWS[:2]],
        [(f"{home} - Kelmouth Town", None) for home in ("Ashby", "Valdora", "Wexmouth")],
        [(None, "CREWS FOUND A FIRE AT A FARM. THEY SAID THAT IT WAS OUT.")],
    ],
)
def test_news_that_is_repeated_is_read(articles):
    whole = [tuple(" ".join((field or "").split()) for field in article) for article in articles]
    assert read(articles, source="The Harbour Lantern") == whole


def test_a_stock_phrase_that_ends_a_few_articles_is_read():
    articles = [(title, f"{text} No one was arrested.") for title, text in NEWS[:3]]
    articles += [(f"Notice {number}", f"Road {number} is shut.") for number in range(20)]
    assert read(articles, source="Lantern") == articles


def test_background_stays_where_a_plea_goes():
    follow_ups = [(title, f"{text} {BACKGROUND}") for title, text in FOLLOW_UPS]
    assert read([(title, f"{text}\n{PLEA}") for title, text in follow_ups + NEWS]) == follow_ups + NEWS


PIECES = [
    *NEWS[0],
    *NEWS[1],
    PLEA,
    " ",
    "\n",
    " | ",
    " - ",
    "…",
    "1. ",
    " 2. ",
    "<p>",
    "&amp;",
    "地震。",
    "İ",
    "Lantern",
]
FIELDS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(FIELDS, FIELDS), min_size=1, max_size=5))
def test_places_are_in_order_and_leave_something_to_read(articles):
    pages = {
        n: Page(Article(title=t, text=x, lang="en", source="Lantern"), 10_000) for n, (t, x) in enumerate(articles)
    }
    for number, finding in find_furniture(pages, [], dict.fromkeys).items():
        left = ""
        for field, in_title in zip(articles[number], (True, False), strict=True):
            edges = [edge for place in finding.places if place[0] == in_title for edge in place[1:]]
            assert [0, *edges, len(field)] == sorted([0, *edges, len(field)])
            left += blanked(field, finding.places, in_title=in_title)
        assert left.strip() or not "".join(articles[number]).strip()
