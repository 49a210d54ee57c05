from itertools import product
from math import sqrt

import numpy as np
import pytest

from indexer.linking import profiles as layout
from indexer.linking.evidence import KINDS, NAMES, Measured, evidence, shared_terms
from indexer.linking.explaining import weights_by_kind
from indexer.linking.merging import by_size
from indexer.linking.profiles import combined, rarity
from indexer.model.perceptron import Perceptron
from tests.profiles import bag, random_mentions

WORD, NAME, PLACE, FIGURE = EVERY_KIND = range(4)
# A channel, its kinds of terms, and the power of their rarity.
VIEWS = {
    "trigger.word": (layout.TRIGGER, EVERY_KIND, 0.5),
    "participants.who": (layout.WHO, EVERY_KIND, 1),
    "participants.nearby": (layout.NEAR, [NAME], 1),
    "place.where": (layout.WHERE, EVERY_KIND, 0.7),
    "figures.nearby": (layout.NEAR, [FIGURE], 1),
    "article.names": (layout.TOPIC, [NAME, PLACE], 1),
}


def events(seed):
    """Profiles of one to several mentions, and every pair of them."""
    groups = np.unique(np.random.default_rng(seed).integers(10, size=16), return_inverse=True)[1]
    profiles = combined(random_mentions(seed, 8, 2, vocabulary=20), groups)
    return profiles, *by_size(*np.triu_indices(len(profiles), 1), profiles["mentions"])


def slow_terms(one, other):
    bags = bag(one), bag(other)
    for view, (channel, kinds, power) in VIEWS.items():
        weights = [
            {
                term: shares[channel] * rarity(np.uint32(term)) ** power
                for term, shares in own.items()
                if term & 3 in kinds
            }
            for own in bags
        ]
        overlap = sum(weight * weights[1].get(term, 0) for term, weight in weights[0].items())
        norms = [sqrt(sum(weight**2 for weight in own.values())) for own in weights]
        yield f"{view}.product", sqrt(overlap)
        yield f"{view}.cosine", sqrt(overlap / (norms[0] * norms[1] + 0.003))
        for side, own, others in zip(("smaller", "larger"), weights, reversed(bags), strict=True):
            mass = sum(own.values())
            yield f"{view}.{side}_mass", sqrt(mass)
            for reach, channels in (("sentence", slice(layout.PASSAGE)), ("article", slice(None))):
                held = sum(
                    weight * sqrt(others[term][channels].max()) for term, weight in own.items() if term in others
                )
                yield f"{view}.{side}_in_{reach}", held / (mass + 0.05)


def slow_times(one, other):
    ways = {
        "named_alike": (layout.NAMED, layout.NAMED),
        "smaller_names_report": (layout.NAMED, layout.REPORTED),
        "larger_names_report": (layout.REPORTED, layout.NAMED),
        "reported_alike": (layout.REPORTED, layout.REPORTED),
    }
    times, others = bag(one, "time"), bag(other, "time")
    for (way, (own, theirs)), grain in product(ways.items(), (layout.DAY, layout.WEEK, layout.YEAR)):
        shared = [time for time in times.keys() & others.keys() if time & 7 == grain]
        yield f"time.{layout.GRAINS[grain]}.{way}", sqrt(sum(times[t][own] * others[t][theirs] for t in shared))
    is_dated = not np.isnan([one["days"], other["days"]]).any()
    gap = max(one["days"][0] - other["days"][2], other["days"][0] - one["days"][2], 0)
    yield "time.dated", is_dated
    yield "time.gap", np.log1p(gap) if is_dated else 0


def slow_rest(one, other):
    for name, vector in {"trigger.event": "event", "trigger.kind": "kind", "article.lead": "lead"}.items():
        a, b = (side["vectors"][layout.VECTORS.index(vector)] / layout.VECTOR_SCALE for side in (one, other))
        yield f"{name}.product", a @ b
        yield f"{name}.cosine", a @ b / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-3)
    for side, profile in (("smaller", one), ("larger", other)):
        yield f"attributes.{side}.mentions", np.log(profile["mentions"])
        yield f"attributes.{side}.future", profile["traits"][layout.TRAITS.index("future")]
    yield "article.same", one["articles"] == other["articles"] == 1 and one["article_id"] == other["article_id"]


def test_every_input_has_a_name_of_its_own_and_a_kind():
    profiles, small, large = events(0)
    assert evidence(Measured.of(profiles), small, large).shape[1] == len(NAMES) == len(set(NAMES))
    assert {name.partition(".")[0] for name in NAMES} == set(KINDS)


@pytest.mark.parametrize("seed", range(4))
def test_the_inputs_are_what_their_names_say(seed):
    profiles, small, large = events(seed)
    inputs = evidence(Measured.of(profiles), small, large)
    assert np.isfinite(inputs).all()
    for row, pair in zip(inputs, zip(profiles[small], profiles[large], strict=True), strict=True):
        expected = {name: float(value) for slow in (slow_terms, slow_times, slow_rest) for name, value in slow(*pair)}
        assert {name: row[NAMES.index(name)] for name in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_shared_terms_are_the_intersection_of_each_row(seed):
    random = np.random.default_rng(seed)
    # Hash 0 is an empty slot, and the lowest byte is no part of a term's identity.
    hashes = np.array([random.permutation(12)[:6] * (random.random(6) < 0.8) for _ in range(40)]).reshape(2, 20, 6)
    first, second = (hashes << 8 | random.integers(256, size=hashes.shape) * (hashes > 0)).astype(np.uint32)
    cells = product(range(20), range(6), range(6))
    expected = {(row, a, b) for row, a, b in cells if hashes[0, row, a] == hashes[1, row, b] > 0}
    assert sorted(zip(*shared_terms(first, second), strict=True)) == sorted(expected)


def test_an_event_far_larger_and_older_than_any_in_training_gives_the_same_inputs():
    profiles = random_mentions(1, 2, days=1)
    profiles["days"] = 739_000

    def inputs(mentions, days_ago):
        profiles["mentions"][1] = profiles["articles"][1] = mentions
        profiles["days"][1], profiles["named_day"][1, 0] = [739_000 - days_ago] * 2
        return evidence(Measured.of(profiles), np.array([0]), np.array([1]))

    np.testing.assert_array_equal(inputs(5_000, 1_000), inputs(500_000, 9_000))


def test_an_explanation_credits_the_kind_of_evidence_that_the_model_used():
    profiles, small, large = events(0)
    measured, column, width = Measured.of(profiles), NAMES.index("place.where.smaller_mass"), len(NAMES)
    model = Perceptron(
        np.zeros(width), np.ones(width), np.zeros((width, 1)), *np.zeros((2, 1)), 3 * np.eye(width)[column], 0
    )
    effect = 3 * evidence(measured, small[:1], large[:1])[0, column]
    assert effect > 0
    assert weights_by_kind(model, measured, small[:1], large[:1]) == pytest.approx(
        dict.fromkeys(KINDS, 0) | {"place": effect}
    )
