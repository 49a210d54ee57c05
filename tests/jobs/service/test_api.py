"""One real service, used as its clients would use it."""

import csv
import io
import json
import socket
import stat

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from indexer import Index
from jobs.service.tokens import Scope, Tokens
from tests.feed_site import STORIES, Site, item, page, rss
from tests.live_service import LiveService, eventually

QUAKE, STRIKE, MERGER, FIRE, VOTE = STORIES.values()
RETOLD = (
    "Three dead as earthquake hits Chile",
    "Three people died when a powerful earthquake hit Iquique, in northern Chile, on Tuesday. Aftershocks followed, "
    "and rescuers dug through collapsed houses. An emergency has been declared by the president.",
)


def report(name, story, **fields):
    return {
        "id": name,
        "source": name,
        "published": "2026-03-03T08:00:00Z",
        "title": story[0],
        "text": story[1],
    } | fields


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    (folder / "drop").mkdir()
    settings = {"trusted_networks": "127.0.0.1", "poll_seconds": 0.5, "sql_rows": 50, "sql_seconds": 3}
    with LiveService(folder, watch_folder=folder / "drop", request_megabytes=2, **settings) as service:
        service.index([report("first", QUAKE), report("second", RETOLD)])
        yield service
        assert service.run("check").returncode == 0
        assert service.stop() == 0
        assert service.token not in service.log()
        assert "Traceback" not in service.log()


@pytest.fixture(scope="module")
def reader(service):
    return service.client(service.run("tokens", "add", "dashboard").stdout.strip())


def operations(service):
    paths = service.http.get("/openapi.json").json()["paths"]
    return [(method.upper(), path.replace("{", "").replace("}", "")) for path in paths for method in paths[path]]


def test_it_listens_on_loopback_and_keeps_its_token_private(service):
    assert service.url.startswith("http://127.0.0.1:")
    token_file = service.db.with_name("news.duckdb.token")
    assert (token_file.read_text().strip(), stat.S_IMODE(token_file.stat().st_mode)) == (service.token, 0o600)


def test_every_route_but_the_health_check_needs_a_token(service):
    routes = [(method, path) for method, path in operations(service) if path not in ("/healthz", "/")]
    assert len(routes) >= 10
    for client in (service.client(), service.client("wrong-token-of-some-length")):
        assert client.get("/healthz").status_code == 200
        for method, path in [*routes, ("GET", "/openapi.json")]:
            assert path.startswith("/static/") or client.request(method, path).status_code == 401, path


def test_a_browser_holds_nothing_that_another_site_could_use(service):
    browser = service.client()
    answer = browser.get("/api/events", params={"token": service.token}, headers={"Origin": "https://other.test"})
    assert answer.status_code == 200
    assert not {"set-cookie", "access-control-allow-origin"} & set(answer.headers)
    assert "frame-ancestors 'none'" in answer.headers["Content-Security-Policy"]
    assert browser.post("/api/recluster", params={"token": service.token}).status_code == 401


def test_a_reading_token_only_reads(service, reader):
    assert reader.get("/api/status").json()["scope"] == "read"
    assert reader.post("/api/sql", json={"query": "SELECT count(*) > 0 AS some FROM articles"}).json()["rows"] == [
        {"some": True}
    ]
    corrector = service.client(Tokens(service.db).add("desk", Scope.CORRECT))
    for client in (reader, corrector):
        assert client.post("/api/articles", json=report("x", FIRE)).status_code == 403
        assert client.post("/api/feeds", json={"url": "http://127.0.0.1:1/"}).status_code == 403
        assert client.delete("/api/feeds/1").status_code == 403
        assert client.post("/api/recluster").status_code == 403
    assert reader.post("/api/sql", json={"query": "FROM _store.feeds"}).status_code == 400
    Tokens(service.db).revoke("desk")
    assert corrector.get("/api/events").status_code == 401


