from datetime import UTC, datetime, timedelta

import pytest

from indexer.ingest.copies import Shingled, is_copy
from tests.rows import column, value

WIRE = (
    "A freight train derailed outside Kelmouth on Tuesday, spilling grain across both tracks and closing the main line"
    " to the coast, the rail operator said. The driver was treated for shock. Engineers expect repairs to take 4 days,"
    " and buses will replace trains until then. Investigators are examining a set of points that was renewed in May."
    " Local farmers said the delay would hold up the harvest, which is already late after a wet spring."
)
DIVIDEND = "Qtly div 10 cts vs 10 cts prior Pay April 15 Record March 31 Reuter"
FUND = "Mthly div 7.1 cts vs 7.1 cts prior Pay March 31 Record March 16 NOTE: Acme {0}Insured Income Fund. Reuter"
PLACEHOLDER = "This is a developing story. Please check back for more."
NOTICE = (
    "{0} said its board declared a regular quarterly dividend on its common stock, payable next month to holders of"
    " record. The company said that it expects to keep paying at this rate, and that its annual meeting will be held"
    " at its head office as usual."
)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (("Train derails", WIRE), ("Grain train leaves the rails", WIRE.upper()), True),
        (
            ("Train derails", f"LONDON (Wire) - {WIRE} Editing by Jo"),
            ("Line shut", f"By Staff. {WIRE} Read More"),
            True,
        ),
        (("Train derails", WIRE), ("Train derails", WIRE[:290]), True),
        (("Train derails", WIRE), ("Train derails", WIRE.replace("Kelmouth", "Ashby")), False),
        (("Train derails", WIRE), ("Train derails", WIRE.replace("4 days", "9 days")), False),
        (("Train derails", WIRE), ("Quote", WIRE[:60]), False),
        (("ACME SETS PAYOUT", DIVIDEND), ("BOLT SETS PAYOUT", DIVIDEND), False),
        (("ACME SETS PAYOUT", DIVIDEND), ("ACME SETS PAYOUT", DIVIDEND), True),
        (("Acme sets payout", NOTICE.format("Acme")), ("Bolt sets payout", NOTICE.format("Bolt")), False),
        (("ACME SETS PAYOUT", DIVIDEND), ("ACME HOLDINGS SETS PAYOUT", DIVIDEND), False),
        (("ACME INSURED PAYOUT", FUND.format("")), ("ACME GROWTH PAYOUT", FUND.format("Growth ")), False),
        (("Ferry sinks", PLACEHOLDER), ("Minister resigns", PLACEHOLDER), False),
        ((None, WIRE.replace("4 days", "four days")), (None, WIRE.replace("4 days", "nine days")), False),
        ((None, NOTICE.format("Acme Corp")), (None, NOTICE.format("Bolt Inc")), False),
    ],
)
def test_copies_and_templates(first, second, expected):
    one, other = Shingled.of(*first), Shingled.of(*second)
    assert is_copy(one, other) == is_copy(other, one) == expected


@pytest.mark.parametrize(("text", "days", "expected"), [(WIRE, 2, True), (WIRE, 14, False), (WIRE * 3, 14, True)])
def test_a_notice_that_recurs_is_no_copy_but_a_long_text_is(text, days, expected):
    day = datetime(2026, 3, 2, tzinfo=UTC)
    assert is_copy(Shingled.of(None, text, day), Shingled.of(None, text, day + timedelta(days))) == expected


def test_twenty_copies_count_as_one_source(index):
    copies = [
        {"source": f"Paper {number}", "title": "Train derails", "text": f"{WIRE} Paper {number}"}
        for number in range(20)
    ]
    index.add(copies[:7])
    assert index.add(copies[7:]).copies == 13
    assert column(index, "SELECT duplicate_of FROM articles ORDER BY article_id") == [None] + [1] * 19
    assert value(index, "SELECT max(articles) FROM events") == 20
    assert value(index, "SELECT max(sources) FROM events") == 1
    assert value(index, "SELECT count(*) FROM top_events") == 0

    index.forget([1])
    assert column(index, "SELECT duplicate_of FROM articles ORDER BY article_id") == [None] + [2] * 18
    assert index.check() == []


def test_600_copies_give_no_more_events_than_the_article_has_mentions(index):
    index.add([{"source": f"Paper {number}", "title": "Train derails", "text": WIRE} for number in range(600)])
    mentions = len(index.article(1)["mention_list"])
    assert index.status()["copies"] == 599 and 0 < index.status()["events"] <= mentions
    index.recluster()
    assert index.status()["events"] <= mentions and value(index, "SELECT min(articles) FROM events") == 600
    index.forget([1])
    assert value(index, "SELECT count(*) FROM links WHERE score = 1") == 598 * mentions
    index.recluster(full=True)
    assert index.status()["events"] <= mentions and index.check() == []
