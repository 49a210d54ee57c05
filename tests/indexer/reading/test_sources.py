import io
import os
import sys
import tarfile
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from indexer.article import Reject
from indexer.errors import CorefeedError, UsageError
from indexer.reading import ReadOptions, read_sources
from jobs.cli.ingest import as_flag, parse_column_map

FEED = "<rss version='2.0'><channel><title>Post</title><item><title>From a feed</title></item></channel></rss>"
FILES = {
    "page2.jsonl": '{"title": "Second"}',
    "page10.csv": "headline\nTenth",
    "sub/feed.xml": FEED,
    "sub/broken.json": '{"articles": [',
    "README.txt": "What this folder holds.",
    "package.json": '{"name": "tool", "description": "Not news at all"}',
    "prices.csv": "day,price\n1,2",
    "photo.jpg": "\0\0",
    ".hidden.csv": "title\nHidden",
}


def write_folder(folder):
    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def pack(folder, kind):
    path = folder.with_suffix(kind)
    with zipfile.ZipFile(path, "w") if kind == ".zip" else tarfile.open(path, "w:gz") as archive:
        for name in FILES:
            (archive.write if kind == ".zip" else archive.add)(folder / name, name)
    return path


@pytest.mark.parametrize("kind", [None, ".zip", ".tar.gz"])
def test_a_folder_may_hold_anything(tmp_path, tally, kind):
    folder = write_folder(tmp_path / "news")
    records = list(read_sources([pack(folder, kind) if kind else folder], tally=tally))
    assert [r.title for r in records if not isinstance(r, Reject)] == ["Second", "Tenth", "From a feed"]
    assert [(Path(r.origin).name, r.position) for r in records if isinstance(r, Reject)] == [("broken.json", None)]
    assert tally.skipped_count == 5 and tally.bytes_read == tally.bytes_total


def test_the_indexs_own_files_are_never_opened(tmp_path, tally):
    index = tmp_path / "store.json"
    own = [index, tmp_path / "store.json.wal", tmp_path / "store.json.holder.json", tmp_path / "other.duckdb"]
    for path in own:
        path.write_text('{"title": "From the index"}')
    (tmp_path / "link.jsonl").symlink_to(index)
    os.link(index, tmp_path / "hard.jsonl")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.csv")
    (tmp_path / "news.jsonl").write_text('{"title": "News"}')
    options = ReadOptions(index_path=index)
    assert [a.title for a in read_sources([tmp_path, index], options, tally)] == ["News"]
    assert tally.files == 1
    with pytest.raises(CorefeedError, match="part of an index"):
        read_sources([index], options)


def test_a_missing_path_stops_the_job_before_it_starts(tmp_path):
    with pytest.raises(CorefeedError, match="gone.csv: No such file"):
        read_sources([write_folder(tmp_path), tmp_path / "gone.csv"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(200), "not a kind of file"),
        ("a.pdf", b"%PDF-1.7 ...", "not a kind of file"),
        ("a.py", b"import os\nprint(os.name)\n", "no title or text"),
        ("a.csv", b"name,age\nAda,36\n", "--map text=COLUMN"),
        ("a.csv", b"20260302-1\thttps://a.example/1\tFire\n20260302-2\thttps://a.example/2\tFlood\n", "no header"),
        ("a.json", b"[1, 2, 3]", "plain values"),
        ("a.json", b"Please limit requests to one every 5 seconds", "Please limit requests"),
        ("a.xml", b"<project><name>x</name></project>", "holds no news"),
        ("a.opml", b"<opml><body/></opml>", "feeds import"),
        ("a.txt", b"1 2 3\n4 5 6\n", "not prose"),
        ("a.xlsx", b"title\nFire", "damaged"),
    ],
)
def test_a_file_that_is_not_news_gets_one_clear_line(read, name, content, message):
    with pytest.raises(CorefeedError, match=f"^[^\n]*{name}: [^\n]*{message}[^\n]*$"):
        read(name, content)


