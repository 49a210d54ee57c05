"""Plain cases of the faults that news clustering is known for, from raw text through the index."""

import pytest

from indexer import Index

ARTICLES = {
    "quake": (
        "2026-03-03",
        "en",
        "Earthquake hits Valdora",
        "A strong earthquake struck the Chilean port of Valdora on Tuesday, killing twelve people.",
    ),
    "quake-again": (
        "2026-03-04",
        "en",
        "Valdora quake toll rises to 20",
        "The death toll from Tuesday's quake in the port of Valdora, Chile, has risen to 20.",
    ),
    "quake-dutch": (
        "2026-03-03",
        "nl",
        "Aardbeving treft Valdora",
        "Bij een zware aardbeving in de Chileense havenstad Valdora zijn dinsdag twaalf mensen omgekomen.",
    ),
    "quake-elsewhere": (
        "2026-03-03",
        "en",
        "Earthquake hits Kuranto",
        "A strong earthquake struck the Japanese town of Kuranto on Tuesday, killing three people.",
    ),
    "quake-years-later": (
        "2026-12-15",
        "en",
        "Earthquake hits Valdora",
        "An earthquake struck Valdora on Tuesday morning, injuring four people.",
    ),
    "sacked": (
        "2026-03-03",
        "en",
        "Ambleford sack Ruiz",
        "Ambleford United sacked their manager Tomas Ruiz on Tuesday after five defeats.",
    ),
    "sacked-other": (
        "2026-03-03",
        "en",
        "Dravenport sack Lindqvist",
        "Dravenport City sacked their manager Karl Lindqvist on Tuesday after six defeats.",
    ),
    "rates": (
        "2026-01-29",
        "en",
        "Central bank of Norvia raises rates",
        "The Bank of Norvia raised its policy rate by a quarter point on Thursday.",
    ),
    "rates-weeks-later": (
        "2026-03-19",
        "en",
        "Central bank of Norvia raises rates",
        "The Bank of Norvia raised its policy rate by half a point on Thursday.",
    ),
    **{
        f"results-{firm}": (
            "2026-03-03",
            "en",
            f"{firm.upper()} CORP 4TH QTR NET",
            f"Shr {cents} cts vs {cents - 9} cts\nNet {cents},300,000 vs {cents - 8},100,000\n"
            "NOTE: Share figures restated for the three-for-two stock split paid in June.",
        )
        for firm, cents in (("halbrook", 31), ("ostrander", 47))
    },
    "undated-fire": (None, "en", "", "A fire destroyed the town hall of Quenmoor."),
    "undated-strike": (None, "en", "", "Bus drivers in Quenmoor went on strike over their pay."),
    "sacked-reworded": (
        "2026-03-03",
        "en",
        "Ruiz dismissed by Ambleford",
        "Tomas Ruiz has been dismissed as coach of Ambleford United, the club said on Tuesday.",
    ),
}


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("news") / "news.duckdb", workers=0) as index:
        index.add(
            dict(zip(("id", "published", "lang", "title", "text"), (name, *fields), strict=True))
            for name, fields in ARTICLES.items()
        )
        streamed = events_of_articles(index)
        index.recluster()
        return {"streamed": streamed, "reclustered": events_of_articles(index)}


@pytest.fixture(params=["streamed", "reclustered"])
def events(stages, request):
    return stages[request.param]


def events_of_articles(index):
    query = "SELECT external_id, list(event_id) AS events FROM mentions JOIN articles USING (article_id) GROUP BY ALL"
    return {row["external_id"]: set(row["events"]) for row in index.sql(query).to_pylist()}


@pytest.mark.parametrize("pair", ["quake quake-again", "quake quake-dutch", "sacked sacked-reworded"])
def test_reports_of_one_happening_share_an_event(events, pair):
    first, second = pair.split()
    assert events[first] & events[second]


@pytest.mark.parametrize(
    "pair",
    [
        "quake quake-elsewhere",
        "quake quake-years-later",
        "sacked sacked-other",
        "rates rates-weeks-later",
        "results-halbrook results-ostrander",
        "undated-fire undated-strike",
    ],
)
def test_look_alikes_share_none(events, pair):
    first, second = pair.split()
    assert not events[first] & events[second]
