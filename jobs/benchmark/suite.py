"""The parts of the benchmark. Each yields its figures, and shares the slow preparations with the others."""

import json
import math
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from indexer.errors import CorefeedError
from indexer.model.bundle import ENCODER, ModelBundle
from indexer.model.cache import exported
from jobs.benchmark import large_index, latency, rivals
from jobs.benchmark.growth import NEW_ARTICLES, growth
from jobs.benchmark.large_index import LargeIndex
from jobs.benchmark.recall import recall
from jobs.benchmark.sample import Sample
from jobs.benchmark.stages import Costs, stage_costs
from jobs.benchmark.timing import Figure, Finished, in_fresh_process, median_of, run_command

PAIRS_PER_MENTION = 15
_SAMPLED_PAIRS = 320
_MEDIUM_MENTIONS = 1_000_000
_FOLLOWING_ARTICLES = 350
_DAILY_ARTICLES = (5_000, 100_000, 1_000_000)
_DISK_FOR_INPUT = 5
_DAY = 86_400
# News comes in bursts, so a machine should be half idle on average.
_LOAD = 0.5


@dataclass(slots=True, frozen=True)
class Options:
    articles: int = 2000
    size: int = 300_000  # of the large index, in articles
    mentions: int | None = None  # or in these
    against: Path | None = None  # another checkout
    baseline_share: float = 1.0
    repeats: int = 1
    device: str = "cpu"
    workers: list[str] = field(default_factory=list)  # as arguments of `ingest` and `recluster`


