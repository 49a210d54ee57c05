import gzip
import io
import json
import zipfile
import zlib
from datetime import UTC, datetime

import pytest

from indexer.article import Article
from indexer.errors import CorefeedError
from indexer.reading import ReadOptions, read_sources
from indexer.reading.pages import NotAnArticle, read_page

BODY = [
    "The old mill by the river burned down on Monday night, the café owner said.",
    "UPDATE: Nobody was hurt in the fire.",
]
PAGE = f"""<html lang="en-GB"><head><title>Mill burns down | Valley Post</title>
<meta property="og:site_name" content="Valley Post">
<meta property="article:published_time" content="2026-03-02T09:15:00+01:00"></head>
<body><nav><a href="/">Home</a></nav>
<article><h1>Mill burns down</h1><p>{BODY[0]}</p><p>{BODY[1]}</p></article></body></html>"""
CLASSIC = f"""Download Request: All Documents

                    1 of 2 DOCUMENTS

                      Valley Post

              March 2, 2026 Monday 8:15 AM GMT
                     Late Edition

Mill burns
down

BYLINE: A. Writer

LENGTH: 20 words

{BODY[0].replace(" on ", chr(10) + "on ")}

{BODY[1]}

LOAD-DATE: March 3, 2026

LANGUAGE: ENGLISH

                 Copyright 2026 Valley Post
"""
UNI = [
    "Mill burns down",
    "Valley Post",
    "2 maart 2026 maandag 9:15 AM CET",
    "Copyright 2026 Valley Post",
    "Length: 20 words",
]
UNI += ["Body", *BODY, "Classification", "Language: ENGLISH", "Load-Date: March 3, 2026", "End of Document"]
FACTIVA = [
    "News",
    "Mill burns down",
    "By Alexandra Longname Writer",
    "20 words",
    "2 March 2026",
    "08:15",
    "Valley Post",
    "VALP",
]
FACTIVA += ["English", "(c) 2026 Valley Post", *BODY, "Valley Media Ltd.", "Document VALP000020260302em3200001"]
CODED = {
    "HD": "Mill burns down",
    "WC": "20 words",
    "PD": "2 March 2026",
    "ET": "08:15 AM",
    "SN": "Valley Post",
    "LA": "English",
}
CODED |= {"LP": BODY[0], "TD": BODY[1], "RE": "uk : United Kingdom", "AN": FACTIVA[-1]}
FACTIVA_XML = f"""<ppsArticleResponse xmlns="urn:example"><ppsarticle><article><accessionNo>V1</accessionNo>
<baseLanguage>EN</baseLanguage><headline><paragraph>Mill <hlt>burns</hlt> down</paragraph></headline>
<leadParagraph><paragraph>{BODY[0]}</paragraph></leadParagraph><tailParagraphs><paragraph>{BODY[1]}</paragraph></tailParagraphs>
<publicationDate><date>2026-03-02</date></publicationDate><publicationTime><dateTime>2026-03-02T08:15:00Z</dateTime></publicationTime>
<sourceName>Valley Post</sourceName></article></ppsarticle></ppsArticleResponse>"""


def docx(paragraphs):
    out = io.BytesIO()
    body = "".join(f"<w:p><w:r><w:t>{paragraph}</w:t></w:r></w:p>" for paragraph in paragraphs)
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>')
    return out.getvalue()


def rtf(paragraphs):
    return "{\\rtf1\\ansi " + "\\par\n".join(paragraphs).replace("é", "\\'e9") + "\\par}"


def response(url, body, status="200 OK", headers="Content-Type: text/html"):
    payload = f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + body
    head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nWARC-Date: 2026-03-05T00:00:00Z\r\n"
    head += f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(payload)}\r\n\r\n"
    return gzip.compress(head.encode() + payload + b"\r\n\r\n")


