"""What is measured beside the coreference metrics: links across languages, whole cases and attributes."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from jobs.evaluation.alignment import Alignment
from jobs.evaluation.corpus import GoldMention
from jobs.evaluation.metrics import Score

ATTRIBUTES = ("prominence", "realis", "sentiment")
_SENTIMENTS = ("positive", "negative", "neutral")


def gold_attributes(mention: GoldMention) -> dict[str, str]:
    """A corpus's own labels, as the values of the `mentions` view. What it did not annotate is left out."""
    given, attributes = mention.labels, {}
    if "prominence" in given:
        attributes["prominence"] = "main" if given["prominence"] in ("main", "climax") else "background"
    if "realis" in given or "time" in given:
        doubts = (("polarity", "neg"), ("time", "future"), ("certainty", "possible"))
        is_real = given.get("realis", "certain") in ("certain", "actual")
        is_doubted = any(given.get(name) == value for name, value in doubts)
        attributes["realis"] = "certain" if is_real and not is_doubted else "uncertain"
    if given.get("sentiment") in _SENTIMENTS:
        attributes["sentiment"] = given["sentiment"]
    return attributes


def attribute_scores(alignment: Alignment) -> dict[str, dict[str, float]]:
    """Over the labelled mentions that were found: accuracy, that of the commonest label, and the mean F1 of labels."""
    confusions: dict[str, Counter[tuple[str, str | None]]] = defaultdict(Counter)
    for pair in alignment.pairings:
        if pair.gold and pair.found:
            for name, value in gold_attributes(pair.gold).items():
                confusions[name][value, pair.found.attributes.get(name)] += 1
    scores = {}
    for name, confusion in confusions.items():
        gold, given = (Counter(cell[side] for cell in confusion.elements()) for side in (0, 1))
        hits = {label: confusion[label, label] for label in gold if label}
        scores[name] = {
            "accuracy": sum(hits.values()) / gold.total(),
            "majority": max(gold.values()) / gold.total(),
            "macro_f1": sum(2 * hit / (gold[label] + given[label]) for label, hit in hits.items()) / len(hits),
        }
    return scores


def cross_language_links(alignment: Alignment, *, bridged: bool = False) -> Score | None:
    """Over pairs of mentions in two languages that share an event. None when the corpus has no such pair.

    `bridged` counts only the mentions of chains that the corpus itself follows into a second language.
    """
    pairings = [(pair.gold, pair.found, pair.document.lang) for pair in alignment.pairings if pair.document.lang]
    if bridged:
        languages = Counter(event for event, _ in {(gold.event, lang) for gold, _, lang in pairings if gold})
        pairings = [(gold, found, lang) for gold, found, lang in pairings if gold and languages[gold.event] > 1]
    expected = _pairs_across((gold.event, lang) for gold, _, lang in pairings if gold)
    predicted = _pairs_across((found.event_id, lang) for _, found, lang in pairings if found)
    correct = _pairs_across(((gold.event, found.event_id), lang) for gold, found, lang in pairings if gold and found)
    return Score.from_counts(correct, expected, correct, predicted) if expected else None


def case_results(alignment: Alignment) -> dict[str, bool]:
    """For each topic: is every mention found, each chain one event, and that event shared with no other chain?"""
    labelled = [(pair.document.topic, pair.gold.event, pair.found) for pair in alignment.pairings if pair.gold]
    events, chains = defaultdict(set), defaultdict(set)
    for _, chain, found in labelled:
        if found:
            events[chain].add(found.event_id)
            chains[found.event_id].add(chain)
    results: dict[str, bool] = {}
    for topic, chain, found in labelled:
        if topic is not None:
            is_right = found is not None and len(events[chain]) == len(chains[found.event_id]) == 1
            results[topic] = results.get(topic, True) and is_right
    return results


def _pairs_across(members: Iterable[tuple[Hashable, str]]) -> int:
    by_language = Counter(members)
    sizes = Counter(cluster for cluster, _ in by_language.elements())
    return (sum(size**2 for size in sizes.values()) - sum(size**2 for size in by_language.values())) // 2
