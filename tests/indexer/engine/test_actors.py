"""Actors on a real Ray, which these tests share."""

import os
import signal
import time
from concurrent.futures import wait
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest

from indexer import Index
from indexer.batches import Compute, Draft
from indexer.engine import actors, pool
from indexer.engine.cluster import connected
from indexer.engine.worker import Worker
from indexer.errors import CorefeedError, UsageError, WorkerLost
from indexer.linking.shards import SHARD_SIZE, Shard
from indexer.linking.signatures import SIGNATURE
from indexer.model.bundle import ModelBundle
from tests.live_service import eventually


@pytest.fixture(scope="module", autouse=True)
def ray():
    with connected(None, 2) as ray:
        yield ray


@pytest.fixture
def probes(monkeypatch):
    """Actors with no model, whose steps say which process ran them."""

    class Probe:
        def __init__(self, bundle, device):
            if bundle.files:
                raise ImportError("No module named 'indexer'")

        def pid(self):
            return os.getpid()

        def hold(self, folder):
            (folder / str(os.getpid())).touch()
            while not (folder / "go").exists():
                time.sleep(0.05)
            return os.getpid()

        def fail(self):
            raise UsageError("no good")

        def die(self):
            os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(actors, "Worker", Probe)
    return lambda workers=2, **files: closing(actors.Actors(ModelBundle(files), Compute(workers), 2))


def holders(folder):
    return {int(path.name) for path in folder.glob("[0-9]*")}


def test_the_pool_grows_with_the_backlog_and_shrinks_under_a_light_load(probes, tmp_path, monkeypatch):
    monkeypatch.setattr(actors, "IDLE_SECONDS", 1)
    with probes() as group:
        first = group.submit("pid").result()
        calls = [group.submit("hold", tmp_path) for _ in range(6)]
        eventually(lambda: len(holders(tmp_path)) == 2)
        (tmp_path / "go").touch()
        pids = {call.result() for call in calls}
        assert len(pids) == 2
        assert first in pids
        eventually(lambda: group.submit("pid").result() and sum(map(psutil.pid_exists, pids)) == 1)
    eventually(lambda: not any(map(psutil.pid_exists, pids)))


def test_a_call_outlives_its_actor_but_not_three(probes, tmp_path):
    with probes(1) as group:
        call = group.submit("hold", tmp_path)
        (victim,) = eventually(lambda: holders(tmp_path))
        os.kill(victim, signal.SIGKILL)
        (tmp_path / "go").touch()
        assert call.result() != victim
        with pytest.raises(UsageError, match="^no good$"):
            group.submit("fail").result()
        with pytest.raises(WorkerLost):
            group.submit("die").result()


def test_more_workers_than_fit_do_the_work_and_closing_ends_their_calls(probes, tmp_path):
    with probes(5) as group:
        assert all(call.result() for call in [group.submit("pid") for _ in range(20)])
        calls = [group.submit("hold", tmp_path) for _ in range(8)]
        eventually(lambda: holders(tmp_path))
    assert all(isinstance(call.exception(), CorefeedError) for call in calls)


def test_workers_that_cannot_start_give_the_cause(probes):
    with probes(1, broken=b"") as group, pytest.raises(CorefeedError, match="No module named 'indexer'"):
        group.submit("pid").result()


def test_calls_go_to_the_cpus_when_the_gpu_that_was_counted_is_gone(probes, ray, monkeypatch, caplog):
    monkeypatch.setattr(actors, "GPU_WAIT_SECONDS", 0.5)
    monkeypatch.setattr(ray, "cluster_resources", lambda: {"CPU": 2, "GPU": 1})
    with probes(1) as group:
        assert group.submit("pid", on_gpu=True).result() == group.submit("pid", on_gpu=True).result()
    assert caplog.text.count("Carrying on with CPUs") == 1


