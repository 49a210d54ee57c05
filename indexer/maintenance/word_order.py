"""An article's features list the hashes of its words as they came, from which a dictionary would give the text back."""

import numpy as np
import pyarrow as pa

from indexer.encoding.features import Features
from storage.encodings import features_of, save_features
from storage.session import Transaction

_ARTICLES_AT_ONCE = 2_000


def forget_word_order(transaction: Transaction, article_ids: np.ndarray) -> None:
    """Each mention keeps words of its article around it, as the linker expects, but they are drawn by lot."""
    chance = np.random.default_rng()  # with a seed, the shuffle could be undone
    for start in range(0, len(article_ids), _ARTICLES_AT_ONCE):
        stored = features_of(transaction, article_ids[start : start + _ARTICLES_AT_ONCE])
        if not len(stored):
            continue
        found = Features.from_blobs(stored["features"].to_pylist())
        words = found.content_words = found.content_words.copy()
        words["slot"] = words["slot"][np.lexsort((chance.random(len(words)), found.owners("content_words")))]
        keys = found.key_words
        found.key_words = keys[np.lexsort((chance.random(len(keys)), keys["part"], found.owners("key_words")))]
        transaction.delete("features", stored["article_id"].to_numpy(), "article_id")
        save_features(transaction, pa.table({"article_id": stored["article_id"], "features": found.to_blobs()}))