def test_a_readers_huge_query_does_not_bring_the_service_down(service, reader):
    answer = reader.post("/api/sql", json={"query": "SELECT length(repeat('x', 3000000000 + range)) FROM range(4)"})
    assert answer.status_code in (400, 408)
    assert reader.post("/api/sql", json={"query": "SELECT 1 AS one"}).json()["rows"] == [{"one": 1}]


def test_push_takes_json_and_json_lines_and_names_what_it_rejects(service):
    lines = "\n".join([json.dumps(report("lines", STRIKE)), "{broken", '{"id": "empty"}'])
    answer = service.http.post("/api/articles", content=lines, headers={"Content-Type": "application/x-ndjson"})
    assert (answer.status_code, answer.json()["accepted"]) == (202, 1)
    assert [reject["position"] for reject in answer.json()["rejects"]] == [2, 3]
    for _ in range(2):
        service.index(report("single", MERGER))
    assert service.value("SELECT count(*) FROM articles WHERE external_id IN ('lines', 'single')") == 2
    assert service.value("SELECT count(*) FROM rejects WHERE origin = 'push' AND raw LIKE '%broken%'") == 1


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "empty"),
        (b"hello", 400, "JSON"),
        (b"\xff\xfe\x00", 400, "cannot be read"),
        (b"[" * 200_000, 400, "nested"),
        (b'{"title": "A", "more": ' + b"[" * 500 + b"]" * 500 + b"}", 422, "nested"),
        (b'{"id": 1}', 400, "no title or text"),
        (b'{"text": "' + b"a " * 600_000 + b'"}', 422, "the limit is 1,000,000"),
        (b'{"title": "A"}\n' * 26_000, 413, "25,000"),
        (b" " * 2_200_000, 413, ""),
    ],
    ids=range(9),
)
def test_a_bad_push_is_refused_with_its_cause(service, body, status, cause):
    answer = service.http.post("/api/articles", content=body)
    assert (answer.status_code, cause in answer.text) == (status, True), answer.text


def test_an_oversized_request_is_refused_before_its_body_is_sent(service):
    with socket.create_connection(("127.0.0.1", int(service.url.rpartition(":")[2])), timeout=60) as line:
        head = f"POST /api/sql HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {service.token}\r\nContent-Length: 1100000"
        line.sendall(f"{head}\r\n\r\n".encode())
        assert line.recv(12) == b"HTTP/1.1 413"


def test_sql_in_every_format_says_when_it_is_cut(service):
    def ask(rows, accept):
        body = {"query": "SELECT range AS n, '=1+1' AS text, 1.5 AS price FROM range(?)", "params": [rows]}
        return service.http.post("/api/sql", json=body, headers={"Accept": accept})

    assert ask(1, "*/*").json() == {
        "columns": ["n", "text", "price"],
        "truncated": False,
        "rows": [{"n": 0, "text": "=1+1", "price": 1.5}],
    }
    assert (ask(50, "*/*").json()["truncated"], ask(51, "*/*").json()["truncated"]) == (False, True)
    as_csv, as_arrow = ask(99, "text/csv"), ask(99, "application/vnd.apache.arrow.stream")
    assert list(csv.reader(io.StringIO(as_csv.text)))[:2] == [["n", "text", "price"], ["0", "'=1+1", "1.5"]]
    assert pa.ipc.open_stream(as_arrow.content).read_all()["n"].to_pylist() == list(range(50))
    assert as_csv.headers["X-Truncated"] == as_arrow.headers["X-Truncated"] == "true"
    assert as_csv.headers["X-Lag-Seconds"] == "0.0"


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({"query": "DELETE FROM _store.articles"}, 400),
        ({"query": "SELECT 1; SET threads = 1"}, 400),
        ({"query": "FROM read_text('news.duckdb.token')"}, 400),
        ({"query": "SELECT ?", "params": []}, 400),
        ({"query": "SELECT ?", "params": [10**400]}, 400),
        ({"query": "SELECT '\ud800'"}, 422),
        ({"query": "SELECT ?", "params": ["\ud800"]}, 400),
        ({"query": "SELECT count(*) FROM range(10000000000000) WHERE hash(range) = 1"}, 408),
        ({"sql": "SELECT 1"}, 422),
    ],
    ids=range(9),
)
def test_bad_sql_gets_a_message(service, body, status):
    answer = service.http.post("/api/sql", content=json.dumps(body))
    assert (answer.status_code, type(answer.json()["detail"])) == (status, str)


