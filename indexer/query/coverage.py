"""Who reported an event and who did not, how its mentions are linked, and what has happened to it."""

from typing import Any

import pyarrow as pa

from indexer.query.silence import silent_outlets
from indexer.workspace import Workspace
from storage.changes import event_history
from storage.coverage import coverage_over_time, reporting_outlets
from storage.events import existing_event
from storage.links import links_among
from storage.mentions import first_mentions

_MAX_POINTS = 300


def coverage(workspace: Workspace, event_id: int) -> dict[str, Any]:
    with workspace.store.read() as session:
        event_id = existing_event(session, event_id)
        reported, silent = reporting_outlets(session, event_id), silent_outlets(session, event_id)
        over_time = coverage_over_time(session, event_id)
    step = len(over_time) // _MAX_POINTS + 1
    thinned = over_time[:-1:step] + over_time[-1:]
    return {"event_id": event_id, "reported": reported, "silent": silent, "over_time": thinned}


def link_graph(workspace: Workspace, event_id: int, limit: int) -> dict[str, Any]:
    """The event's first mentions, and one link for each linked pair of them."""
    with workspace.store.read() as session:
        event_id = existing_event(session, event_id)
        nodes = first_mentions(session, event_id, limit + 1)
        links = links_among(session, [node["mention_id"] for node in nodes[:limit]])
    edges = links.sort_by([("mention_a", "ascending"), ("mention_b", "ascending")]).to_pylist()
    return {"event_id": event_id, "nodes": nodes[:limit], "edges": edges, "truncated": len(nodes) > limit}


def history(workspace: Workspace, event_id: int, limit: int) -> pa.Table:
    with workspace.store.read() as session:
        event_id = existing_event(session, event_id)
        return event_history(session, event_id, limit)
