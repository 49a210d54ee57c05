import numpy as np

from indexer.linking.profiles import PROFILE
from indexer.linking.sampling import SAMPLED_MENTIONS, sampled_profiles


def test_a_profile_is_made_from_a_spread_sample_and_counts_every_mention():
    random = np.random.default_rng(0)
    groups = random.permutation(np.repeat([7, 3, 90, 41], [1000, SAMPLED_MENTIONS, 1, 5]))
    mentions = np.zeros(len(groups), PROFILE)
    mentions["mention"], mentions["article_id"] = 10 * np.arange(len(groups)), np.arange(len(groups)) // 4
    mentions["mentions"] = mentions["articles"] = 1
    asked = []

    def profiles_at(rows):
        asked.extend(rows)
        return mentions[rows[groups[rows] != 41]]

    found, profiles = sampled_profiles(mentions["mention"], mentions["article_id"], groups, profiles_at)
    assert found.tolist() == [3, 7, 90]
    for group, profile in zip(found, profiles, strict=True):
        rows = np.flatnonzero(groups == group)
        assert (profile["mention"], profile["mentions"]) == (10 * rows[0], len(rows))
        assert profile["articles"] == len(set(rows // 4))
        places = np.flatnonzero(np.isin(rows, asked))
        assert min(len(rows), SAMPLED_MENTIONS) <= len(places) <= SAMPLED_MENTIONS + 1
        assert (places[0], places[-1]) == (0, len(rows) - 1)
        assert np.diff(places).max(initial=0) <= len(rows) / SAMPLED_MENTIONS + 1
