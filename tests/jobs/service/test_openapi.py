"""The OpenAPI description types every answer, and the answers keep to it."""

import re
import shutil

import pytest
from jsonschema import Draft202012Validator

from tests.feed_site import Site
from tests.live_service import LiveService
from tests.news import report, reports

WITHOUT_BODY = {"204", "307"}


@pytest.fixture(scope="module")
def service(_sample_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("openapi")
    shutil.copy(_sample_file, folder / "news.duckdb")
    with LiveService(folder) as service:
        yield service


@pytest.fixture(scope="module")
def description(service):
    return service.http.get("/openapi.json").json()


def operations(description):
    return {(method, path): one for path, methods in description["paths"].items() for method, one in methods.items()}


def test_every_answer_of_every_operation_has_a_type(description):
    for name, operation in operations(description).items():
        for status, answer in operation["responses"].items():
            schemas = [body.get("schema") for body in answer.get("content", {}).values()]
            assert status in WITHOUT_BODY or (schemas and all(schemas)), (name, status)
            assert all(schema.get("items", True) and schema.get("type") != "object" for schema in schemas), name


def test_every_operation_answers_as_it_is_described(service, description):
    # Published objects are open, so that a release may add a field. Here, one that is not described fails.
    closed = {name: {"additionalProperties": False} | one for name, one in description["components"]["schemas"].items()}
    answered = set()

    def call(request, *ids, json=None, accept="*/*", status=None, **params):
        method, path = request.lower().split()
        address = re.sub(r"\{\w+\}", "{}", path).format(*ids)
        answer = service.http.request(method, address, json=json, params=params, headers={"Accept": accept})
        assert answer.status_code == status if status else answer.is_success, answer.text
        answered.add((method, path))
        responses = description["paths"][path][method]["responses"]
        described = responses.get(str(answer.status_code)) or responses[f"{answer.status_code // 100}XX"]
        if not answer.content:
            return None
        kind = answer.headers["Content-Type"].partition(";")[0]
        schema = described["content"][kind]["schema"] | {"components": {"schemas": closed}}
        body = answer.json() if kind == "application/json" else answer.text
        Draft202012Validator(schema).validate(body)
        assert body, f"{request} gave nothing to check"
        return body

    watch = call("POST /api/watches", json={"words": "valdora"})["watch_id"]
    call("POST /api/articles", json=[{"text": 7}, {}], status=422)
    call("POST /api/articles", json=[{"text": "Undated, and from nobody: a storm hit Valdora."}, {}])
    service.index([*reports("quake", 2), report("quake", 2, published="2026-03-02")])
    for path in ("stories", "events"):
        call(f"GET /api/{path}", q="valdora")
    event, other, third, *_ = call("GET /api/events")
    story, other_story, *_ = (row["story_id"] for row in call("GET /api/stories"))
    one, *_, two = (row["mention_id"] for row in call("GET /api/events/{event_id}", event["event_id"])["mention_list"])
    for part in ("coverage", "graph", "history", "duplicates"):
        call(f"GET /api/events/{{event_id}}/{part}", event["event_id"])
    article = call("GET /api/stories/{story_id}", story)["article_list"][0]["article_id"]
    text = call("GET /api/articles/{article_id}", article)["text"]
    assert call("POST /api/match", json={"text": text})["events"]
    assert call("GET /api/why", a=one, b=two)["path"]

    call("POST /api/merge", json={"events": [event["event_id"], other["event_id"]]})
    split = call("POST /api/split", json={"mentions": [two]})
    assert call("GET /api/why", a=one, b=two)["corrections"]
    call("POST /api/merge", json={"events": [split["event_id"], split["other_event_id"]]}, status=409)
    call("DELETE /api/corrections/{correction_id}", split["correction_id"])
    move = call("POST /api/move", json={"mentions": [two], "event": third["event_id"]})
    assert move["title"] == third["title"]
    moved = call("POST /api/stories/move", json={"articles": [article]})
    call("POST /api/stories/merge", json={"stories": [moved["story_id"], other_story]})
    call("POST /api/recluster")
    for accept in ("application/json", "text/csv", "application/x-ndjson", "application/vnd.apache.arrow.stream"):
        call("POST /api/sql", json={"query": "FROM top_events"}, accept=accept)
    with Site() as site:
        feed, _ = (call("POST /api/feeds", json={"url": site.url("/feed.xml")}) for _ in range(2))
        call("GET /api/feeds")
        call("DELETE /api/feeds/{feed_id}", feed["feed_id"])
    for name in ("alerts", "changes", "corrections", "corrections/export", "outlets", "runs", "status", "token"):
        call(f"GET /api/{name}")
    for path in ("/api/trending", "/api/watches", "/healthz", "/metrics"):
        call(f"GET {path}")
    call("GET /api/watches/{watch_id}/atom", watch)
    call("DELETE /api/watches/{watch_id}", watch)
    call("GET /api/events", limit="many", status=422)
    call("GET /api/stories/{story_id}", 999_999, status=404)
    assert answered == set(operations(description))
