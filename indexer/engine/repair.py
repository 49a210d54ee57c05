"""Recluster a region: take its loose mentions apart into chains, and build its events afresh from those."""

import numpy as np
import pyarrow as pa

from indexer.batches import Region, Repair
from indexer.engine.known_events import KnownEvents
from indexer.engine.pool import Pool
from indexer.engine.rescoring import RescoringJudge
from indexer.engine.worker import Worker
from indexer.graph.chain_graph import Graph
from indexer.graph.filling import GraphEvidence
from indexer.graph.regrouping import nodes_of, piece_pairs, pieces_of, wholes_of, with_events
from indexer.linking.linker import closest_misses
from indexer.linking.merging import Judge, Merged, Threshold
from indexer.model.bundle import ModelBundle
from storage.adjacency import CERTAIN, edge_table
from storage.events import largest_parts

_LARGE_JOB_MENTIONS = 50_000
_EVENTS_FOR_A_PIECE = 4


def repair(
    region: Region, bundle: ModelBundle, pool: Pool, events: KnownEvents, judge: RescoringJudge, *, graph: bool
) -> Repair:
    thresholds = bundle.thresholds
    pool.expect(large_job=graph and len(region.mentions) > _LARGE_JOB_MENTIONS)
    node, nodes, pairs, kept = _chains(region, events, thresholds["chain"])
    old_events = region.mentions["event_id"].to_numpy()
    pieces = pieces_of(nodes, pairs, judge, thresholds["pieces"], _apart(region, node, len(nodes), old_events[:0]))

    heads = np.unique(pieces.groups)
    outside_ids, outside, offers = events.near(pieces.profiles.take(heads), _EVENTS_FOR_A_PIECE, but=old_events)
    pairs = np.concatenate([piece_pairs(pieces), np.stack([len(nodes) + offers[:, 0], heads[offers[:, 1]]], axis=1)])
    apart, first_outside = _apart(region, node, len(nodes), outside_ids), len(nodes)
    nodes, pieces = np.concatenate([nodes, outside]), with_events(pieces, outside)
    counts = {"pairs": len(pieces.first_chances)}
    last_judge: Judge = judge
    if graph and len(nodes):
        # Waiting for Ray keeps torch out of this process, and half a gigabyte with it.
        pool.settle()
        chains = Graph.of(nodes, pieces)
        evidence = GraphEvidence(nodes, pieces, chains, pool.submit(Worker.embed, chains).result(), judge, pairs)
        pairs, last_judge = evidence.pairs, evidence.judge_with(bundle.classifier("graph"))
        counts["proposed"] = len(evidence.proposed)
    wholes = wholes_of(pieces, pairs, last_judge, Threshold.named("graph" if graph else "merge", thresholds), apart)

    clusters = _labels(node, first_outside, wholes, old_events)
    joined = np.flatnonzero(np.isin(wholes.groups[first_outside:], clusters))
    absorbed = dict(zip(outside_ids[joined].tolist(), wholes.groups[first_outside + joined].tolist(), strict=True))
    last_links = wholes.by_mention(wholes.links[np.isin(wholes.groups[wholes.links["large"]], clusters)])
    found = [kept, _edges(pieces.by_mention(pieces.links), linked=True), _edges(closest_misses(wholes), linked=False)]
    if not graph:
        found.insert(1, _edges(last_links, linked=True))
    graph_links = _edges(last_links if graph else last_links[:0])
    return Repair(clusters, absorbed, pa.concat_tables(found), graph_links, judge.rescored, counts)


def _chains(
    region: Region, events: KnownEvents, threshold: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, pa.Table]:
    """What `nodes_of` makes of the region, and the stored links within its nodes."""
    ids, articles, old = (region.mentions[name].to_numpy() for name in ("mention_id", "article_id", "event_id"))
    stored = region.scores.tocoo()
    ends = np.stack([stored.row, stored.col], axis=1).astype(np.int64)
    is_copied = (stored.data == CERTAIN) & (old[stored.row] == old[stored.col])
    is_chained = (stored.data > threshold) & (old[stored.row] == old[stored.col])
    is_chained &= articles[stored.row] == articles[stored.col]
    settled = np.flatnonzero(~region.is_loose)
    _, first, event = np.unique(old[settled], return_index=True, return_inverse=True)
    ties = np.concatenate([ends[is_copied | is_chained], region.ties, np.stack([settled[first][event], settled], 1)])
    node, nodes, pairs = nodes_of(
        ids, articles, lambda rows: events.mention_profiles(region.mentions.take(rows)), ties, ends, ends[is_copied, 1]
    )
    kept = [
        edge_table(ids[stored.row[is_copied]], ids[stored.col[is_copied]], CERTAIN, linked=True),
        edge_table(ids[stored.row[is_chained]], ids[stored.col[is_chained]], stored.data[is_chained], linked=True),
    ]
    return node, nodes, pairs, pa.concat_tables(kept)


def _apart(region: Region, node: np.ndarray, count: int, outside_ids: np.ndarray) -> np.ndarray:
    """The pairs of nodes that a person has kept apart. The events outside follow the `count` nodes."""
    rules = region.constraints.filter(~region.constraints["must_link"].to_numpy())
    by_mention = dict(zip(region.mentions["mention_id"].to_pylist(), node.tolist(), strict=True)) if len(rules) else {}
    by_mention = {mention_id: number for mention_id, number in by_mention.items() if number < count}
    by_event = {event_id: count + number for number, event_id in enumerate(outside_ids.tolist())}
    pairs = [
        [by_mention.get(rule[f"mention_{end}"], by_event.get(rule[f"event_{end}"], -1)) for end in "ab"]
        for rule in rules.to_pylist()
    ]
    return np.array([pair for pair in pairs if min(pair) >= 0], np.int64).reshape(-1, 2)


def _labels(node: np.ndarray, count: int, wholes: Merged, old_events: np.ndarray) -> np.ndarray:
    """A node that has no profile goes with the bulk of its event."""
    labels, is_known = len(wholes.groups) + old_events, node < count
    labels[is_known] = wholes.groups[node[is_known]]
    near = is_known & np.isin(old_events, old_events[~is_known])
    bulk = largest_parts(old_events[near], labels[near])
    labels[~is_known] = [bulk.get(*pair) for pair in zip(old_events[~is_known], labels[~is_known], strict=True)]
    return labels


def _edges(links: np.ndarray, **flags: bool) -> pa.Table:
    return edge_table(links["small"], links["large"], links["chance"], **flags)
