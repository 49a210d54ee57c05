"""Find each new article's nearest earlier ones, among which its copies and its story are.

FAISS scans the few shards that are nearest in time. In all others, only the articles that share a telling term are
compared, and no more than a fixed number of those.
"""

import numpy as np

from indexer.linking.shards import Shard
from indexer.linking.signatures import NO_TERM, cosines
from indexer.ragged import ranks, spread

NEIGHBOURS = 14
OTHER_LANGUAGE_NEIGHBOURS = 3
NEAR_SHARDS = 4
_ARTICLES_FOR_A_TERM = 128
_NEAR_DAYS = 7
_COST_OF_DAYS = 0.06
_HITS = {"words": 24, "meaning": 12}
_FAR_HITS = {"words": 12}


def nearest_articles(batch: Shard, shards: list[Shard], scanned: int = NEAR_SHARDS) -> np.ndarray:
    """Rows of (earlier article, article of the batch), grouped by the latter in the batch's order."""
    earlier = np.tile(np.arange(len(batch)), (len(batch), 1))
    found = [_ranked(batch, batch, np.where(earlier < earlier.T, earlier, -1))]
    distances = np.array([abs(shard.usual_day - batch.usual_day) for shard in shards])
    # Among shards equally near, the newest come first.
    shards = [shards[number] for number in np.lexsort((-np.arange(len(shards)), distances))]
    for shard in shards[:scanned]:
        for part, hits in _parts(shard, batch):
            rows = np.sort(np.hstack([search(getattr(batch, by), getattr(part, by), k) for by, k in hits.items()]))
            rows[:, 1:][rows[:, 1:] == rows[:, :-1]] = -1
            found.append(_ranked(batch, part, rows))
    if shards[scanned:]:
        found.append(_ranked(batch, *_sharing_terms(batch, shards[scanned:])))
    article_ids, scores, foreign = (np.hstack(parts) for parts in zip(*found, strict=True))

    order = np.lexsort((-article_ids, -scores))
    article_ids, scores, foreign = (np.take_along_axis(part, order, axis=1) for part in (article_ids, scores, foreign))
    # An article in another language shares few words, and would be crowded out.
    chosen = (np.arange(order.shape[1]) < NEIGHBOURS) | (
        foreign & (foreign.cumsum(axis=1) <= OTHER_LANGUAGE_NEIGHBOURS)
    )
    chosen &= np.isfinite(scores)
    return np.stack([article_ids[chosen], batch.article_ids[np.nonzero(chosen)[0]]], axis=1)


def _parts(shard: Shard, batch: Shard) -> list[tuple[Shard, dict[str, int]]]:
    """The batch's own weeks are searched apart, or the look-alikes of many years would crowd them out."""
    is_near = (shard.day >= batch.day.min() - _NEAR_DAYS) & (shard.day <= batch.day.max() + _NEAR_DAYS)
    is_near |= shard.day == 0
    if is_near.all() or not is_near.any():
        return [(shard, _HITS)]
    return [(shard[is_near], _HITS), (shard[~is_near], _FAR_HITS)]


def _sharing_terms(batch: Shard, shards: list[Shard]) -> tuple[Shard, np.ndarray]:
    """Some articles of these shards, and for each of the batch the rows of its best among them, or -1."""
    terms, limit = batch.terms.ravel(), _FAR_HITS["words"]
    room = np.where(terms == NO_TERM, 0, _ARTICLES_FOR_A_TERM)
    queries, likeness, places = [], [], []
    for number, shard in enumerate(shards):
        listed, holders = shard.term_lists
        starts, ends = (np.searchsorted(listed, terms, side) for side in ("left", "right"))
        taken = np.minimum(ends - starts, room)
        room -= taken
        asked, entries = spread(ends - taken, ends)
        query, rows = np.divmod(np.unique(asked // batch.terms.shape[1] * len(shard) + holders[entries]), len(shard))
        queries.append(query)
        likeness.append(cosines(batch.words[query], shard.words[rows]))
        places.append(np.stack([np.full(len(rows), number), rows]))
    query = np.concatenate(queries)
    rank = ranks(query, 1 + np.concatenate(likeness))
    best, (numbers, rows) = rank < limit, np.hstack(places)
    # The first row is there for -1 to fall on, should nothing be found.
    found = sum((shards[number][rows[best & (numbers == number)]] for number in np.unique(numbers[best])), batch[:1])
    chosen = np.full((len(batch), limit), -1)
    chosen[query[best], rank[best]] = np.arange(1, len(found))
    return found, chosen


def search(queries: np.ndarray, codes: np.ndarray, limit: int) -> np.ndarray:
    import faiss

    faiss.omp_set_num_threads(1)
    return faiss.knn_hamming(queries, codes, min(limit, len(codes)))[1]


def _ranked(batch: Shard, shard: Shard, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    days, own_days = shard.day[rows], batch.day[:, None]
    days_apart = np.where((days > 0) & (own_days > 0), np.abs(days - own_days), 2)
    scores = (
        cosines(batch.words[:, None], shard.words[rows])
        + 0.5 * cosines(batch.meaning[:, None], shard.meaning[rows])
        - _COST_OF_DAYS * np.log1p(np.minimum(days_apart, 60))
    )
    return shard.article_ids[rows], np.where(rows < 0, -np.inf, scores), shard.lang[rows] != batch.lang[:, None]


def nearest_in_meaning(query: Shard, shards: list[Shard], limit: int) -> np.ndarray:
    """The ids of the articles nearest to one query."""
    hits = [shard[search(query.meaning, shard.meaning, limit)[0]] for shard in shards]
    found = sum(hits, query[:0])
    return found.article_ids[np.argsort(-cosines(query.meaning, found.meaning), kind="stable")[:limit]]
