import json
import socket
import stat
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from indexer.errors import CorefeedError, NotFoundError, UsageError
from jobs.cli import feeds, tokens
from jobs.service.settings import ServiceSettings
from jobs.service.tokens import Scope, Tokens
from tests.feed_site import STORIES, Site, item, page, rss
from tests.live_service import command


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(group, *args):
    return CliRunner().invoke(group.app, list(args), catch_exceptions=False)


def listed():
    return json.loads(run(feeds, "list", "--format", "json").stdout)


def test_feeds_are_added_once_changed_and_removed():
    run(feeds, "add", "https://reader:secret@a.test/rss", "feed://b.test/rss")
    assert "1 followed already" in run(feeds, "add", "b.test/rss", "--source", "B", "--no-pages").stderr
    assert [(feed["url"], feed["source"], feed["fetch_pages"], feed["health"]) for feed in listed()] == [
        ("https://a.test/rss", None, True, "new"),
        ("https://b.test/rss", "B", False, "new"),
    ]
    run(feeds, "remove", "1", "https://b.test/rss")
    assert listed() == []
    with pytest.raises(NotFoundError):
        run(feeds, "remove", "1")
    for wrong in (["file:///etc/hostname"], ["news.xml"], ["https://a.test/", "--every", "0"]):
        with pytest.raises(UsageError):
            run(feeds, "add", *wrong)


def test_an_opml_import_says_what_it_skips():
    outlines = '<outline text="A" xmlUrl="https://a.test/rss"/>' * 2 + '<outline xmlUrl="javascript:x"/>'
    Path("feeds.opml").write_text(f"<opml><body>{outlines}</body></opml>", encoding="utf-16")
    result = run(feeds, "import", "feeds.opml")
    assert (result.exit_code, "javascript:x" in result.stderr) == (3, True)
    assert [feed["title"] for feed in listed()] == ["A"]


def test_testing_a_feed_stores_nothing(monkeypatch):
    monkeypatch.setenv("COREFEED_TRUSTED_NETWORKS", "127.0.0.1")
    with Site() as site:
        site["/quake"] = page(*STORIES["quake"])
        site["/feed"] = rss(
            *(item(title, summary=key, link=site.url(f"/{key}")) for key, (title, _) in STORIES.items())
        )
        result = run(feeds, "test", site.url("/feed"), "--pages", "2", "--format", "json")
    assert [row["text_status"] for row in json.loads(result.stdout)] == ["whole", "unfetched", *["teaser"] * 3]
    assert "HTTP 404" in result.stderr
    assert list(Path().iterdir()) == []


def test_tokens():
    Path("corefeed.duckdb").touch()
    store = Tokens(Path("corefeed.duckdb").resolve())
    owner, desk = run(tokens, "show").stdout.strip(), run(tokens, "add", "desk", "--scope", "correct").stdout.strip()
    assert (store.check(owner).scope, store.check(desk).scope, store.check("é")) == (Scope.ADMIN, Scope.CORRECT, None)
    assert desk not in Path("corefeed.duckdb.tokens").read_text() + run(tokens, "list").stdout
    with pytest.raises(CorefeedError, match="already"):
        run(tokens, "add", "desk")
    store.owner_file.chmod(0o644)
    assert (store.owner_token(), stat.S_IMODE(store.owner_file.stat().st_mode)) == (owner, 0o600)
    for name, token in (("desk", desk), ("owner", owner)):
        run(tokens, "revoke", name)
        assert store.check(token) is None
    store.owner_file.write_text("\n")
    with pytest.raises(CorefeedError, match="at least 16"):
        store.check("")


def test_serve_names_what_keeps_it_from_starting():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for options, status, cause in (
            (["--port", taken.getsockname()[1]], 1, "already in use"),
            (["--port", 0, "--recluster-schedule", "hourly"], 2, "cron expression"),
        ):
            result = subprocess.run(command("serve", *options), capture_output=True, text=True, check=False)
            assert (result.returncode, cause in result.stderr) == (status, True), result.stderr


def test_every_setting_is_documented():
    manual = (Path(__file__).parents[3] / "docs" / "service.md").read_text()
    assert [name for name in vars(ServiceSettings()) if f"`{name}`" not in manual] == []
