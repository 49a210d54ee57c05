import bz2
import csv
import gzip
import io
import json
import lzma
import random
from datetime import UTC, datetime, timedelta

import openpyxl
import pandas
import pyarrow
import pytest
from backports import zstd
from pyarrow import parquet

from indexer.article import Article, Reject
from indexer.errors import CorefeedError
from indexer.reading import read_objects
from indexer.reading.spreadsheet_text import protect_cell

PIECES = [
    "Fire",
    "José",
    "地震",
    "👩‍💻",
    '"quoted"',
    "a,b",
    "a;b",
    "a|b",
    "\t",
    "\n",
    "\n\n",
    "it's",
    "\\",
    "&amp;",
    "\u2028",
]
NAMES = {
    "id": ["id", "ID", "Article ID"],
    "title": ["title", "Headline", "KOP"],
    "text": ["text", "Body", "content", "full_text"],
    "published": ["published", "publishedAt", "Publication Date", "datum"],
    "url": ["url", "Link"],
}


def invent(chance):
    def words():
        return " ".join(["Start", *chance.choices(PIECES, k=chance.randint(0, 12)), "end"])

    start = datetime(2026, 1, 13, 8, 15, 1, tzinfo=UTC)
    return [
        {"id": str(n), "title": words(), "text": words(), "url": f"https://example.org/{n}"}
        | {"published": start + timedelta(hours=100 * n)}
        for n in range(chance.randint(1, 12))
    ]


def as_csv(rows, chance):
    out = io.StringIO()
    quoting = chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    writer = csv.writer(
        out, delimiter=chance.choice(",;\t|"), lineterminator=chance.choice(["\n", "\r\n"]), quoting=quoting
    )
    writer.writerows(chance.choice([[], [["News export"], []], [["Title", "Our archive"], ["Date", "2026-01-01"]]]))
    writer.writerow(rows[0])
    for row in rows:
        writer.writerows([row.values(), *chance.choice([[], [[]], [[""] * len(row)]])])
    return "news.csv", (chance.choice(["", "\ufeff"]) + out.getvalue()).encode()


def as_json_lines(rows, chance):
    lines = [json.dumps(row, ensure_ascii=chance.random() < 0.5) for row in rows]
    text = chance.choice(["", "\ufeff"]) + chance.choice(["\n", "\r\n", "\n\n"]).join(lines)
    return chance.choice(["news.jsonl", "news.json", "news"]), text.encode()


def as_json(rows, chance):
    frame = pandas.DataFrame(rows)
    shapes = [rows, {"articles": rows}, {"response": {"docs": rows}}, {"title": "Archive", "items": rows}, {"x": rows}]
    shapes += [json.loads(frame.to_json(orient=orient)) for orient in ("columns", "index", "split", "table")]
    return "news.json", json.dumps(chance.choice(shapes), indent=chance.choice([None, 2])).encode()


def as_workbook(rows, chance):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["About this export"])
    sheet, indent = book.create_sheet("News"), [None] * chance.randint(0, 2)
    for row in [*chance.choice([[], [["News export"], []], [[], []]]), list(rows[0]), *(row.values() for row in rows)]:
        sheet.append([*indent, *row])
    book.save(out)
    return "news.xlsx", out.getvalue()


def as_parquet(rows, chance):
    out = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(rows), out, row_group_size=3)
    return "news.parquet", out.getvalue()


