"""Why two mentions are in one event, or are not."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from indexer.errors import UsageError
from indexer.linking.merging import Threshold
from indexer.query.agreement import evidence_rows, quotations, side_of
from indexer.workspace import Workspace
from storage.adjacency import CERTAIN
from storage.corrections import corrections_between
from storage.events import event_summaries
from storage.links import closest_pair, links_among
from storage.mentions import existing_mentions, members_of, mentions_by_id, mentions_in_context
from storage.runs import deciding_rule
from storage.session import Session

if TYPE_CHECKING:
    from indexer.engine.engine import Engine

# How each rule linked two mentions, and what it is called among others.
_RULES = {
    "copy": ("one is the same sentence in a copy of the other's article", "copied sentences"),
    "article": ("their article speaks of one happening in both places (chance {score:.2f})", "chains within articles"),
    "event": ("the event model found their reports to be of one happening (chance {score:.2f})", "the event model"),
    "graph": ("the graph step merged their parts of the event (chance {score:.2f})", "the graph step"),
    "user": ("a person linked them", "a person"),
    "earlier": ("the model of an earlier release linked them (chance {score:.2f})", "an earlier release's model"),
}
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
        rule = deciding_rule(session, max(first, second))
        articles = event_summaries(session, events, "event_id, articles")["articles"].to_pylist()
    engine = None if workspace.is_outdated else workspace.engine()
    path = [step | {"from": shown[step["mention_a"]], "to": shown[step["mention_b"]]} for step in path]
    path = [step | {"rule": _rule(step) if engine or step["origin"] == "user" else "earlier"} for step in path]
    pair = [shown[first], shown[second]]
    score, evidence = _judged(workspace, engine, pair, rows) if engine else (None, [])
    return {
        "joined": joined,
        "verdict": _why_joined(events[0], path, corrections)
        if joined
        else _why_apart(events, score, engine, corrections, rule, articles),
        "a": shown[first],
        "b": shown[second],
        "score": score,
        "evidence": evidence,
        "path": path,
        "corrections": corrections,
        "closest": closest,
    }


def _judged(
    workspace: Workspace, engine: "Engine", pair: list[dict[str, Any]], rows: pa.Table
) -> tuple[float | None, list[dict[str, Any]]]:
    """Two events as wholes, or the later mention against the rest of its event. Forgotten text may leave no vectors."""
    later = max(mention["mention_id"] for mention in pair)
    joined = pair[0]["event_id"] == pair[1]["event_id"]
    sides = []
    for mention in pair:
        quoted, event_id = [mention], mention["event_id"]
        if joined and mention["mention_id"] == later:
            profile = engine.events.mention_profiles(rows.filter(rows["mention_id"].to_numpy() == later))
        else:
            profile = engine.events.profile(event_id, later if joined else 0)
            with workspace.store.read() as session:
                quoted += quotations(session, event_id)
        sides.append(side_of(profile, quoted))
    if not all(len(side.profile) for side in sides):
        return None, []
    # The smaller side comes first, and of equals the later.
    by_size = sorted((side.profile for side in sides), key=lambda one: (one["mentions"][0], -one["mention"][0]))
    explanation = engine.explain(*by_size)
    return round(explanation.score, 3), evidence_rows(explanation.evidence, *sides)


def _rule(step: dict[str, Any]) -> str:
    if step["origin"] != "pair":
        return step["origin"]
    if step["score"] == CERTAIN:
        return "copy"
    return "article" if step["from"]["article_id"] == step["to"]["article_id"] else "event"


def _path(session: Session, event_id: int, first: int, second: int) -> list[dict[str, Any]]:
    """The strongest chain of links."""
    members, _ = members_of(session, [event_id])
    edges = links_among(session, members)
    a, b = (np.searchsorted(members, edges[end].to_numpy()) for end in ("mention_a", "mention_b"))
    costs = _STEP_COST - np.log(edges["score"].to_numpy().clip(1e-3, 1))
    start, end = np.searchsorted(members, [first, second]).tolist()
    # A direct link is the answer, however strong a detour is.
    costs[(a == min(start, end)) & (b == max(start, end))] = 1e-6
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
        cause = "the mentions between them were edited, forgotten or moved, or a correction was undone"
        return f"{both}, though no link joins them now: {cause}."
    if len(path) == 1:
        return f"{both}: {_RULES[path[0]['rule']][0].format(**path[0])}."
    *others, last = dict.fromkeys(_RULES[step["rule"]][1] for step in path)
    makers = f"{', '.join(others)} and {last}" if others else last
    weakest = min(step["score"] for step in path)
    return f"{both}, through {len(path)} links made by {makers}. The weakest had a chance of {weakest:.2f}."


def _why_apart(
    events: list[int],
    score: float | None,
    engine: "Engine | None",
    corrections: list[dict[str, Any]],
    rule: str,
    articles: list[int],
) -> str:
    """`rule` names the threshold that applied, and `articles` says how many each event has."""
    apart = f"They are in different events, {events[0]} and {events[1]}"
    if corrections:
        return f"{apart}: a person split them (correction {corrections[0]['correction_id']})."
    if engine is None:
        return f"{apart}, and can be compared once the index has been upgraded."
    if score is None:
        return f"{apart}, and cannot be compared, because the text of one is forgotten."
    threshold = Threshold.named(rule, engine.thresholds)
    bar = float(threshold.between(np.array([articles]))[0])
    least = f"more than {bar:.2f}"
    if round(bar - threshold.least, 2) > 0:
        least += f" with an event of {max(articles):,} articles"
    chance = f"{apart}: as wholes, the event model now gives them a chance of {score:.2f} of being one."
    if rule == "graph":
        step = "its graph step weighs that chance with other evidence"
        return f"{chance} A recluster left them apart: {step}, and the result needs {least}."
    if rule == "merge":
        return f"{chance} A recluster without the graph left them apart, as a merge needs {least}."
    later = "; only a recluster merges two events, and none has seen both" if score > bar else ""
    return f"{chance} To join on arrival, a mention needs {least}{later}."