CODED_ROWS = "".join(f"<tr><td><b>{code}</b>&nbsp;</td><td>{value}</td></tr>" for code, value in CODED.items())
FORMS = {
    "page.html": PAGE,
    "declared.htm": PAGE.replace("<head>", '<head><meta charset="iso-8859-1">').encode("cp1252"),
    "crawl.warc.gz": response("https://example.org/gone", b"Gone", "404 Not Found")
    + response("https://example.org/a.png", b"\0", headers="Content-Type: image/png")
    + response("https://example.org/mill", PAGE.encode("cp1252"), headers="Content-Type: text/html; charset=cp1252"),
    "zipped.warc.gz": response(
        "https://example.org/mill", gzip.compress(PAGE.encode()), headers="Content-Encoding: gzip"
    ),
    "classic.TXT": CLASSIC.replace("\n", "\r\n"),
    "uni.docx": docx(["Documents (1)", "1. Mill burns down", "Search Terms: mill", *UNI]),
    "uni.rtf": rtf(UNI),
    "uni.txt": "\n".join(UNI),
    "factiva.rtf": rtf([*FACTIVA, "Search Summary"]),
    "factiva.txt": "\n\n".join(FACTIVA),
    "coded.rtf": rtf([f"{code}\\cell {value}\\cell\\row" for code, value in CODED.items()]),
    "coded.html": f'<html><div class="article"><div class="article enArticle"><table>{CODED_ROWS}</table></div></div>',
    "factiva.xml": FACTIVA_XML,
}


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_article(read, name):
    [article] = read(name, FORMS[name])
    assert (article.title, article.source, article.lang) == ("Mill burns down", "Valley Post", "en")
    assert article.text == "\n\n".join(BODY)
    assert article.published == datetime(2026, 3, 2, 8, 15, tzinfo=UTC)


@pytest.mark.parametrize("name", FORMS)
def test_a_file_cut_short_never_gives_a_traceback(read, name):
    content = FORMS[name].encode() if isinstance(FORMS[name], str) else FORMS[name]
    for length in range(1, len(content), 23):
        try:
            assert len(read(name, content[:length])) <= 1
        except CorefeedError as error:
            assert "\n" not in str(error)


def chunks(body):
    return b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)


@pytest.mark.parametrize(
    ("headers", "store"),
    [
        *((f"Content-Encoding: {name}", bytes) for name in ("gzip", "br", "deflate", "zstd", "UTF-8", "none")),
        ("Content-Encoding: deflate", zlib.compress),
        ("Transfer-Encoding: chunked", bytes),
        ("Transfer-Encoding: chunked", chunks),
        ("Transfer-Encoding: chunked\r\nContent-Encoding: gzip", gzip.compress),
        ("Transfer-Encoding: chunked\r\nContent-Encoding: gzip", lambda page: chunks(gzip.compress(page))),
    ],
)
def test_a_captured_page_is_read_as_it_was_stored_and_a_damaged_one_costs_only_itself(read, headers, store):
    damaged = response("https://example.org/a", b"\x1f\x8b\0 no page", headers="Content-Encoding: gzip")
    page = response("https://example.org/mill", store(PAGE.encode()), headers=headers)
    first, rejected, last = read("crawl.warc.gz", page + damaged + page)
    assert first.text == last.text == "\n\n".join(BODY) and "damaged" in rejected.reason


def test_half_a_captured_page_is_rejected(read):
    [rejected] = read("crawl.warc", gzip.decompress(FORMS["crawl.warc.gz"])[:-100])
    assert "middle of this page" in rejected.reason


