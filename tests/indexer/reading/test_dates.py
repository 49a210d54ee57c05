import random
from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from indexer.errors import CorefeedError
from indexer.reading.dates import AmbiguousDate, parse_date

SECONDS = [
    "2026-03-02T08:15:30Z",
    "2026-03-02 09:15:30+01:00",
    "2026-03-02T09:15:30+0100",
    "2026-03-02 09:15:30 +0100",
    "2026-03-02 08:15:30 UTC",
    "2026-03-02 08:15:30 +0000 UTC",
    "2026-03-02t08:15:30z",
    "2026-03-02T09:15:30+01:00CET",
    "2026-03-02T09:15:30+01:00[Europe/Amsterdam]",
    "2026-03-02 09:15:30 Europe/Amsterdam",
    "2026/03/02 08:15:30",
    "20260302T081530Z",
    "20260302081530",
    "Mon, 02 Mar 2026 08:15:30 GMT",
    "Mon, 2 Mar 2026 03:15:30 -0500",
    "Mon, 2 Mar 2026 03:15:30 -0500 (EST)",
    "Mon Mar 02 08:15:30 +0000 2026",
    "Mon Mar  2 09:15:30 CET 2026",
    "Mon Mar 02 2026 09:15:30 GMT+0100 (Central European Standard Time)",
    "2-MAR-2026 08:15:30.00",
    "March 2, 2026 12:15:30 AM PST",
    1772439330,
    "1772439330",
    1772439330.0,
    1772439330000,
    1772439330000000,
    1772439330000000000,
    46083.34409722,
    "46083,34409722",
    datetime(2026, 3, 2, 9, 15, 30, tzinfo=timezone(timedelta(hours=1))),
]
MINUTES = [
    "2026-03-02T08:15",
    "2026-03-02 8:15",
    " 3:15  AM ET Mon, 2 March 2026",
    "March 2, 2026 at 3:15 a.m. EST",
    "Mar. 2, 2026, 8:15 am",
    "Published: 2 March 2026 - 08:15",
    "March 2, 2026 Monday 7:15 PM AEDT",
    "2 March 2026 10:15 GMT+2",
    "maandag 2 maart 2026 om 08.15 uur",
    "ma 2 mrt. 2026, 08:15",
    "2 maart 2026 8u15",
    "08:15 2 MAR 2026",
    "2. März 2026, 09:15 Uhr MEZ",
]
DAYS = [
    "2026-03-02",
    "2026-3-2",
    "2026.03.02",
    "20260302",
    20260302,
    46083,
    "2 March 2026",
    "2nd March 2026",
    "Monday, March 2nd, 2026",
    "02-Mar-26",
    "Mar 2, '26",
    "2 maart 2026",
    "2 MRT 2026",
    "02MAR2026",
    "2 mars 2026",
    "2026 Mar 2",
    "２０２６-０３-０２",
    date(2026, 3, 2),
    datetime(2026, 3, 2),
]


@pytest.mark.parametrize(
    ("written", "expected", "precision"),
    [(written, (2026, 3, 2, 8, 15, 30), "second") for written in SECONDS]
    + [(written, (2026, 3, 2, 8, 15), "minute") for written in MINUTES]
    + [(written, (2026, 3, 2), "day") for written in DAYS]
    + [(written, (2026, 3, 1), "month") for written in ("2026-03", "March 2026", "maart 2026", "03/2026", 202603)]
    + [(written, (2026, 1, 1), "year") for written in ("2026", 2026)]
    + [
        ("7:51 PM ET Fri, 17 July 2020", (2020, 7, 17, 23, 51), "minute"),
        ("17 July 2020, 12 pm", (2020, 7, 17, 12), "minute"),
        ("08:15 OCT 5, 2020", (2020, 10, 5, 8, 15), "minute"),
        ("31.12.2020 23.59", (2020, 12, 31, 23, 59), "minute"),
        ("31.12.99", (1999, 12, 31), "day"),
        ("12/31/87", (1987, 12, 31), "day"),
        ("05/05/2020", (2020, 5, 5), "day"),
    ],
)
def test_reads_dates_as_they_are_written(written, expected, precision):
    assert parse_date(written) == (datetime(*expected, tzinfo=UTC), precision)


@pytest.mark.parametrize(
    "written",
    [
        *(
            "yesterday",
            "2 hours ago",
            "2 days ago 2020",
            "March 2",
            "08:15",
            "soon",
            "Monday",
            "Summer 2008",
            "week 9 2026",
        ),
        *("2026-02-30", "31 February 2026", "32 March 2026", "0001-01-01T00:00:00Z", "13/13/2020", "2026-03-02 25:00"),
        *("1.77244E+12", "2026-03-02 08:15 IST", "2 March 2026 08:15 XYZT", 17, -5, 1e30, float("inf"), True, [2026]),
    ],
)
def test_refuses_what_it_would_have_to_guess(written):
    with pytest.raises(ValueError, match="cannot read the date"):
        parse_date(written)


def test_day_and_month_are_never_guessed():
    with pytest.raises(AmbiguousDate, match="day and month"):
        parse_date("03/02/2026 10:00")
    days = [parse_date("03/02/01", order=order)[0].date() for order in ("dmy", "mdy", "ymd")]
    assert days == [date(2001, 2, 3), date(2001, 3, 2), date(2003, 2, 1)]


@pytest.mark.parametrize(
    ("column", "days"),
    [
        ("31.12.20", "2020-12-31"),
        ("25/03/26 02/04/26", "2026-03-25 2026-04-02"),
        ("25-03-26 26-03-26", "2026-03-25 2026-03-26"),
        ("26-03-02 26-03-2002", "2002-03-26 2002-03-26"),
        ("99-12-31 01-02-03", "1999-12-31 2001-02-03"),
        ("05/05/26", "2026-05-05"),
    ],
)
def test_a_column_shows_where_its_short_years_are(read, column, days):
    articles = read("a.csv", "title,date\n" + "".join(f"Fire,{day}\n" for day in column.split()))
    assert [str(article.published.date()) for article in articles] == days.split()


@pytest.mark.parametrize("column", ["26-03-02", "26-03-02 26-03-15", "26/03/02 26/03/15", "26.03.02 26.04.01"])
def test_a_short_year_that_may_come_first_is_not_taken_for_the_day(read, column):
    table = "title,date\n" + "".join(f"Fire,{day}\n" for day in column.split())
    with pytest.raises(CorefeedError, match="--date-order dmy or --date-order ymd"):
        read("a.csv", table)
    assert read("a.csv", table, date_order="ymd")[0].published.date() == date(2026, 3, 2)


def test_the_users_zone_serves_only_times_that_name_none():
    zone = ZoneInfo("Asia/Kolkata")
    hours = [parse_date(f"2026-03-02{end}", zone)[0].hour for end in (" 10:30", " 10:30 IST", " 10:30Z", "")]
    assert hours == [5, 5, 10, 0]


def test_any_moment_survives_the_usual_formats():
    chance = random.Random(1)
    forms = ["%Y-%m-%dT%H:%M:%S%z", "%a, %d %b %Y %H:%M:%S %z", "%B %d, %Y %I:%M:%S %p %z", "%d-%m-%Y %H:%M:%S %z"]
    for _ in range(200):
        zone = timezone(timedelta(minutes=30 * chance.randint(-22, 26)))
        moment = datetime.fromtimestamp(chance.randint(2 * 10**8, 2 * 10**9), zone)
        for written in [*map(moment.strftime, forms), int(moment.timestamp())]:
            assert parse_date(written, order="dmy") == (moment, "second"), written
