"""Why two mentions are in one event, or are not."""

from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from indexer.errors import CorefeedError, UsageError
from indexer.linking.assignment import LINK
from indexer.workspace import Workspace
from storage.corrections import corrections_between
from storage.links import closest_pair, links_and_near_misses
from storage.mentions import existing_mentions, members_of, mentions_by_id, mentions_in_context
from storage.session import Session

EVIDENCE_NAMES = {
    "trigger": "the words for the event",
    "context": "the sentences around them",
    "article": "the articles as wholes",
    "participants": "the participants",
    "place": "the places",
    "figures": "the figures",
    "time": "the dates",
    "attributes": "prominence and certainty",
}
_MAKERS = {"pair": "the pair model", "graph": "the graph", "user": "a person"}
# A path's cost is the sum of -log(score), plus this for each link.
_STEP_COST = 0.3


def why(workspace: Workspace, first: int, second: int) -> dict[str, Any]:
    if first == second:
        raise UsageError("name two different mentions")
    with workspace.store.read() as session:
        stored = existing_mentions(session, [first, second])
        events = [mention["event_id"] for mention in stored]
        joined = events[0] == events[1]
        path = _path(session, events[0], first, second) if joined else []
        closest = None if joined else closest_pair(session, *events)
        on_path = sorted({first, second, *(step[end] for step in path for end in ("mention_a", "mention_b"))})
        rows = mentions_by_id(session, on_path)
        shown = {mention["mention_id"]: mention for mention in mentions_in_context(session, rows)}
        corrections = corrections_between(session, first, second, events)
    score, weights = None, {}
    with suppress(CorefeedError):  # an article whose text is forgotten may have no vectors left
        explanation = workspace.engine().explain(*((row["article_id"], row["ordinal"]) for row in stored))
        score, weights = round(explanation.score, 3), explanation.evidence
    evidence = [
        {"kind": kind, "name": EVIDENCE_NAMES.get(kind, kind), "weight": round(weight, 2)}
        for kind, weight in sorted(weights.items(), key=lambda item: -abs(item[1]))
    ]
    return {
        "joined": joined,
        "verdict": _why_joined(events[0], path, corrections) if joined else _why_apart(events, score, corrections),
        "a": shown[first],
        "b": shown[second],
        "score": score,
        "evidence": evidence,
        "path": [step | {"from": shown[step["mention_a"]], "to": shown[step["mention_b"]]} for step in path],
        "corrections": corrections,
        "closest": closest,
    }


def _path(session: Session, event_id: int, first: int, second: int) -> list[dict[str, Any]]:
    """The strongest chain of links. An event is judged as a whole, so a near miss may be all that holds a mention."""
    members, _ = members_of(session, [event_id])
    edges = links_and_near_misses(session, members)
    a, b = (np.searchsorted(members, edges[end].to_numpy()) for end in ("mention_a", "mention_b"))
    costs = _STEP_COST - np.log(edges["score"].to_numpy().clip(1e-3, 1)) + len(members) * ~edges["linked"].to_numpy()
    start, end = np.searchsorted(members, [first, second]).tolist()
    # A direct link is the answer, however strong a detour is.
    costs[(a == min(start, end)) & (b == max(start, end)) & edges["linked"].to_numpy()] = 1e-6
    graph = sparse.csr_array((costs, (a, b)), shape=(len(members),) * 2)
    previous = dijkstra(graph, directed=False, indices=end, return_predecessors=True)[1]
    walk = [start]
    while previous[walk[-1]] >= 0:
        walk.append(previous[walk[-1]])
    steps = []
    for one, other in pairwise(walk):
        [edge] = edges.filter((a == min(one, other)) & (b == max(one, other))).to_pylist()
        ends = {"mention_a": int(members[one]), "mention_b": int(members[other])}
        steps.append(ends | {"score": round(edge["score"], 3), "origin": edge["origin"]})
    return steps


def _why_joined(event_id: int, path: list[dict[str, Any]], corrections: list[dict[str, Any]]) -> str:
    both = f"Both are in event {event_id}"
    if corrections:
        return f"{both}: a person put them together (correction {corrections[0]['correction_id']})."
    if not path:
        return f"{both}, though no link joins them now: the mentions between them were edited, forgotten or moved."
    makers = " and ".join(dict.fromkeys(_MAKERS[step["origin"]] for step in path))
    if len(path) > 1:
        return f"{both}, through a chain of {len(path)} links made by {makers}."
    if path[0]["origin"] == "pair" and path[0]["score"] < LINK:
        return f"{both}: their own score is weak ({path[0]['score']:.2f}), but it was enough with the event as a whole."
    return f"{both}: {makers} linked them directly."


def _why_apart(events: list[int], score: float | None, corrections: list[dict[str, Any]]) -> str:
    apart = f"They are in different events, {events[0]} and {events[1]}"
    if corrections:
        return f"{apart}: a person split them (correction {corrections[0]['correction_id']})."
    if score is None:
        return f"{apart}, and cannot be compared, because the text of one is forgotten."
    if score < LINK:
        return f"{apart}: the pair model scores them {score:.2f}, and a link needs {LINK:.2f}."
    return f"{apart}: these two score {score:.2f}, but too few of their events' other mentions were found to agree."
