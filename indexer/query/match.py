"""Which known events a text mentions. Nothing of it is stored."""

from datetime import UTC, datetime
from typing import Any

import numpy as np

from indexer.batches import Draft
from indexer.errors import UsageError
from indexer.workspace import Workspace
from storage.rows import rows_by_id

MAX_CHARACTERS = 100_000
_NEW_EVENTS = 1 << 62


def match_text(workspace: Workspace, text: str, title: str, published: datetime | None) -> dict[str, Any]:
    if not (text + title).strip():
        raise UsageError("there is no text to match")
    if len(text) + len(title) > MAX_CHARACTERS:
        raise UsageError(f"a text to match may be {MAX_CHARACTERS:,} characters long at most")
    fields = {name: value.encode(errors="replace").decode() for name, value in (("title", title), ("text", text))}
    dated = published if published and published <= datetime.now(UTC) else None
    engine = workspace.engine()
    with workspace.store.read() as session:
        next_id = session.counter("article") + 1  # the linker also looks among the latest news, which it tells by ids
    batch = engine.probe(Draft(next_id, fields["title"], fields["text"], published=dated))
    engine.events.catch_up()
    chains = batch.chains
    # Names that no stored mention or event has.
    chains.profiles["mention"] = -1 - np.arange(len(chains.profiles))
    linked = engine.assign(batch, np.ones(len(chains.profiles), bool), _NEW_EVENTS)
    joined = {small: (large, chance) for small, large, chance in linked.links.tolist()}
    best: dict[int, float] = {}
    mentions = []
    for row, chain in zip(batch.mentions.to_pylist(), chains.of_mention.tolist(), strict=True):
        field, event_id = "title" if row["in_title"] else "text", int(linked.event_ids[chain])
        score = _weakest_link(joined, -1 - chain) if event_id < _NEW_EVENTS else None
        if score is not None:
            best[event_id] = max(score, best.get(event_id, 0))
        mentions.append(
            {
                "field": field,
                "start_char": row["start_char"],
                "end_char": row["end_char"],
                "phrase": fields[field][row["start_char"] : row["end_char"]],
                "event_id": None if score is None else event_id,
                "score": score,
            }
        )
    with workspace.store.read() as session:
        events = rows_by_id(session, "events", "event_id", list(best)).to_pylist()
    ranked = sorted(events, key=lambda event: (-event["reports"], -best[event["event_id"]]))
    return {"mentions": mentions, "events": [event | {"score": best[event["event_id"]]} for event in ranked]}


def _weakest_link(joined: dict[int, tuple[int, float]], name: int) -> float:
    """On the way from a chain of the text, perhaps through others, to a stored event."""
    weakest = 1.0
    while name < 0:
        name, chance = joined[name]
        weakest = min(weakest, chance)
    return round(weakest, 3)
