"""The one download: what a first run says, and that nothing else needs the hub."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import safetensors.numpy
from huggingface_hub import constants, hf_hub_download

from indexer.errors import CorefeedError
from indexer.model.network import _await_hub, load_pretrained
from tests.conftest import SAMPLE

SMALL = "sentence-transformers/all-MiniLM-L6-v2"


class HangsUp(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        if self.server.statuses:
            self.send_response(self.server.statuses.pop(0))
            self.end_headers()

    do_GET = do_HEAD


@pytest.fixture
def unreachable_hub():
    with HTTPServer(("127.0.0.1", 0), HangsUp) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.statuses = []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def cut_off(monkeypatch, hub):
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}")


def test_a_first_run_without_a_network_says_so_after_one_attempt(corefeed, corefeed_here, unreachable_hub, tmp_path):
    empty = {name: str(tmp_path / "cache") for name in ("HF_HOME", "HF_HUB_CACHE", "COREFEED_CACHE")}
    settings = os.environ | empty | {"HF_ENDPOINT": unreachable_hub.url, "HF_HUB_OFFLINE": "0"}
    result = corefeed("ingest", SAMPLE, "--device", "cpu", env=settings)
    explanation, failure = result.stderr.splitlines()
    assert result.returncode == 1 and "downloads" in explanation and "needs a connection" in failure
    assert len(unreachable_hub.requests) == 1
    assert corefeed_here("sql", "SELECT count(*) AS n FROM rejects", "--format", "csv").stdout == "n\n0\n"


def test_an_encoder_that_is_here_loads_without_asking_the_hub(unreachable_hub, monkeypatch):
    load_pretrained(SMALL, None)
    cut_off(monkeypatch, unreachable_hub)
    assert load_pretrained(SMALL, None)[1].encode("earthquake").tokens[1] == "earthquake"
    assert unreachable_hub.requests == []


def test_an_encoder_without_its_tokenizer_is_not_used(tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(hf_hub_download(SMALL, name), tmp_path)
    with pytest.raises(CorefeedError, match="tokenizer"):
        load_pretrained(str(tmp_path), None)


def test_a_busy_hub_is_asked_again(unreachable_hub):
    unreachable_hub.statuses = [429, 429, 200]
    _await_hub(f"{unreachable_hub.url}/config.json")
    assert len(unreachable_hub.requests) == 3


def test_an_encoder_fetches_no_kernels_and_one_of_zeros_is_not_used(tmp_path):
    for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
        shutil.copy(hf_hub_download(SMALL, name), tmp_path)
    assert not load_pretrained(str(tmp_path), None)[0].use_kernels
    weights = safetensors.numpy.load_file(tmp_path / "model.safetensors")
    weights["embeddings.word_embeddings.weight"][20_000:] = 0
    (tmp_path / "model.safetensors").unlink()
    safetensors.numpy.save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(CorefeedError, match="damaged"):
        load_pretrained(str(tmp_path), None)
