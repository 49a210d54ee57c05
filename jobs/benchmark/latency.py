"""How long a reader waits, on the command line and over HTTP."""

import json
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from yarl import URL

from indexer.errors import CorefeedError
from jobs.benchmark.timing import (
    COREFEED,
    Figure,
    Seconds,
    default_settings,
    median_of,
    peak_bytes,
    run_command,
    stopwatch,
)

_REPEATS = 3
_USUAL = "mentions <= 200"


def command_seconds(*arguments: object) -> Seconds:
    return median_of(_REPEATS, lambda: run_command(*arguments).seconds)


def commands(index: Path) -> Iterator[Figure]:
    event, story, word = _busiest_event(index)
    for name, arguments in {
        "sql, an event's mentions": ["sql", f"FROM mentions WHERE event_id = {_busiest_event(index, _USUAL)[0]}"],
        "sql, the top events": ["sql", "FROM top_events ORDER BY articles DESC LIMIT 20"],
        "events": ["events"],
        "events --all": ["events", "--all"],
        "events WORD --all": ["events", word, "--all"],
        "stories": ["stories"],
        "stories WORD": ["stories", word],
        "trending": ["trending"],
        "show, the largest event": ["show", str(event)],
        "show, its story": ["show", f"story:{story}"],
        "coverage of that event": ["coverage", str(event)],
        "status": ["status"],
    }.items():
        yield Figure(name, command_seconds(*arguments, "--db", index), "s")


def pages(index: Path) -> Iterator[Figure]:
    """The requests behind the page's views, to a service on loopback."""
    event, _, word = _busiest_event(index)
    command = [*COREFEED, "serve", "--db", str(index), "--host", "127.0.0.1", "--port", "0", "--workers", "0"]
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdout=pipe, stderr=nowhere, text=True, env=default_settings()) as service:
        try:
            assert service.stdout is not None
            if not (url := service.stdout.readline().strip()):
                raise CorefeedError("`corefeed serve` did not start")
            get = partial(_get, url.split()[-1])
            card = get(f"/api/events/{event}")
            first, last = card["mention_list"][0], card["mention_list"][-1]
            for name, path in {
                "top stories": "/api/stories",
                "trending": "/api/trending",
                "events": "/api/events",
                "search of stories by word": f"/api/stories?{urlencode({'q': word})}",
                "search of events by word": f"/api/events?{urlencode({'q': word})}",
                "search by meaning": f"/api/stories?{urlencode({'q': word, 'meaning': 'true'})}",
                "a story": f"/api/stories/{card['story_id']}",
                "the largest event": f"/api/events/{event}",
                **{f"its {part}": f"/api/events/{event}/{part}" for part in ("coverage", "graph", "history")},
                "an article": f"/api/articles/{first['article_id']}",
                "why two mentions are joined": f"/api/why?a={first['mention_id']}&b={last['mention_id']}",
                "status": "/api/status",
            }.items():
                yield Figure(name, 1000 * float(np.median([_waited(get, path) for _ in range(_REPEATS)])), "ms")
        finally:
            service.terminate()
        _, status, usage = os.wait4(service.pid, 0)
        service.returncode = os.waitstatus_to_exitcode(status)
    yield Figure("memory of the service", peak_bytes(usage) / 1e9, "GB")


def _busiest_event(index: Path, among: str = "true") -> tuple[int, int, str]:
    """Its id, its story, and the longest word of its title."""
    query = f"SELECT event_id, story_id, title FROM events WHERE {among} ORDER BY articles DESC, event_id DESC LIMIT 1"
    row = run_command("sql", query, "--db", index, "--format", "json").row
    word = max(filter(str.isalpha, (row["title"] or "").split()), key=len, default="news")
    return row["event_id"], row["story_id"], word


def _get(service_url: str, path: str) -> Any:
    service = URL(service_url)
    headers = {"Authorization": f"Bearer {service.query['token']}"}
    with build_opener(ProxyHandler({})).open(Request(f"{service.origin()}{path}", headers=headers)) as answer:
        return json.load(answer)


def _waited(get: Any, path: str) -> float:
    with stopwatch() as seconds:
        get(path)
    return seconds[0]
