import numpy as np
import pytest

from indexer.linking import neighbours, shards
from indexer.linking.neighbours import nearest_articles, nearest_in_meaning
from indexer.linking.shards import Shard
from indexer.linking.signatures import SIGNATURE, cosines

SHARD_SIZE = 50
ARTICLES = 3 * neighbours.NEAR_SHARDS * SHARD_SIZE


@pytest.fixture
def signatures():
    """Unrelated English articles, ten a day. An article's id is its row."""
    random, rows = np.random.default_rng(0), np.zeros(ARTICLES, SIGNATURE)
    for name in ("words", "meaning"):
        rows[name] = random.integers(256, size=rows[name].shape)
    rows["terms"] = random.integers(1, 1 << 32, size=rows["terms"].shape)
    rows["day"], rows["lang"] = 739_000 + np.arange(ARTICLES) // 10, b"en"
    return rows


@pytest.fixture
def stored(signatures, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_SIZE", SHARD_SIZE)
    found = []
    for article_ids in np.array_split(np.arange(ARTICLES), 37):
        found = shards.with_added(found, Shard.of(article_ids, signatures[article_ids]))
    return found


def follow_ups(signatures, article_ids):
    """New articles of the last day, each with four fifths of the bits of one of these, and one of its terms."""
    random, rows = np.random.default_rng(1), signatures[article_ids]
    for name in ("words", "meaning"):
        rows[name] ^= np.packbits(random.random((len(rows), 8 * rows[name].shape[1])) < 0.2, axis=1)
    rows["terms"][:, :-1] //= 2
    rows["day"] = signatures["day"].max()
    return Shard.of(ARTICLES + np.arange(len(rows)), rows)


def test_shards_are_full_and_in_order_of_arrival(stored):
    assert set(map(len, stored)) == {SHARD_SIZE}
    assert np.concatenate([shard.article_ids for shard in stored]).tolist() == list(range(ARTICLES))


def test_an_article_is_found_first_in_whichever_shard_it_lies(signatures, stored):
    originals = np.arange(7, ARTICLES, SHARD_SIZE)
    batch = follow_ups(signatures, originals)
    nearest = nearest_articles(batch, stored).reshape(len(batch), neighbours.NEIGHBOURS, 2)
    assert nearest[:, 0].tolist() == np.stack([originals, batch.article_ids], axis=1).tolist()
    assert (nearest[..., 0] < nearest[..., 1]).all()
    assert all(len(set(found)) == len(found) for found in nearest[..., 0].tolist())


def test_a_term_that_all_old_articles_have_costs_no_more_than_a_few_of_them(signatures, monkeypatch):
    signatures["terms"][:, 0] = 6
    monkeypatch.setattr(shards, "SHARD_SIZE", SHARD_SIZE)
    monkeypatch.setattr(neighbours, "_ARTICLES_FOR_A_TERM", 20)
    stored, batch = shards.with_added([], Shard.of(np.arange(ARTICLES), signatures)), follow_ups(signatures, [3])
    batch.terms[0, 0], compared = 6, []
    monkeypatch.setattr(neighbours, "cosines", lambda one, other: compared.append(len(other)) or cosines(one, other))
    assert nearest_articles(batch, stored, scanned=0)[0, 0] == 3
    assert 20 < sum(compared) < 30


def test_a_search_by_meaning_reaches_the_oldest_shard(signatures, stored):
    assert nearest_in_meaning(follow_ups(signatures, [3]), stored, 5)[0] == 3


def test_removed_articles_are_not_found_and_the_other_shards_are_not_copied(signatures, stored):
    gone = np.append(np.arange(SHARD_SIZE), 77)
    left = shards.without(stored, gone)
    assert left[1:] == stored[2:]
    found = nearest_articles(follow_ups(signatures, [3, 77, 78]), left)[:, 0]
    assert 78 in found
    assert not np.isin(found, gone).any()


def test_a_report_in_another_language_is_not_crowded_out(signatures):
    rows = np.concatenate([signatures[[0] * 20], signatures[1:]])
    rows[20]["meaning"], rows[20]["lang"] = rows[0]["meaning"], b"nl"
    query = Shard.of(np.array([len(rows)]), rows[:1])
    assert (
        20
        in nearest_articles(query, [Shard.of(np.arange(10, 40), rows[10:40]), Shard.of(np.arange(10), rows[:10])])[:, 0]
    )


def test_the_look_alikes_of_other_years_do_not_crowd_out_the_same_week(signatures):
    rows = np.concatenate([signatures[[0] * 50], signatures[1:]])
    rows["day"][:50] -= 1000
    rows[-1], rows[-1:]["day"] = signatures[0], signatures["day"].max()
    rows[-1]["words"][:20] = rows[-1]["meaning"][:2] = 0
    assert len(rows) - 1 in nearest_articles(follow_ups(signatures, [0]), [Shard.of(np.arange(len(rows)), rows)])[:, 0]
