import json

from jobs.service.tokens import Scope, Tokens
from tests.live_service import LiveService, eventually
from tests.news import report, reports
from tests.webhook_receiver import verified, webhook_receiver


def test_from_a_search_to_a_correction_and_an_alert(tmp_path):
    with webhook_receiver() as receiver, LiveService(tmp_path) as service:
        http = service.http
        tokens = Tokens(service.db)
        reader, editor = (
            service.client(tokens.add("read", Scope.READ)),
            service.client(tokens.add("correct", Scope.CORRECT)),
        )

        def get(path, **params):
            answer = reader.get(f"/api/{path}", params=params)
            assert answer.status_code == 200, answer.text
            return answer.json()

        hook = {"words": "valdora", "webhook": receiver.url}
        assert editor.post("/api/watches", json=hook).status_code == 403
        watch = http.post("/api/watches", json=hook).json()
        receiver.status = 503
        service.index(reports("quake", 3) + reports("strike", 2))
        eventually(lambda: receiver.posts)
        receiver.status = 200
        eventually(lambda: get("alerts")[0]["delivery"] == "delivered")
        assert len({verified(post, watch["secret"])["id"] for post in receiver.posts}) == 1
        assert "<entry>" in reader.get(watch["feed"]).text and "secret" not in get("watches")[0]
        assert reader.post("/api/sql", json={"query": "FROM _store.webhooks"}).status_code == 400

        quake, strike = get("stories")
        assert get("trending")[0]["story_id"] == quake["story_id"]
        assert [row["story_id"] for row in get("stories", q="tram NOT quake")] == [strike["story_id"]]
        [event] = get("events", place="Valdora")
        assert get("events", q="aardbeving in een haven", meaning=True)[0]["event_id"] == event["event_id"]
        assert get(f"stories/{quake['story_id']}")["timeline"][0]["event_id"] == event["event_id"]
        assert len(get(f"events/{event['event_id']}/coverage")["reported"]) == 3
        one, two, _ = (node["mention_id"] for node in get(f"events/{event['event_id']}/graph")["nodes"])
        assert get("articles/1")["mention_list"][0]["event_articles"] == 3 and get("why", a=one, b=two)["joined"]
        assert reader.post("/api/match", json={"text": report("quake", 4)["text"]}).json()["mentions"]

        past = reader.post("/api/sql", json={"query": "FROM events_as_of(now()) JOIN entities USING (event_id)"})
        assert past.json()["rows"]

        assert reader.post("/api/split", json={"mentions": [two]}).status_code == 403
        split = editor.post("/api/split", json={"mentions": [two]}).json()
        assert split["author"] == "correct" and get(f"events/{split['event_id']}/history")[0]["kind"] == "split"
        assert editor.post("/api/merge", json={"events": [event["event_id"], split["event_id"]]}).status_code == 409
        assert len([json.loads(line) for line in reader.get("/api/corrections/export").text.splitlines()]) == 3
        assert editor.delete("/api/corrections/1").json()["undone"] == get("corrections")[0]["undone"]

        other = get(f"stories/{strike['story_id']}")["timeline"][0]["event_id"]
        assert editor.post("/api/merge", json={"events": [event["event_id"], other]}).status_code == 201
        assert reader.get(f"/api/stories/{strike['story_id']}").status_code == 307
        for path, status in {
            "stories/99": 404,
            "why?a=1&b=1": 400,
            "stories?q=a+OR": 400,
            "events?lang=gibberish": 400,
            "trending?hours=0": 400,
        }.items():
            assert reader.get(f"/api/{path}").status_code == status
        assert editor.delete(f"/api/watches/{watch['watch_id']}").status_code == 403
        assert http.delete(f"/api/watches/{watch['watch_id']}").status_code == 204
        own = editor.post("/api/watches", json={"words": "zeppelin"}).json()
        assert editor.delete(f"/api/watches/{own['watch_id']}").status_code == 204