@pytest.mark.parametrize(
    "content",
    [
        '{"title": "A", "date": "03/02/2026"}\n{"title": "B", "date": "13/02/2026"}',
        "title;date\nA;3-2-2026\nB;13-2-2026",
    ],
)
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert [(a.title, a.published.month) for a in read_sources(["-"])] == [("A", 2), ("B", 2)]


def test_a_pipe_is_read_as_it_arrives(monkeypatch):
    reading, writing = os.pipe()
    with open(reading) as source, open(writing, "w") as sink:  # noqa: PTH123
        monkeypatch.setattr(sys, "stdin", source)
        records = read_sources(["-"])
        for title in "AB":
            print(f'{{"title": "{title}"}}', file=sink, flush=True)
            assert next(records).title == title
        records.close()


def test_an_archive_with_a_damaged_header_costs_only_itself(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "title\nLost")
        archive.infolist()[0].extract_version = 99
    (tmp_path / "b.csv").write_text("title\nKept")
    refused, kept = read_sources([tmp_path])
    assert "damaged" in refused.reason and kept.title == "Kept"


def test_urls(tmp_path):
    prose = "<p>The old mill by the river burned down on Monday night, and nobody was hurt, the fire service said.</p>"
    (write_folder(tmp_path) / "mill.html").write_text(f"<html><body><article><h1>Mill burns</h1>{prose * 2}</article>")
    (tmp_path / "own.jsonl").write_text('{"title": "Private", "url": "https://a.test/7?token=hush-hush"}')
    with (tmp_path / "own.jsonl").open("a") as file:
        file.write('\n{"title": "", "url": "https://a.test/8?token=hush-hush"}')
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        names = ("mill.html", "sub/feed.xml", "page10.csv?apiKey=hush", "gone")
        page, item, row, gone = read_sources([f"{site}/{name}" for name in names])
        private, refused = read_sources([f"{site}/own.jsonl?token=hush-hush"])
        server.shutdown()
    assert private.url == "https://a.test/7?token=…"
    assert "a.test/8" in refused.raw and "hush" not in refused.raw
    assert (page.title, page.url, item.title, row.title) == ("Mill burns", f"{site}/mill.html", "From a feed", "Tenth")
    assert "404" in gone.reason and "hush" not in row.origin


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "klingon"},
        {"encoding": "hex"},
        {"timezone": "Mars/Base"},
        {"date_order": "x"},
        {"lang": "???"},
        {"columns": {"colour": "x"}},
    ],
)
def test_a_wrong_option_is_a_usage_error(options):
    with pytest.raises(UsageError, match="^--"):
        ReadOptions(**options, spell=as_flag)


def test_advice_is_given_in_the_users_own_terms(tmp_path):
    (path := tmp_path / "a.csv").write_text("title,date\nFire,03/02/2026")
    for options, ending in [
        (ReadOptions(spell=as_flag), "; try --date-order dmy or --date-order mdy"),
        (ReadOptions(), "; try date_order='dmy' or date_order='mdy'"),
        (ReadOptions(spell=None), ""),
    ]:
        with pytest.raises(CorefeedError, match=f"day and month in '03/02/2026'{ending}$"):
            list(read_sources([path], options))


def test_column_maps():
    assert parse_column_map(["Text = Full story", "id="]) == {"text": "Full story", "id": ""}
    with pytest.raises(UsageError, match="FIELD=COLUMN"):
        parse_column_map(["text"])


def test_an_article_named_for_its_headline_is_not_taken_for_housekeeping(tmp_path):
    articles = ["license-revoked.txt", "notice_to_quit.txt", "robots-take-over.txt"]
    for name in [*articles, "LICENSE.txt", "README-first.txt", "robots.txt"]:
        (tmp_path / name).write_text("The council closed the bridge on Monday.")
    assert [Path(found.origin).name for found in read_sources([tmp_path])] == articles
