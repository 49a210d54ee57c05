"""Put each new mention in the event that its scored pairs favour as a whole, or in a new one."""

import numpy as np
import pyarrow as pa

# Reclustering counts a pair as a sure link from LINK on, and is not shown those below NEAR_MISS.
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
    events = mentions["event_id"].fill_null(-1).to_numpy().tolist()

    # A mention with no high score opens an event, and its pairs need no second look.
    high = scores > settings["join"]
    telling = np.flatnonzero(np.bincount(rows_b[high], minlength=len(events))[rows_b])
    telling = telling[np.argsort(rows_b[telling], kind="stable")]
    edges = np.searchsorted(rows_b[telling], np.arange(len(events) + 1)).tolist()
    ordered = list(zip(*(column[telling].tolist() for column in (stored_events, rows_a, scores)), strict=True))
    stored_sizes = pairs["size_a"].fill_null(1).to_numpy()
    sizes = dict(zip(stored_events[telling].tolist(), stored_sizes[telling].tolist(), strict=True))

    for row, chosen in enumerate(events):
        if chosen >= 0:
            continue
        if edges[row] < edges[row + 1]:
            by_event: dict[int, list[float]] = {}
            for event, row_a, score in ordered[edges[row] : edges[row + 1]]:
                by_event.setdefault(event if event >= 0 else events[row_a], []).append(score)
            chosen = _choose(by_event, sizes, settings["join"], settings["unscored"])
        if chosen < 0:
            chosen, next_event_id = next_event_id, next_event_id + 1
        events[row] = chosen
        sizes[chosen] = sizes.get(chosen, 0) + 1

    event_ids = np.array(events, np.int64)
    together = np.where(stored_events >= 0, stored_events, event_ids[rows_a]) == event_ids[rows_b]
    return event_ids, together & high, together | (scores >= NEAR_MISS)


def _choose(by_event: dict[int, list[float]], sizes: dict[int, int], join: float, unscored: float) -> int:
    """The event to join, or -1."""
    chosen, most = -1, 0.0
    for event, scores in by_event.items():
        total, count = sum(scores), len(scores)
        if total > join * count and event >= 0:
            # Members that were not scored are unknown, not zero, but they were passed over as candidates.
            support = total / (count + unscored * max(min(sizes.get(event, 1), 8) - count, 0))
            # Of two events that fit, the better attested is the likelier.
            if support > join and (weight := support * count**0.15) > most:
                chosen, most = event, weight
    return chosen