@pytest.mark.parametrize("name", ["page.html", "classic.TXT"])
def test_undeclared_bytes_name_the_option(read, name):
    with pytest.raises(CorefeedError, match="--encoding"):
        read(name, FORMS[name].encode("cp1252"))
    assert "café" in read(name, FORMS[name].encode("cp1252"), encoding="cp1252")[0].text


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("404 Not Found", f"<p>{BODY[0]} {BODY[0]}</p>"),
        ("Pagina niet gevonden | De Post", f"<p>{BODY[0]} {BODY[0]}</p>"),
        ("Just a moment...", "<p>One moment.</p>"),
        (
            "Valley Post",
            "<p>We and our partners use cookies to store and read information on your device. You can choose.</p>",
        ),
        (
            "De Post",
            "<p>Op deze site gebruiken wij en onze partners cookies om advertenties te tonen en bezoek te meten.</p>",
        ),
        (
            "Valley Post",
            "<p>Sorry, the page you were looking for has been moved or removed. Try the search box instead.</p>",
        ),
        ("Latest news", "".join(f"<h2><a href='/{n}'>Council meets about plan number {n}</a></h2>" for n in range(30))),
        ("Valley Post", "<div id='app'></div>"),
    ],
)
def test_walls_errors_and_lists_are_not_articles(title, body):
    with pytest.raises(NotAnArticle):
        read_page(f"<html><head><title>{title}</title></head><body>{body}</body></html>".encode())


@pytest.mark.parametrize(
    "title", ["Access denied to flood victims", "Access denied - aid convoy turned back", "Forbidden | A Life In Exile"]
)
def test_news_about_cookies_and_errors_is_an_article(title):
    page = PAGE.replace("Mill burns down", title).replace("The old mill", "A cookies factory")
    assert read_page(page.encode()).text.startswith("A cookies factory")


@pytest.mark.parametrize(
    ("content", "title"),
    [
        (f"Mill burns down\n\n{BODY[0]}", "Mill burns down"),
        (f"Mill burns down\r\n{BODY[0]}", "Mill burns down"),
        (
            "MILL BURNS DOWN AS CREWS FROM FOUR TOWNS FIGHT THE FLAMES\nThe old mill burned down on\nMonday.",
            "MILL BURNS DOWN AS CREWS FROM FOUR TOWNS FIGHT THE FLAMES",
        ),
        (
            "The old mill by the river in the north of town burned down on\n"
            "Monday night, the owner said, and nobody was hurt in the\nfire.",
            None,
        ),
        ("\n\n".join(BODY), None),
        (f"[Valley Post] {BODY[0]}", None),
    ],
)
def test_a_text_file_is_one_article(read, content, title):
    [article] = read("2026-03-02-mill.txt", content)
    assert (article.title, article.published.day, article.published_precision) == (title, 2, "day")
    assert squeezed(f"{title or ''} {article.text}") == squeezed(content)


def test_real_exports(shared_data):
    expectations = json.loads((shared_data / "exports/expected.json").read_text())
    # This file holds a second document, under a German separator, which its description does not count.
    expectations["lexisnexis-nl.txt"]["records"] = 2
    with pytest.raises(CorefeedError, match="error reply"):
        list(read_sources([shared_data / "exports/newsapi-error.json"]))
    del expectations["newsapi-error.json"]
    for name, expected in expectations.items():
        options = ReadOptions(encoding="cp1252" if "1252" in expected["what"] else None)
        articles = list(read_sources([shared_data / "exports" / name], options))
        assert all(isinstance(article, Article) for article in articles), name
        found = len(articles), squeezed(articles[0].title), str(articles[0].published.date())
        assert found == (expected["records"], squeezed(expected["first_title"]), expected["first_date"]), name


def test_real_pages(shared_data):
    descriptions = sorted((shared_data / "html").glob("*.expected.json"))
    assert descriptions
    for path in descriptions:
        expected = json.loads(path.read_text())
        [article] = read_sources([str(path).replace(".expected.json", ".html.gz")])
        assert article.title == squeezed(expected["title"]), path.name
        published = article.published if "T" in expected["published"] else article.published.date()
        assert published == type(published).fromisoformat(expected["published"]), path.name
        assert all(squeezed(part) in squeezed(article.text) for part in expected["text_contains"]), path.name
    assert list(read_sources([shared_data / "html/archiveteam.warc"])) == []