def test_events(service):
    top = service.http.get("/api/events").json()[0]
    event = service.http.get(f"/api/events/{top['event_id']}").json()
    assert {mention["source"] for mention in event["mention_list"]} >= {"first", "second"}
    assert service.http.get("/api/events", params={"q": "no such words"}).json() == []
    assert service.http.get("/api/events", params={"place": "Atlantis"}).json() == []
    assert service.http.get("/api/events", params={"since": "soonish"}).status_code == 400
    assert service.http.get(f"/api/events/{10**30}").status_code == 404


def test_a_merged_id_redirects(service):
    spans = [{"start": 0, "end": 5}]
    texts = {"m1": "Floods closed the bridge.", "m2": "Talks ended in Geneva."}
    service.index([{"id": name, "text": text, "mentions": spans} for name, text in texts.items()])
    ids = service.value("SELECT list(event_id) FROM mentions JOIN articles USING (article_id) WHERE external_id ^@ 'm'")
    with Index(service.db) as index:
        index.merge(*ids)
    answers = {answer.status_code: answer for answer in (service.http.get(f"/api/events/{id_}") for id_ in ids)}
    assert answers[307].headers["Location"] == f"/api/events/{answers[200].json()['event_id']}"


def test_changes_as_pages_and_as_a_stream_that_resumes(service):
    changes = service.http.get("/api/changes", params={"limit": 10_000}).json()
    assert service.http.get("/api/changes", params={"after": changes[0]["seq"], "limit": 2}).json() == changes[1:3]
    headers = {"Accept": "text/event-stream", "Last-Event-ID": str(changes[-2]["seq"])}
    with service.http.stream("GET", "/api/changes", headers=headers) as stream:
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        assert next(events) == changes[-1]
        service.index(report("streamed", VOTE))
        assert next(events)["seq"] > changes[-1]["seq"]


