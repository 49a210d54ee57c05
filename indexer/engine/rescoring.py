"""A judge that has the cross-encoder rescore the doubtful pairs, and goes by its earlier scores too."""

import numpy as np
import pyarrow as pa
from scipy.special import expit, logit

from indexer.batches import EncodingSource
from indexer.engine.pool import Pool
from indexer.engine.worker import Worker
from indexer.errors import CorefeedError
from indexer.graph.cross_encoder import doubtful
from indexer.linking.evidence import Measured
from indexer.linking.merging import Judge
from indexer.model.bundle import CROSS_ENCODER, ModelBundle
from indexer.plugins import stored_passages
from storage.adjacency import edge_table

_PAIRS_AT_ONCE = 256


class RescoringJudge:
    """It scores the mentions that stand for two groups. A score is the chance that a toss-up becomes."""

    def __init__(self, judge: Judge, bundle: ModelBundle, pool: Pool, source: EncodingSource, budget: int) -> None:
        if budget and CROSS_ENCODER not in bundle.files:
            raise CorefeedError(
                f"The model {bundle.name} has no cross-encoder, so it cannot recluster with --accurate."
            )
        self._judge, self._pool, self._source, self._budget = judge, pool, source, budget
        self._trust = bundle.thresholds["trust_in_cross_encoder"]
        self._known = source.rescored_pairs()
        self.rescored: pa.Table = self._known.slice(0, 0)

    def __call__(self, measured: Measured, small: np.ndarray, large: np.ndarray, groups: np.ndarray) -> np.ndarray:
        chances = self._judge(measured, small, large, groups)
        if not (self._budget or len(self._known)):
            return chances
        standing = measured.profiles["mention"]
        pairs = edge_table(standing[small], standing[large], 0.5).drop_columns("score")
        scores = self._scores(pairs)
        unscored = np.flatnonzero(np.isnan(scores))
        if len(chosen := unscored[doubtful(chances[unscored], self._budget - len(self.rescored))]):
            sides = np.stack([small[chosen], large[chosen]], axis=1)
            self._rescore(measured.profiles[["mention", "article_id", "ordinal"]][sides])
            scores = self._scores(pairs)
        return expit(logit(chances) + self._trust * logit(np.nan_to_num(scores, nan=0.5)))

    def _scores(self, pairs: pa.Table) -> np.ndarray:
        numbered = pairs.append_column("row", pa.arange(0, len(pairs)))
        found = numbered.join(self._known, ["mention_a", "mention_b"], join_type="inner", use_threads=False)
        scores = np.full(len(pairs), np.nan, np.float32)
        scores[found["row"].to_numpy()] = found["score"].to_numpy()
        return scores

    def _rescore(self, pairs: np.ndarray) -> None:
        names = pairs[["article_id", "ordinal"]].tolist()
        passages = stored_passages(self._source, {name for pair in names for name in pair})
        readable = [a in passages and b in passages for a, b in names]
        texts = [(passages[a], passages[b]) for a, b in names if a in passages and b in passages]
        if texts:
            parts = (texts[start : start + _PAIRS_AT_ONCE] for start in range(0, len(texts), _PAIRS_AT_ONCE))
            running = [self._pool.submit(Worker.rescore, part) for part in parts]
            scores = expit(np.concatenate([future.result() for future in running]))
            one, other = pairs["mention"][readable].T
            new = edge_table(one, other, scores).cast(self._known.schema)
            self._known, self.rescored = pa.concat_tables([self._known, new]), pa.concat_tables([self.rescored, new])
