"""Recluster a region: fill in its graph part by part on the workers, then build its events afresh."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future

import numpy as np
from scipy import sparse

from indexer.batches import EncodingSource, Region, Repair
from indexer.engine.pool import Pool
from indexer.engine.worker import Worker
from indexer.errors import CorefeedError
from indexer.graph.edges import EDGE, best_of_each, distinct, edges_of, keys
from indexer.graph.filling import Part
from indexer.graph.merging import BEST_SCORE, merge
from indexer.graph.rereading import DEFAULT_BUDGET, Passage, doubtful
from indexer.linking.memory import stored_blobs
from indexer.model.bundle import CROSS_ENCODER, ModelBundle

PART_MENTIONS = 16_000
_LARGE_JOB_MENTIONS = 50_000
_LINKS_FILLED_PER_MENTION = 2
_PAIRS_REREAD_AT_ONCE = 256
# Look-alikes have many middling pairs and no firm one, however much their clusters resemble each other.
_FIRM_PAIR = 0.4
_LEAST_SCORE = 0.01  # zero would be no cell of a sparse matrix


def repair(
    region: Region,
    bundle: ModelBundle,
    pool: Pool,
    source: EncodingSource,
    *,
    accurate: bool,
    budget: int | None,
    graph: bool,
) -> Repair:
    if accurate and CROSS_ENCODER not in bundle.files:
        raise CorefeedError(f"The model {bundle.name} has no cross-encoder, so it cannot recluster with --accurate.")
    articles = region.mentions["article_id"].to_numpy()
    must, cannot = (np.asarray(pairs, np.int64).reshape(-1, 2) for pairs in (region.must_link, region.cannot_link))
    # A user's word on a pair replaces the model's.
    decided = [edges_of(must[:, 0], must[:, 1], 1.0), edges_of(cannot[:, 0], cannot[:, 1], 0.0)]
    reread = _edges(region.rereadings)
    edges = distinct(np.concatenate([*decided, reread, _edges(region.scores)]))
    counts = {"pairs": len(edges)}
    corrected = edges[:0]
    if accurate:
        unread = np.flatnonzero(~np.isin(keys(edges), keys(reread)))
        chosen = unread[doubtful(edges["score"][unread], DEFAULT_BUDGET if budget is None else budget)]
        corrected = edges[_reread(region, edges, chosen, pool, source)]
        counts["reread"] = len(corrected)
    if graph:
        pool.expect(large_job=len(articles) > _LARGE_JOB_MENTIONS)
        # Waiting for Ray keeps torch out of this process, and half a gigabyte with it.
        pool.settle()
        edges = _filled(region, edges, pool, source)
        counts["proposed"] = int(edges["proposed"].sum())
    name = "events" if graph else "events_without_graph"
    model = pool.local.classifier(name)
    threshold = bundle.settings["thresholds"][name]

    def judge(evidence: np.ndarray, *_: np.ndarray) -> np.ndarray:
        return model.probabilities(evidence) * (evidence[:, BEST_SCORE] > _FIRM_PAIR)

    clusters = merge(articles, edges, judge, threshold, must, cannot)
    filled = edges[edges["proposed"] & (clusters[edges["a"]] == clusters[edges["b"]])]
    filled = filled[best_of_each(filled["b"], filled["score"], _LINKS_FILLED_PER_MENTION)]
    return Repair(clusters, _matrix(filled, len(articles)), counts, _matrix(corrected, len(articles)))


def _edges(matrix: sparse.csr_array | None) -> np.ndarray:
    cells = sparse.coo_array((0, 0) if matrix is None else matrix)
    return edges_of(cells.row, cells.col, cells.data)


def _matrix(edges: np.ndarray, size: int) -> sparse.csr_array:
    return sparse.csr_array((edges["score"].clip(min=_LEAST_SCORE), (edges["a"], edges["b"])), shape=(size, size))


def _filled(region: Region, edges: np.ndarray, pool: Pool, source: EncodingSource) -> np.ndarray:
    running: deque[tuple[np.ndarray, Future[np.ndarray]]] = deque()
    found = [np.zeros(0, EDGE)]

    def collect() -> None:
        rows, future = running.popleft()
        filled = future.result().copy()
        filled["a"], filled["b"] = rows[filled["a"]], rows[filled["b"]]
        found.append(filled)

    for rows, part in _parts(region, edges, source):
        running.append((rows, pool.submit(Worker.fill, part)))
        if len(running) > pool.width:
            collect()
    while running:
        collect()
    # The stored edges come last for mentions whose features have been forgotten: no part holds those.
    edges["latent"] = edges["score"][:, None]
    return distinct(np.concatenate([*found, edges]))


def _reread(region: Region, edges: np.ndarray, chosen: np.ndarray, pool: Pool, source: EncodingSource) -> np.ndarray:
    """Correct the scores of the chosen edges in place, and say which could be read."""
    rows = np.union1d(edges["a"][chosen], edges["b"][chosen])
    articles, ordinals = (region.mentions[name].to_numpy()[rows] for name in ("article_id", "ordinal"))
    row_of = dict(zip(zip(articles.tolist(), ordinals.tolist(), strict=True), rows.tolist(), strict=True))
    passages = {
        row_of[found["article_id"], found["ordinal"]]: Passage(found["sentence"], found["start"], found["end"])
        for found in source.sentences(articles, ordinals).to_pylist()
        if found["sentence"]
    }
    chosen = chosen[np.isin(edges["a"][chosen], list(passages)) & np.isin(edges["b"][chosen], list(passages))]
    running = []
    for start in range(0, len(chosen), _PAIRS_REREAD_AT_ONCE):
        part = chosen[start : start + _PAIRS_REREAD_AT_ONCE]
        pairs = [(passages[a], passages[b]) for a, b in edges[["a", "b"]][part].tolist()]
        running.append((part, pool.submit(Worker.reread, pairs, edges["score"][part])))
    for part, future in running:
        # Rounded as they are stored, so that the next run sees what this one does.
        edges["score"][part] = future.result().round(3).clip(min=_LEAST_SCORE)
    return chosen


def _parts(region: Region, edges: np.ndarray, source: EncodingSource) -> Iterator[tuple[np.ndarray, Part]]:
    """Runs of mentions, each with all their partners, so that every path of two edges lies within one part."""
    articles, ordinals = region.mentions["article_id"].to_numpy(), region.mentions["ordinal"].to_numpy()
    for core in np.array_split(np.arange(len(articles)), -(-len(articles) // PART_MENTIONS) or 1):
        member = np.zeros(len(articles), bool)
        member[core] = True
        touching = edges[member[edges["a"]] | member[edges["b"]]]
        member[touching["a"]] = member[touching["b"]] = True
        blobs = stored_blobs(source, np.unique(articles[member]))
        member &= np.isin(articles, list(blobs))
        rows = np.flatnonzero(member)
        own = edges[member[edges["a"]] & member[edges["b"]]]
        own["a"], own["b"] = np.searchsorted(rows, own["a"]), np.searchsorted(rows, own["b"])
        if len(rows) > 1:
            yield rows, Part(blobs, articles[rows], ordinals[rows], own)