@pytest.mark.parametrize("save", [as_csv, as_json_lines, as_json, as_workbook, as_parquet])
@pytest.mark.parametrize("seed", range(25))
def test_every_way_of_saving_gives_the_same_articles(read, save, seed):
    chance = random.Random(seed)
    articles = invent(chance)
    names = [(field, chance.choice(names)) for field, names in NAMES.items()]
    chance.shuffle(names)
    form = chance.choice(["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d %B %Y %H:%M:%S"])
    written = [article | {"published": article["published"].strftime(form)} for article in articles]
    name, content = save([{name: row[field] for field, name in names} for row in written], chance)
    suffix, compress = chance.choice(
        [("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress), (".xz", lzma.compress), (".zst", zstd.compress)]
    )
    assert [{field: getattr(a, field) for field in NAMES} for a in read(name + suffix, compress(content))] == articles


@pytest.mark.parametrize("save", [as_csv, as_json_lines, as_json, as_workbook, as_parquet])
@pytest.mark.parametrize("seed", range(40))
def test_damage_gives_one_line_and_never_a_traceback(read, save, seed):
    chance = random.Random(seed)
    name, content = save([article | {"published": "2026-03-02"} for article in invent(chance)], chance)
    damaged = bytearray(gzip.compress(content, mtime=0) if seed % 4 == 0 else content)
    for _ in range(3):
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
    try:
        records = read(name, bytes(damaged[: chance.choice([None, chance.randrange(len(damaged))])]))
    except CorefeedError as error:
        assert name in str(error) and "\n" not in str(error)
    else:
        assert all((r.reason if isinstance(r, Reject) else r.title or r.text).encode() for r in records)


def test_a_late_date_decides_the_order_for_the_whole_column(read):
    articles = read("a.csv", "title,date\n" + "Fire,03/02/2026\n" * 500 + "Flood,25/02/2026\n")
    assert {article.published.month for article in articles} == {2}


def test_dates_that_could_go_either_way_name_the_option(read):
    table = "title,date\nFire,03/02/2026\nFlood,04/02/2026\n"
    with pytest.raises(CorefeedError, match="--date-order"):
        read("a.csv", table)
    assert [a.published.month for a in read("a.csv", table, date_order="mdy")] == [3, 4]


def test_a_column_of_both_orders_rejects_only_the_doubtful(read):
    first, doubtful, last = read("a.csv", "title,date\nA,25/02/2026\nB,03/02/2026\nC,02/26/2026\n")
    assert (first.published.day, last.published.day, doubtful.position) == (25, 26, 3)
    assert "--date-order" in doubtful.reason


def test_a_date_may_be_spread_over_columns(read):
    [timed] = read("a.csv", "title,Date,Time\nFire,2026-07-02,10:15\n", timezone="Europe/Amsterdam")
    [parts] = read("b.csv", "title,year,month,day\nFire,2026,7.0,2\n")
    assert (timed.published, timed.published_precision) == (datetime(2026, 7, 2, 8, 15, tzinfo=UTC), "minute")
    assert (parts.published, parts.published_precision) == (datetime(2026, 7, 2, tzinfo=UTC), "day")


def test_map_settles_unknown_columns(read, tally):
    table = "Title,Copy,When\nFire,A fire broke out in the old mill on Monday night.,2026-03-02\n"
    assert read("a.csv", table)[0].text is None
    assert "--map text=Copy" in tally.notes[-2] and "--map published=When" in tally.notes[-1]
    [article] = read("a.csv", table, columns={"text": "copy", "published": "When"})
    assert article.text.startswith("A fire") and article.published.day == 2 and article.extra == {}
    with pytest.raises(CorefeedError, match="text=Kopy: no such column"):
        read("a.csv", table, columns={"text": "Kopy"})
    assert read("a.jsonl", '{"a": {"b": "Fire"}}', columns={"text": "a.b"})[0].text == "Fire"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "title\nCafé ‘closed’\n"),
        ("a.json", '[{"title": "Café ‘closed’"}]'),
        ("a.jsonl", '{"title": "Café ‘closed’"}'),
    ],
)
def test_another_encoding_is_named_and_never_garbled(read, name, text, encoding):
    with pytest.raises(CorefeedError, match="--encoding"):
        read(name, text.encode(encoding))
    assert read(name, text.encode(encoding), encoding=encoding)[0].title == "Café ‘closed’"


def test_utf8_is_not_garbled_by_an_encoding_meant_for_another_file(read):
    with pytest.raises(CorefeedError, match="without --encoding"):
        read("a.csv", "title\nCafé closed\n", encoding="cp1252")


def test_a_column_name_may_run_over_lines(read):
    [article] = read("a.csv", '"Our export\ntitle,"Desk\r\nnotes",text\nFire,none,It burned.\n')
    assert (article.title, article.text, article.extra, article.position) == (
        "Fire",
        "It burned.",
        {"Desk notes": "none"},
        4,
    )


def test_the_quirks_of_services(read):
    assert read("a.json", '{"title": "A", "text": null, "maintext": "B"}')[0].text == "B"
    assert read("b.json", r"""{"articles": [{"title": "It\'s \\'"}]}""")[0].title == "It's \\'"
    with pytest.raises(CorefeedError, match="'h', 'b'.*--map"):
        read("c.json", '{"data": [{"h": "A", "b": "B"}]}')


def test_a_bad_row_costs_only_itself(read):
    rows = [
        '1,"Two\nlines",x',
        '2,"Open quote,x',
        "3,Fine,x",
        "4,Too,many,cells",
        "5",
        '6,"Quoted",x',
        "1.23457E+17,Id,x",
        "8.0,NA,x",
    ]
    records = read("a.csv", "\n".join(["id,title,text", *rows]))
    assert [(r.id, r.title) for r in records if isinstance(r, Article)] == [
        ("1", "Two\nlines"),
        ("3", "Fine"),
        ("6", "Quoted"),
        ("8", None),
    ]
    assert [r.position for r in records if isinstance(r, Reject)] == [4, 6, 7, 9]


def test_tab_separated_text_needs_no_quoting(read):
    articles = read("a.tsv", 'title\ttext\n"Enough" says mayor\tHe said "no.\nFlood\tWater rose.\n')
    assert [a.title for a in articles] == ['"Enough" says mayor', "Flood"]


