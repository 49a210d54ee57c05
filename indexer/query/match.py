"""Which known events a text mentions. Nothing of it is stored."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from indexer.batches import Draft
from indexer.errors import UsageError
from indexer.ingest.commit import resolve_pairs
from indexer.workspace import Workspace
from storage.rows import rows_by_id

MAX_CHARACTERS = 100_000


def match_text(workspace: Workspace, text: str, title: str, published: datetime | None) -> dict[str, Any]:
    if not (text + title).strip():
        raise UsageError("there is no text to match")
    if len(text) + len(title) > MAX_CHARACTERS:
        raise UsageError(f"a text to match may be {MAX_CHARACTERS:,} characters long at most")
    fields = {name: value.encode(errors="replace").decode() for name, value in (("title", title), ("text", text))}
    dated = published if published and published <= datetime.now(UTC) else None
    engine = workspace.engine()
    linked = engine.probe(Draft(0, fields["title"], fields["text"], published=dated))
    count = len(linked.mentions)
    with workspace.store.read() as session:
        # The same steps as a commit, with ids that no stored mention or event has.
        ids, last_event = session.counter("mention") + 1 + np.arange(count), session.counter("event")
        pairs = resolve_pairs(session, linked, ids, np.zeros(count, bool))
        unsettled = pa.table({"mention_id": ids, "article_id": ids * 0, "event_id": pa.nulls(count, pa.int64())})
        event_ids = engine.assign(unsettled, pairs, last_event + 1)[0].tolist() if count else []
        scores: dict[tuple[int, int | None], float] = {}
        for pair in pairs.sort_by("score").to_pylist():
            scores[pair["mention_b"], pair["event_a"]] = round(pair["score"], 3)
        best: dict[int, float] = {}
        mentions = []
        for row, mention_id, event_id in zip(linked.mentions.to_pylist(), ids.tolist(), event_ids, strict=True):
            field, score = "title" if row["in_title"] else "text", scores.get((mention_id, event_id))
            if score is not None:
                best[event_id] = max(score, best.get(event_id, 0))
            mentions.append(
                {
                    "field": field,
                    "start_char": row["start_char"],
                    "end_char": row["end_char"],
                    "phrase": fields[field][row["start_char"] : row["end_char"]],
                    "event_id": event_id if event_id <= last_event else None,
                    "score": score,
                }
            )
        events = rows_by_id(session, "events", "event_id", list(best)).to_pylist()
    ranked = sorted(events, key=lambda event: (-event["reports"], -best[event["event_id"]]))
    return {"mentions": mentions, "events": [event | {"score": best[event["event_id"]]} for event in ranked]}