def test_a_gpu_that_torch_cannot_use_is_passed_over_unless_it_was_asked_for(probes, ray, monkeypatch, caplog):
    def refuse(_):
        raise CorefeedError("Torch not compiled with CUDA enabled")

    monkeypatch.setattr(actors, "_require_gpu", refuse)
    monkeypatch.setattr(actors, "_ATTEMPTS", 1)
    monkeypatch.setattr(actors, "GPU_WAIT_SECONDS", 120)
    monkeypatch.setattr(ray, "cluster_resources", lambda: {"CPU": 2, "GPU": 1})
    remote = ray.remote
    monkeypatch.setattr(ray, "remote", lambda **options: remote(**options | {"num_gpus": 0}))
    with probes(1) as group:
        assert group.submit("pid", on_gpu=True).result() and "not compiled" in caplog.text
    insisting = actors.Actors(ModelBundle({}), Compute(1, device="cuda"), 2)
    with closing(insisting), pytest.raises(CorefeedError, match="not compiled"):
        insisting.submit("pid", on_gpu=True).result()


def test_rays_files_are_in_a_private_folder(ray):
    folder = Path(ray._private.worker.global_worker.node.get_temp_dir_path())
    assert folder.parent.name.startswith("ray-") and folder.parent.stat().st_mode & 0o777 == 0o700


def test_a_full_cluster_is_reported(probes, ray, monkeypatch):
    monkeypatch.setattr(actors, "START_SECONDS", 1)
    everything = ray.util.placement_group([{"CPU": 2}])
    assert everything.wait(120)
    with probes() as group, pytest.raises(CorefeedError, match="no free CPU"):
        group.submit("pid").result()
    ray.util.remove_placement_group(everything)


def test_an_article_that_crashes_its_worker_is_rejected_alone(sample_articles, tmp_path, monkeypatch):
    class Fragile(Worker):
        def encode(self, drafts):
            if any(draft.title == "Poison" for draft in drafts):
                os.kill(os.getpid(), signal.SIGKILL)
            return super().encode(drafts)

    monkeypatch.setattr(actors, "Worker", Fragile)
    monkeypatch.setattr(actors, "_ATTEMPTS", 1)
    with Index(tmp_path / "news.duckdb", workers=1) as index:
        summary = index.add([{"title": "Poison", "text": "It crashes."}, *sample_articles[:3]])
        assert (summary.added, summary.rejected) == (3, 1)
        (reject,) = index.sql("FROM rejects").to_pylist()
        assert "Poison" in reject["raw"]
        assert "worker died" in reject["reason"]
        assert index.check() == []


def test_a_large_job_moves_to_actors_that_search_shared_shards_as_this_process_does():
    random = np.random.default_rng(0)
    signatures = np.frombuffer(random.bytes((SHARD_SIZE + 50) * SIGNATURE.itemsize), SIGNATURE).copy()
    signatures["day"] = 730_000
    everything = Shard.of(np.arange(len(signatures)), signatures)
    arguments = everything[-10:], everything[:SHARD_SIZE], everything[SHARD_SIZE:-10]
    with closing(pool.Pool(ModelBundle.default(), Compute())) as workers:
        workers.expect(large_job=False)
        here = workers.submit(Worker.search, *arguments).result()
        assert workers._moving is None
        workers.expect(large_job=True)
        wait([workers._moving])
        assert workers._actors
        assert all(np.array_equal(workers.submit(Worker.search, *arguments).result(), here) for _ in range(2))


def test_a_large_job_stays_in_this_process_where_ray_cannot_start(monkeypatch, caplog):
    def refuse(*_):
        raise CorefeedError("Cannot start Ray")

    monkeypatch.setattr(actors, "connected", refuse)
    with closing(pool.Pool(ModelBundle.default(), Compute())) as workers:
        workers.expect(large_job=True)
        eventually(lambda: "Cannot start Ray" in caplog.text)
        assert workers.submit(Worker.encode, [Draft(1, "Ferry sinks", "")]).result().langs