class Suite:
    def __init__(self, source: Path, folder: Path, options: Options, parts: list[str]) -> None:
        self._folder, self._options = folder, options
        more = _FOLLOWING_ARTICLES if {"scale", "recall", "recluster"} & set(parts) else 0
        self._sample = in_fresh_process(Sample.of, source, folder, options.articles, more)
        self._real = folder / "real.duckdb"
        self._compute = [*options.workers, "--device", options.device]
        self._built: dict[int, LargeIndex] = {}
        self._news = 0
        # A machine prepares a model once, and that is no part of any figure.
        bundle = ModelBundle.default()
        exported(bundle.settings["encoder"], bundle.files[ENCODER])

    def speed(self) -> Iterator[Figure]:
        done, share = self._ingested, self._options.baseline_share
        yield Figure("articles", done.row["added"], "")
        yield Figure("mentions", done.row["mentions"], "")
        yield Figure("whole ingest, start-up included", done.seconds, "s")
        yield Figure("whole ingest, rate", done.row["added"] / done.seconds, "articles/s")
        yield Figure("whole ingest, memory of the main process", done.peak_bytes / 1e9, "GB")
        if checkout := self._options.against:
            other = self._folder / "other.duckdb"
            self._add_one(self._folder / "warm.duckdb", checkout)  # it may have a model to prepare
            theirs = run_command("ingest", self._sample.first, "--db", other, *self._compute, checkout=checkout)
            yield Figure(f"whole ingest by {checkout.name}", theirs.seconds, "s")
            yield Figure(f"whole ingest against {checkout.name}", theirs.seconds / done.seconds, "×")
        seconds, tokens = in_fresh_process(rivals.stock_baseline, self._sample.first, share, self._options.device)
        yield Figure("stock baseline" + (f", from {share:.0%} of its batches" if share < 1 else ""), seconds, "s")
        yield Figure("stock baseline, rate", tokens / seconds, "tokens/s")
        yield Figure("whole ingest against the stock baseline", seconds / done.seconds, "×")

    def rivals(self) -> Iterator[Figure]:
        done, mentions = self._ingested, self._ingested.row["mentions"]
        pairs = min(_SAMPLED_PAIRS, mentions)
        pair = in_fresh_process(rivals.cross_encoder_pair, self._real, pairs, self._options.device)
        yield Figure(f"roberta-base, one pair, from {pairs}", 1000 * pair, "ms")
        for name, count in {
            f"{PAIRS_PER_MENTION} pairs a mention": PAIRS_PER_MENTION * mentions,
            "all pairs": math.comb(mentions, 2),
        }.items():
            yield Figure(f"whole ingest against roberta-base on {name}, extrapolated", pair * count / done.seconds, "×")

    def stages(self) -> Iterator[Figure]:
        for name, seconds in self._costs.stages.items():
            yield Figure(name, 1000 * seconds, "ms/article")
        yield Figure("serial part, replayed on one core", 1 / self._costs.serial, "articles/s")

    def sizing(self) -> Iterator[Figure]:
        for daily in _DAILY_ARTICLES:
            name, rate = f"{daily:,} articles a day, projected", daily / _DAY
            yield Figure(f"{name}: workers, half idle", rate * self._costs.on_workers[1] / _LOAD, "cores")
            yield Figure(f"{name}: load of the one writer", 100 * rate * self._costs.serial[1], "%")

    def startup(self) -> Iterator[Figure]:
        yield Figure("--help", latency.command_seconds("--help"), "s")
        seconds = median_of(3, lambda: self._add_one(self._folder / f"cold{self._news}.duckdb").seconds)
        yield Figure("ingest one article into a new index", seconds, "s")

    def recall(self) -> Iterator[Figure]:
        index = self._large(self._size)
        for name, (found, total) in in_fresh_process(recall, index, self._sample.following).items():
            if total:
                yield Figure(f"{name} ({total:,}), at {_size(index)}", 100 * found / total, "%")

    def scale(self) -> Iterator[Figure]:
        young, large = self._large(self._ingested.row["added"]), self._large(self._size)
        yield Figure("size", large.mentions, "mentions")
        yield Figure("size", large.articles, "articles")
        yield Figure("file", large.path.stat().st_size / 1e9, "GB")
        for name, path in (("the copies", large.path), ("the real articles", self._real)):
            size = in_fresh_process(large_index.bytes_per_article, path)
            yield Figure(f"disk, text included, {name}", size / 1000, "kB/article")
        yield from latency.commands(large.path)
        before, after = (in_fresh_process(growth, index.path, self._sample.following) for index in (young, large))
        for index, costs in ((young, before), (large, after)):
            yield Figure(f"recluster after {NEW_ARTICLES} articles at {_size(index)}", costs.recluster, "s")
            yield Figure(f"ingest at {_size(index)}", 1000 * costs.per_article, "ms/article")
        for name, seconds in after.stages.items():
            yield Figure(f"  added by {name}", 1000 * (seconds - before.stages[name]), "ms/article")
        yield Figure("time per article, large against young", after.per_article / before.per_article, "×")
        yield Figure("memory while ingesting and reclustering", after.peak_bytes / 1e9, "GB")
        yield Figure("reopen and take one article", self._add_one(large.path).seconds, "s")
        # They now hold the following articles.
        self._discard(young, large)

    def http(self) -> Iterator[Figure]:
        index = self._large(self._size)
        yield Figure("size", index.articles, "articles")
        yield from latency.pages(index.path)

    def recluster(self) -> Iterator[Figure]:
        index = self._large(min(self._articles_with(_MEDIUM_MENTIONS), self._size))
        arguments = ["--db", index.path, "--format", "json", *self._compute]
        full = run_command("recluster", "--full", *arguments)
        yield Figure(f"full, at {_size(index)}", full.seconds, "s")
        yield Figure("full, memory of the main process", full.peak_bytes / 1e9, "GB")
        more = self._folder / "more.jsonl"
        more.write_bytes(b"".join(self._sample.following.read_bytes().splitlines(True)[: -(-index.articles // 100)]))
        share = run_command("ingest", more, *arguments).row["mentions"] / index.mentions
        following = run_command("recluster", *arguments)
        yield Figure(f"after {share:.1%} more, {following.row['mentions']:,} mentions examined", following.seconds, "s")
        yield Figure("that against the full run", following.seconds / full.seconds, "×")
        self._discard(index)

    @cached_property
    def _ingested(self) -> Finished:
        """The run of median length."""
        runs = []
        for _ in range(self._options.repeats):
            self._real.unlink(missing_ok=True)
            runs.append(run_command("ingest", self._sample.first, "--db", self._real, "-f", "json", *self._compute))
        if not runs[0].row["mentions"]:
            raise CorefeedError("no event is mentioned in these articles, so there is nothing to time")
        return sorted(runs, key=lambda run: run.seconds[0])[len(runs) // 2]

    @cached_property
    def _costs(self) -> Costs:
        return in_fresh_process(stage_costs, self._sample.first, self._folder)

    @property
    def _size(self) -> int:
        return self._articles_with(self._options.mentions) if self._options.mentions else self._options.size

    def _articles_with(self, mentions: int) -> int:
        return mentions * self._ingested.row["added"] // self._ingested.row["mentions"]

    def _large(self, articles: int) -> LargeIndex:
        if articles not in self._built:
            needed = articles / self._ingested.row["added"] * _DISK_FOR_INPUT * self._sample.first.stat().st_size
            if needed > shutil.disk_usage(self._folder).free:
                raise CorefeedError(f"an index of {articles:,} articles needs {needed / 1e9:.0f} GB in {self._folder}")
            path = self._folder / f"{articles}.duckdb"
            self._built[articles] = in_fresh_process(large_index.build, self._real, path, articles)
        return self._built[articles]

    def _discard(self, *indexes: LargeIndex) -> None:
        self._built = {size: index for size, index in self._built.items() if all(index is not gone for gone in indexes)}
        for index in indexes:
            index.path.unlink(missing_ok=True)

    def _add_one(self, index: Path, checkout: Path | None = None) -> Finished:
        self._news += 1
        article = json.loads(self._sample.first.read_bytes().splitlines()[-1]) | {"id": f"bench-{self._news}"}
        article |= {"url": None, "title": f"{article.get('title', '')} {self._news}"}
        (path := self._folder / "one.jsonl").write_text(json.dumps(article), encoding="utf-8")
        return run_command("ingest", path, "--db", index, "--device", self._options.device, checkout=checkout)


def _size(index: LargeIndex) -> str:
    return f"{index.articles:,} articles"