def test_a_bad_line_costs_only_itself(read):
    lines = [
        b'{"title": "cut',
        b'{"title": "A", "x": NaN}',
        b"[1]",
        b'{"title": "\xe9"}',
        b'{"id": 1}',
        b'{"title": "B\\ud83d\\u0000!"}',
    ]
    records = read("a.jsonl", b"\n".join(lines))
    assert [r.title for r in records if isinstance(r, Article)] == ["A", "B\ufffd !"]
    reasons = {r.position: r.reason for r in records if isinstance(r, Reject)}
    assert list(reasons) == [1, 3, 4, 5] and "--encoding" in reasons[4]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [("a.jsonl", '{"title": "A"}\n{"title": "', '"}\n{"title": "B"}'), ("a.csv", "title\nA\n", "\nB")],
)
def test_a_record_past_the_limit_is_refused_alone(read, name, before, after):
    first, long, last = read(name, before + "x" * 16_000_001 + after)
    assert (first.title, last.title) == ("A", "B") and "limit" in long.reason and len(long.raw) <= 2000


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"tags": ["a"], "articles": {"results": rows}}])
def test_a_large_json_document_streams(read, wrap):
    rows = [{"id": n, "text": "word " * 20_000, "tags": [{"a": 1.5}]} for n in range(90)]
    assert [a.id for a in read("a.json", json.dumps(wrap(rows)))] == [str(n) for n in range(90)]


@pytest.mark.parametrize(
    "reply",
    [{"status": "error", "message": "Quota used up"}, {"error": "Quota used up"}, {"errors": ["Quota used up"]}],
)
def test_an_error_reply_is_reported_as_one(read, reply):
    with pytest.raises(CorefeedError, match="error reply.*Quota used up"):
        read("a.json", json.dumps(reply))
    article, error = read("a.jsonl", f'{{"articles": [{{"title": "A"}}]}}\n{json.dumps(reply)}')
    assert article.title == "A" and "error reply" in error.reason


def test_a_services_wrapping_is_taken_off(read):
    items = [
        {
            "source": {"id": None, "name": "Post"},
            "title": "Fire",
            "content": "It burned… [+812 chars]",
            "language": "Dutch",
        }
    ]
    items += [{"source": {"id": None, "name": None}, "title": "Flood", "content": None, "description": "Water rose."}]
    cut, described, removed = read(
        "a.json", json.dumps({"articles": [*items, {"title": "[Removed]", "content": "[Removed]"}]})
    )
    assert (cut.source, cut.text, cut.text_status, cut.lang) == ("Post", "It burned…", "teaser", "nl")
    assert (described.source, described.text, described.text_status) == (None, "Water rose.", "teaser")
    assert "removed" in removed.reason
    assert read("b.json", '{"status": "ok", "totalResults": 0, "articles": []}') == []


def test_other_fields_are_kept_and_not_read(read):
    [article] = read("a.jsonl", '{"id": 123456789012345678901234, "title": "A", "text": null, "body": "B", "story": 7}')
    assert (article.id, article.text, article.extra) == ("123456789012345678901234", None, {"body": "B", "story": 7})


@pytest.mark.parametrize("text", ["=1+1", "+31 dead", "-5 degrees", "@home", "'=1", " =1", "'Quoted' words"])
def test_protected_cells_stay_text_and_read_back(read, text):
    assert protect_cell(text).startswith("'")
    assert read("a.csv", f"text\n{protect_cell(text)}\n")[0].text == text


def test_frames_tables_dicts_and_articles_agree():
    when = datetime(2026, 3, 2, 8, 15, tzinfo=UTC)
    rows = [
        {"id": 1, "text": "A fire.", "published": when, "mentions": [{"start": 2, "end": 6}]},
        {"id": None, "text": "Calm.", "published": None, "mentions": None},
    ]
    expected = list(read_objects([Article(**row) for row in rows]))
    assert [(a.id, a.published, a.mentions) for a in expected] == [("1", when, rows[0]["mentions"]), (None, None, None)]
    table = pyarrow.Table.from_pylist(rows)
    for objects in (rows, iter(rows), table, table.to_pandas(), pandas.DataFrame(rows).set_index("id"), expected):
        assert list(read_objects(objects)) == expected


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ("text", "Article or a dict"),
        ({"text": " "}, "neither a title nor a text"),
        ({"text": {"a": 1}}, "must be text"),
        ({"text": "Fire", "published": "soon"}, "cannot read the date"),
        ({"text": "Fire", "mentions": [{"start": 2, "end": 9}]}, "not a span"),
        ({"text": "Fire", "mentions": [{"start": "a"}]}, "whole numbers"),
        ({"text": "Fire", "mentions": 3}, "must be a list"),
    ],
)
def test_a_bad_object_is_rejected_with_its_reason(record, reason):
    _, rejected = read_objects([{"title": "Fine"}, record])
    assert rejected.position == 2 and reason in rejected.reason
