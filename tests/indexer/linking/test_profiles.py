import numpy as np
import pytest

from indexer.encoding.features import Features
from indexer.linking import profiles as layout
from indexer.linking.profiles import combined, named_profiles, profiles_of
from tests.profiles import bag, random_features, random_mentions

seeds = pytest.mark.parametrize("seed", range(8))


def whole(profiles):
    return combined(profiles, np.zeros(len(profiles), np.int64))


def assert_same_terms(one, other, rounding):
    for term in one.keys() | other.keys():
        np.testing.assert_allclose(one.get(term, 0), other.get(term, 0), atol=rounding)


@seeds
def test_a_group_has_the_means_and_totals_of_its_mentions(seed):
    mentions = random_mentions(seed, 10, 3)
    groups = np.random.default_rng(seed).permutation(np.arange(30) % 4)
    for number, group in enumerate(combined(mentions, groups)):
        own = mentions[groups == number]
        assert (group["mentions"], group["articles"]) == (len(own), len(set(own["article_id"])))
        assert group["mention"] == own["mention"][0]
        bags = list(map(bag, own))
        means = {term: sum(one.get(term, 0) for one in bags) / len(bags) for term in set().union(*bags)}
        assert_same_terms(bag(group), means, 0.005)
        np.testing.assert_allclose(group["vectors"], own["vectors"].mean(axis=0), atol=0.51)
        np.testing.assert_allclose(group["traits"], own["traits"].mean(axis=0), atol=1e-5)
        days = own["days"][:, 0]
        np.testing.assert_allclose(
            group["days"], [np.nanmin(days), np.nanmean(days), np.nanmax(days)], atol=1e-3, rtol=0
        )


@seeds
def test_the_order_of_combining_changes_only_the_rounding(seed):
    mentions = random_mentions(seed, 12)
    random, parts = np.random.default_rng(seed), [mentions[[row]] for row in range(12)]
    while len(parts) > 1:
        parts.append(whole(np.concatenate([parts.pop(random.integers(len(parts))) for _ in range(2)])))
    (stepwise,), (at_once,) = parts[0], whole(mentions)
    assert (stepwise["mentions"], stepwise["articles"]) == (12, 12)
    assert_same_terms(bag(stepwise), bag(at_once), 0.015)
    np.testing.assert_allclose(stepwise["vectors"], at_once["vectors"], atol=2)
    for name in ("traits", "days", "named_day"):
        np.testing.assert_allclose(stepwise[name], at_once[name], atol=1e-3, rtol=0)


def test_a_large_event_keeps_the_terms_that_its_mentions_share():
    found = random_features(0, 500, vocabulary=5000)
    first_terms = found.edges("terms")[:-1]
    found.terms[first_terms], found.mentions["who"][:, 0] = found.terms[0], 0
    (event,) = whole(profiles_of(found, np.arange(500)))
    assert len(bag(event)) == layout.TERMS
    assert event["terms"][0] >> 8 == found.terms["hash"][0] >> 8
    assert bag(event)[event["terms"][0]][layout.WHO] == pytest.approx(
        found.mentions["who_chance"][:, 0].mean() / 255, 0.05
    )


def test_undated_reports_have_no_day_and_move_none():
    mentions = random_mentions(0, 30)
    undated = np.isnan(mentions["days"][:, 0])
    assert np.isnan(whole(mentions[undated])["days"]).all()
    np.testing.assert_allclose(whole(mentions)["days"], whole(mentions[~undated])["days"], atol=1e-3, rtol=0)


@seeds
def test_a_profile_made_anew_from_the_store_is_the_one_made_in_its_batch(seed):
    found, article_ids = random_features(seed, 70, 3), 5 + 2 * np.arange(70)
    rows = np.random.default_rng(seed).permutation(210)[:150]
    expected = profiles_of(found, article_ids)[rows]
    blobs = dict(zip(article_ids.tolist(), found.to_blobs(), strict=True))
    named = named_profiles(blobs, expected["article_id"], expected["ordinal"])
    for name in set(layout.PROFILE.names) - {"mention"}:
        np.testing.assert_array_equal(named[name], expected[name], name)


def test_articles_without_mentions_give_no_profiles():
    assert len(random_mentions(0, 3, 0)) == len(profiles_of(Features.from_blobs([]), np.zeros(0, np.int64))) == 0