def test_a_stream_that_breaks_before_its_first_change_resumes_without_a_gap(service):
    headers = {"Accept": "text/event-stream"}
    with service.http.stream("GET", "/api/changes?after=-1", headers=headers) as stream:
        field, _, place = next(stream.iter_lines()).partition(": ")
    assert (field, int(place)) == ("id", service.value("SELECT max(seq) FROM changes"))
    service.index(report("missed", ("Zeppelin lands in Orsk", "A zeppelin landed in Orsk on Monday.")))
    with service.http.stream("GET", "/api/changes?after=-1", headers=headers | {"Last-Event-ID": place}) as stream:
        first = next(json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
    assert first["seq"] == int(place) + 1


def test_a_feed_added_from_the_command_line_is_followed_and_an_edit_keeps_its_events(service):
    def mentions():
        query = (
            "SELECT phrase, event_id FROM mentions JOIN articles USING (article_id) WHERE url = ? AND field = 'text'"
        )
        return service.sql(query + " ORDER BY start_char", site.url("/fire"))

    def publish(title):
        link, later = site.url("/fire"), "Sat, 01 Jan 2191 00:00:00 GMT"
        site["/feed"] = rss(item(title, summary="A fire…", link=link, guid="1", date=later))

    with Site() as site:
        site["/fire"] = page(*FIRE)
        publish(FIRE[0])
        assert service.run("feeds", "add", site.url("/feed")).returncode == 0
        before = eventually(mentions)
        publish("Guard held after Lyon blaze")
        eventually(lambda: service.value("SELECT count(*) FROM articles WHERE title LIKE 'Guard held%'"))
        assert mentions() == before
        assert service.sql("SELECT text_status FROM articles WHERE url = ?", site.url("/fire")) == [
            {"text_status": "whole"}
        ]
        assert service.http.get("/api/events").json(), "a date in the future moved the news out of reach"
        (feed,) = service.http.get("/api/feeds").json()
        assert (feed["health"], feed["articles"]) == ("ok", 1)
        assert service.http.delete(f"/api/feeds/{feed['feed_id']}").status_code == 204
        assert service.http.delete(f"/api/feeds/{feed['feed_id']}").status_code == 404


def test_twenty_sites_with_one_wire_story_count_once(service):
    wire = (
        "A ferry sank off Zanzibar on Sunday and rescuers saved ninety passengers, the harbour master said. "
        "Fishing boats reached the wreck before dawn, guided by flares. The captain was detained for questioning "
        "after survivors described an overloaded deck. Tanzania suspended night crossings pending an inquiry."
    )
    with Site() as site:
        sites = [(f"Gazette {n}", f"https://gazette{n}.test") for n in range(20)]
        copies = [item("Ferry sinks off Zanzibar", wire, link=site.url(f"/{n}"), source=s) for n, s in enumerate(sites)]
        site["/feed"] = rss(*copies)
        added = service.http.post("/api/feeds", json={"url": site.url("/feed"), "fetch_pages": False})
        assert added.status_code == 201
        ours = "FROM articles WHERE source LIKE 'Gazette %'"
        eventually(lambda: service.value(f"SELECT count(*) {ours}") == 20)
        service.http.delete(f"/api/feeds/{added.json()['feed_id']}")
    assert service.sql(f"SELECT count(duplicate_of) AS copies, count(DISTINCT outlet) AS outlets {ours}") == [
        {"copies": 19, "outlets": 20}
    ]
    assert service.value(f"SELECT max(sources) FROM events WHERE event_id IN (SELECT main_event_id {ours})") == 1


def test_the_watched_folder(service):
    drop = service.db.parent / "drop"
    outside = service.db.parent / "outside.jsonl"
    outside.write_text('{"source": "dropped", "title": "Not for the index"}')
    (drop / "link.jsonl").symlink_to(outside)
    (drop / "broken.xlsx").write_text("no workbook")
    (drop / "news.csv").write_text("source,headline\ndropped,Bridge collapses in Genoa\n")
    titles = "SELECT list(title ORDER BY title) FROM articles WHERE source = 'dropped'"
    eventually(lambda: service.value(titles))
    with (drop / "news.csv").open("a") as file:
        file.write("dropped,Minister resigns in Oslo\n")
    eventually(lambda: len(service.value(titles)) > 1)
    assert service.value(titles) == ["Bridge collapses in Genoa", "Minister resigns in Oslo"]
    assert service.value("SELECT count(*) FROM rejects WHERE origin LIKE '%broken.xlsx'") == 1


def test_other_processes_use_the_index_meanwhile(service, tmp_path):
    service.index(report("secret", ("Zorblatt quits", "Quentin Zorblatt resigned on Monday.")))
    with Index(service.db) as index:
        assert index.add([{"title": "Volcano erupts on Java"}]).added == 1
        index.export(tmp_path)
        assert pq.read_table(tmp_path / "articles.parquet").num_rows == service.value("SELECT count(*) FROM articles")
        assert index.forget("secret")["articles"] == 1
        index.backup(tmp_path / "copy.duckdb")
    files = [tmp_path / "copy.duckdb", *service.db.parent.glob(f"{service.db.name}*")]
    assert [file for file in files if file.is_file() and b"Zorblatt" in file.read_bytes()] == []


def test_recluster_and_metrics(service):
    assert service.http.post("/api/recluster", json={"full": True}).json()["mentions"] > 0
    metrics = dict(line.rsplit(" ", 1) for line in service.http.get("/metrics").text.splitlines() if line[0] != "#")
    assert float(metrics["corefeed_articles"]) == service.value("SELECT count(*) FROM articles")
    assert float(metrics['corefeed_indexed_total{outcome="added"}']) >= 2
    assert float(metrics['corefeed_http_seconds_count{route="/api/recluster",status="200"}']) == 1
    assert float(metrics["corefeed_last_recluster_timestamp_seconds"]) > 0
