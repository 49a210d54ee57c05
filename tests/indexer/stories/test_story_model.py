"""The default story model, on invented articles that it was not trained on."""

import numpy as np
import pytest

from indexer.batches import Draft
from indexer.engine.worker import Worker
from indexer.linking.corpus import Corpus
from indexer.linking.story_evidence import evidence, neighbour_table
from indexer.linking.weighting import TermCounts
from indexer.model.bundle import ModelBundle

# Each line: the story, the day of April, and the headline. The story `?` may go anywhere.
CASES = {
    "one country": """
        a 1 Ghana raises the price that it pays cocoa farmers
        b 1 Ghana opens new airport terminal in Kumasi
        c 1 Ghana's parliament passes data protection law
        d 2 Cholera cases fall in Ghana
        a 2 Cocoa farmers in Ghana welcome higher price
        e 2 Ghana names new police chief""",
    "one form": """
        a 1 Gas explosion destroys house in Toledo, two hurt
        b 1 Gas explosion destroys house in Spokane, two hurt
        a 2 Toledo house blast blamed on leaking gas pipe
        c 1 Ajax beat Utrecht 2-0
        d 1 Celtic beat Aberdeen 2-0""",
    "a double headline": """
        a 1 Dockers strike at port of Antwerp
        a 1 Antwerp port at a standstill as dockers strike
        ? 1 Dockers strike in Antwerp; hailstorm wrecks vineyards in Burgundy
        b 1 Hailstorm wrecks Burgundy vineyards
        b 2 Burgundy winemakers count cost of hailstorm""",
    "an affair": """
        a 1 Teacher Ilse Marwick shot dead in Tacoma
        a 4 Neighbour charged with murder of teacher Ilse Marwick
        b 5 Plumber charged with fraud in Reno
        a 12 Funeral held for murdered Tacoma teacher Ilse Marwick""",
    "stubs": """
        a 1 Grain silo explodes in Rostock, injuring four workers
        a 1 Four hurt in Rostock silo blast
        b 1 Newsletter
        c 1 Try again""",
    "Chinese and Japanese": """
        a 1 青岛港一货轮起火 船员全部获救
        a 1 青岛港货轮火灾已被扑灭 无人伤亡
        b 1 全国铁路五一假期预计发送旅客1亿人次
        c 1 広島県で大雨 土砂崩れで住宅3棟が倒壊
        c 2 広島の土砂崩れ 倒壊した住宅から2人救助
        d 2 任天堂が新作ソフトを発表""",
    "across scripts": """
        a 1 Avalanche in Austria kills seven skiers
        a 1 奥地利发生雪崩 7名滑雪者遇难
        a 1 В Австрии при сходе лавины погибли семь лыжников
        b 1 Саудовская Аравия сократит добычу нефти
        b 1 Saudi Arabia to cut oil production""",
}


@pytest.mark.parametrize("case", CASES)
def test_headlines_are_grouped_into_their_stories(index, case):
    lines = [line.split(maxsplit=2) for line in CASES[case].strip().splitlines()]
    index.add(
        [{"id": f"h{n}", "title": line[2], "published": f"2026-04-{line[1]:0>2}"} for n, line in enumerate(lines)]
    )
    index.recluster(graph=False)
    found = dict(zip(*index.sql("SELECT external_id, story_id FROM articles").to_pydict().values(), strict=True))
    pairs = {(line[0], found[f"h{n}"]) for n, line in enumerate(lines) if line[0] != "?"}
    assert len(pairs) == len({story for story, _ in pairs}) == len({story_id for _, story_id in pairs})


@pytest.mark.parametrize("has_senses", [True, False])
def test_a_chance_depends_neither_on_other_articles_of_the_batch_nor_on_the_order_of_a_lone_pair(has_senses):
    bundle = ModelBundle.default()
    network = bundle.story_network if has_senses else bundle.story_network.for_any_encoder()
    texts = [line.split(maxsplit=2)[2] for case in CASES.values() for line in case.strip().splitlines()]
    drafts = [Draft(0, text, "") for text in [*texts, "", "the", "?!"]] + [Draft(0, "", ". ".join(texts[:20]))]
    features = Worker(bundle, "cpu").encode(drafts).features
    TermCounts().weigh(features)
    blobs = dict(enumerate(features.to_blobs()))

    def chances(pairs):
        corpus = Corpus({article: blobs[article] for article in pairs.ravel().tolist()})
        return network.probabilities(*evidence(corpus, neighbour_table(corpus, pairs)).arrays())

    pairs = np.stack(np.tril_indices(len(blobs), -1)[::-1], axis=1)
    together = chances(pairs)
    for later in range(1, len(blobs)):
        own = pairs[:, 1] == later
        assert chances(pairs[own]) == pytest.approx(together[own], abs=1e-3)
    for row in [*range(0, len(pairs), 40), *range(len(pairs) - 6, len(pairs))]:
        assert chances(pairs[[row]]) == pytest.approx(chances(pairs[[row], ::-1]), abs=0.02)
    cocoa, cholera = (together[(pairs == pair).all(axis=1)].item() for pair in ((0, 4), (0, 3)))
    assert cocoa > bundle.thresholds["story_join"] > cholera
    is_empty = np.isin(pairs, np.flatnonzero(features.articles["key_words"] == 0)).any(axis=1)
    assert is_empty.any() and together[is_empty].max() < bundle.thresholds["story_join"]
