"""Which known events a text mentions, and why. Nothing of it is stored."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from indexer.batches import Draft
from indexer.errors import UsageError
from indexer.query.agreement import NAMED_KINDS, Side, evidence_rows, quotations, runs_of, shared_terms, side_of
from indexer.workspace import Workspace
from storage.rows import rows_by_id

if TYPE_CHECKING:
    from indexer.engine.engine import Engine

MAX_CHARACTERS = 100_000
_NEW_EVENTS = 1 << 62
_SENTENCES_READ_ALONE, _EVENTS_EXPLAINED = 20, 30


@dataclass(slots=True)
class _Reading:
    """A mention in the text, and the known event that it would join."""

    field: str
    span: tuple[int, int]
    sentence: tuple[int, int]
    side: Side
    event_id: int | None
    score: float | None

    def overlaps(self, other: "_Reading") -> bool:
        return self.field == other.field and self.span[0] < other.span[1] and other.span[0] < self.span[1]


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
    engine.events.catch_up()
    draft = Draft(next_id, fields["title"], fields["text"], published=dated)
    readings = _with_sentences_alone(engine, draft, _read(engine, draft))
    mentions = [
        _span(fields, reading.field, *reading.span) | {"event_id": reading.event_id, "score": reading.score}
        for reading in readings
    ]
    best = {one.event_id: one for one in sorted(readings, key=lambda one: one.score or 0) if one.event_id}
    with workspace.store.read() as session:
        events = rows_by_id(session, "events", "event_id", list(best)).to_pylist()
        events = [event | {"score": best[event["event_id"]].score, "cues": [], "evidence": []} for event in events]
        events.sort(key=lambda event: (-event["reports"], -event["score"]))
        explained = {event["event_id"]: event for event in events[:_EVENTS_EXPLAINED]}
        for event_id, profile in _profiles(engine, list(explained)).items():
            side = side_of(profile, quotations(session, event_id))
            explained[event_id] |= _reasons(engine, fields, best[event_id], side)
    return {"mentions": mentions, "events": events}


def _profiles(engine: "Engine", event_ids: list[int]) -> dict[int, np.ndarray]:
    """Each in an array of one. An event whose texts are all forgotten may have none."""
    if not event_ids:
        return {}
    found, profiles = engine.events.profiles(np.unique(event_ids))
    return {event_id: profiles[row : row + 1] for row, event_id in enumerate(found.tolist())}


def _read(engine: "Engine", draft: Draft, offset: int = 0) -> list[_Reading]:
    """Link a text as `ingest` would. `offset` is where it stands in the whole text."""
    batch = engine.probe(draft)
    chains, lang = batch.chains, batch.encodings["lang"][0].as_py()
    # Names that no stored mention or event has.
    chains.profiles["mention"] = -1 - np.arange(len(chains.profiles))
    linked = engine.assign(batch, np.ones(len(chains.profiles), bool), _NEW_EVENTS)
    joined = {small: (large, chance) for small, large, chance in linked.links.tolist()}
    readings = []
    for row, chain in zip(batch.mentions.to_pylist(), chains.of_mention.tolist(), strict=True):
        event_id = int(linked.event_ids[chain]) if linked.event_ids[chain] < _NEW_EVENTS else None
        readings.append(
            _Reading(
                "title" if row["in_title"] else "text",
                (offset + row["start_char"], offset + row["end_char"]),
                (offset + row["sentence_start"], offset + row["sentence_end"]),
                Side(chains.profiles[chain : chain + 1], [(draft.title, lang), (draft.text, lang)]),
                event_id,
                _weakest_link(joined, -1 - chain) if event_id else None,
            )
        )
    return readings


def _with_sentences_alone(engine: "Engine", draft: Draft, readings: list[_Reading]) -> list[_Reading]:
    """The rest of a text may drown what one sentence says, so one with an unknown event is read again alone.

    A sentence says little by itself, and its match counts only if it shares a name or a place with the event.
    """
    in_text = [reading for reading in readings if reading.field == "text"]
    known = {reading.event_id for reading in readings}
    sentences = dict.fromkeys(reading.sentence for reading in in_text if not reading.event_id)
    settled = {reading.sentence for reading in in_text if reading.event_id}
    alone = []
    for start, end in sorted(sentences, key=settled.__contains__)[:_SENTENCES_READ_ALONE]:
        if draft.title or draft.text[start:end] != draft.text.strip():
            sentence = Draft(draft.article_id, "", draft.text[start:end], in_text[0].side.texts[0][1], draft.published)
            alone += _read(engine, sentence, start)
    profiles = _profiles(engine, [found.event_id for found in alone if found.event_id and found.event_id not in known])
    for found in alone:
        if found.event_id in profiles and not any(rival.event_id for rival in readings if rival.overlaps(found)):
            event = Side(profiles[found.event_id], [])
            if any(shared_terms(found.side, event, kind) for kind in ("participants", "place")):
                readings = [reading for reading in readings if not reading.overlaps(found)] + [found]
    return sorted(readings, key=lambda reading: (reading.field != "title", reading.span))


def _reasons(engine: "Engine", fields: dict[str, str], reading: _Reading, event: Side) -> dict[str, Any]:
    """The `cues`, which are the mention and the words of its sentence that the event shares, and the `evidence`."""
    shared = {term for kind in NAMED_KINDS for term in shared_terms(reading.side, event, kind)}
    opening, closing = reading.sentence
    runs = runs_of(fields[reading.field][opening:closing], reading.side.texts[0][1], shared)
    spans = {reading.span, *((opening + start, opening + end) for start, end, _ in runs)}
    return {
        "cues": [_span(fields, reading.field, *span) for span in sorted(spans)],
        "evidence": evidence_rows(engine.explain(reading.side.profile, event.profile).evidence, reading.side, event),
    }


def _span(fields: dict[str, str], field: str, start: int, end: int) -> dict[str, Any]:
    return {"field": field, "start_char": start, "end_char": end, "phrase": fields[field][start:end]}


def _weakest_link(joined: dict[int, tuple[int, float]], name: int) -> float:
    """On the way from a chain of the text, perhaps through others, to a stored event."""
    weakest = 1.0
    while name < 0:
        name, chance = joined[name]
        weakest = min(weakest, chance)
    return round(weakest, 3)
