"""Put each new mention in the event that its scored pairs favour as a whole, or in a new one."""

import numpy as np
import pyarrow as pa

# Pairs from this score on are links; those from NEAR_MISS on are kept for reclustering.
LINK = 0.5
NEAR_MISS = 0.12


def assign(
    mentions: pa.Table, pairs: pa.Table, next_event_id: int, settings: dict[str, float]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each mention's event, and for each pair whether it is a link and whether it is worth storing."""
    mention_ids = mentions["mention_id"].to_numpy()
    by_id = np.argsort(mention_ids)

    def rows_of(column: str) -> np.ndarray:
        return by_id[np.searchsorted(mention_ids, pairs[column].to_numpy(), sorter=by_id).clip(max=len(by_id) - 1)]

    scores = pairs["score"].to_numpy()
    stored_events = pairs["event_a"].fill_null(-1).to_numpy()
    rows_a, rows_b = rows_of("mention_a"), rows_of("mention_b")
    sizes = dict(zip(stored_events.tolist(), pairs["size_a"].fill_null(1).to_numpy().tolist(), strict=True))
    events = mentions["event_id"].fill_null(-1).to_numpy().tolist()

    order = np.argsort(rows_b, kind="stable")
    edges = np.searchsorted(rows_b[order], np.arange(len(events) + 1)).tolist()
    ordered = list(zip(stored_events[order].tolist(), rows_a[order].tolist(), scores[order].tolist(), strict=True))
    hopeful = np.bincount(rows_b[scores > settings["join"]], minlength=len(events)).tolist()
    for row, settled in enumerate(events):
        if settled >= 0:
            continue
        chosen = None
        if hopeful[row]:
            by_event: dict[int, list[float]] = {}
            for event, row_a, score in ordered[edges[row] : edges[row + 1]]:
                by_event.setdefault(event if event >= 0 else events[row_a], []).append(score)
            chosen = _choose(by_event, sizes, settings)
        if chosen is None:
            chosen, next_event_id = next_event_id, next_event_id + 1
        events[row] = chosen
        sizes[chosen] = sizes.get(chosen, 0) + 1

    event_ids = np.array(events, np.int64)
    together = np.where(stored_events >= 0, stored_events, event_ids[rows_a]) == event_ids[rows_b]
    return event_ids, together & (scores > min(LINK, settings["join"])), together | (scores >= NEAR_MISS)


def _choose(by_event: dict[int, list[float]], sizes: dict[int, int], settings: dict[str, float]) -> int | None:
    chosen, most = None, 0.0
    for event, scores in by_event.items():
        # Members that were not scored are unknown, not zero, but they were passed over as candidates.
        passed_over = max(min(sizes.get(event, 1), 8) - len(scores), 0)
        support = sum(scores) / (len(scores) + settings["unscored"] * passed_over)
        # Of two events that fit, the better attested is the likelier.
        if support > settings["join"] and (weight := support * len(scores) ** 0.15) > most and event >= 0:
            chosen, most = event, weight
    return chosen
