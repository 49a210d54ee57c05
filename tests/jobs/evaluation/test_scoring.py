import json
import random
from collections import defaultdict

import pytest

from indexer.article import Article
from indexer.errors import UsageError
from jobs.evaluation.alignment import Alignment, Found
from jobs.evaluation.conll import write_conll
from jobs.evaluation.corpus import Document, GoldMention
from jobs.evaluation.measures import attribute_scores, case_results, cross_language_links
from jobs.evaluation.metrics import score_labels
from jobs.evaluation.mistakes import worst_mistakes
from jobs.evaluation.report import stage_figures
from jobs.evaluation.stream import blind_stream, choose_order, sample_distractors
from tests.clusters import score_clusters


def one_word_each(rows):
    """A document for each (chain, event id, language, topic); None leaves the mention out of that side."""
    documents = [
        Document(
            id=f"d{at}", text="a fire", lang=lang, topic=topic, mentions=[GoldMention(2, 6, chain)] if chain else []
        )
        for at, (chain, _, lang, topic) in enumerate(rows)
    ]
    found = [(at, Found(2, 6, row[1], sentence="a fire")) for at, row in enumerate(rows) if row[1]]
    return documents, Alignment(documents, found, raw=True)


def random_run(seed, size=300):
    chance = random.Random(seed)
    chains = [chance.choice([None, *map(str, range(1, 120))]) for _ in range(size)]
    events = [int(chain or 0) if chance.random() < 0.7 else chance.randrange(150) for chain in chains]
    return one_word_each([(chain, event, "en", None) for chain, event in zip(chains, events, strict=True)])


def test_detected_mentions_map_one_to_one_inside_the_annotated_range():
    gold = [GoldMention(0, 10, "a"), GoldMention(12, 30, "b", parts=[(12, 15), (27, 30)]), GoldMention(32, 36, "c")]
    document = Document(id="d", text="x" * 60, annotated=[(0, 40)], mentions=gold)
    spans = [(0, 3), (4, 10), (17, 25), (27, 30), (45, 50)]
    found = [(0, Found(start, end, number)) for number, (start, end) in enumerate(spans)]
    pairs = [
        (p.gold and p.gold.event, p.found and p.found.start) for p in Alignment([document], found, raw=True).pairings
    ]
    assert pairs == [("a", 4), ("b", 27), ("c", None), (None, 0), (None, 17)]


def test_nested_gold_mentions_keep_their_own_spans():
    document = Document(
        id="d", text="x" * 20, mentions=[GoldMention(0, 20, "a", [(0, 3), (18, 20)]), GoldMention(5, 15, "b")]
    )
    alignment = Alignment([document], [(0, Found(5, 15, 2)), (0, Found(0, 20, 1))], raw=False)
    assert alignment.response.tolist() == [1, 2]


def test_the_stream_gives_nothing_away():
    mentions = [GoldMention(2, 6, "secret", labels={"type": "secret"})]
    documents = [
        Document(id=f"secret{n}", text=f"a fire {n}", topic="secret", story="secret", mentions=mentions)
        for n in range(30)
    ]
    others = [Article(id="secret", text="Other news", published="2026-03-02", source="secret")] * 20
    articles, places = blind_stream(documents, others, order="shuffled", raw=False, seed=0)
    assert "secret" not in repr(articles) and len(articles) == 50 and not any(a.published for a in articles)
    assert all(articles[int(slot)].text == documents[place].text for slot, place in places.items())
    alone = blind_stream(documents, [], order="shuffled", raw=True, seed=0)
    assert list(alone[1].values()) == list(places.values()) != list(range(30))
    assert all(article.mentions is None for article in alone[0])


def test_orders():
    documents = [Document(id=str(n), text="a", published=f"2026-03-0{1 + n % 2}") for n in range(20)]
    articles, places = blind_stream(documents, [], order="newest", raw=True, seed=0)
    assert [a.published[-1] for a in articles] == ["2"] * 10 + ["1"] * 10
    assert list(places.values())[:10] != list(range(1, 20, 2))
    undated = [*documents, Document(id="x", text="a")]
    assert (choose_order(documents, None), choose_order(undated, None)) == ("date", "shuffled")
    with pytest.raises(UsageError, match="needs dates"):
        choose_order(undated, "date")


def test_distractors_hold_no_copy_of_the_corpus(tmp_path):
    path = tmp_path / "news.jsonl"
    path.write_text("\n".join(json.dumps({"text": f"Report number {n}."}) for n in range(10)))
    corpus = [Document(id="d", text="Report number 3 .")]
    assert len({a.text for a in sample_distractors([path], 9, corpus)} - {"Report number 3."}) == 9
    with pytest.raises(UsageError, match="only 9"):
        sample_distractors([path], 10, corpus)


def test_cases_languages_and_mistakes():
    rows = [("a", 1, "en", "right"), ("a", 1, "nl", "right"), ("b", 2, "en", "split"), ("b", 3, "nl", "split")]
    rows += [("c", 4, "en", "merged"), ("c", 4, "en", "merged"), ("d", 4, "nl", "other"), ("e", None, "en", "missed")]
    _, alignment = one_word_each(rows)
    assert case_results(alignment) == {"right": True, "split": False, "merged": False, "other": False, "missed": False}
    assert cross_language_links(alignment)[:2] == pytest.approx((1 / 2, 1 / 3))
    assert cross_language_links(alignment, bridged=True)[:2] == pytest.approx((1 / 2, 1))
    merge, split = worst_mistakes(alignment, 5)
    assert (merge.kind, merge.pairs, split.kind, split.pairs) == ("wrong merge", 2, "missed link", 1)
    assert [(e.mentions, e.document, e.sentence) for e in merge.examples] == [
        (2, "d4", "a [fire]"),
        (1, "d6", "a [fire]"),
    ]


def test_attributes_are_scored_only_where_labelled():
    labels = [{"realis": "actual"}, {"realis": "actual"}, {"time": "future"}, {"polarity": "neg"}]
    document = Document(
        id="d", text="abcd", mentions=[GoldMention(n, n + 1, "e", labels=x) for n, x in enumerate(labels)]
    )
    found = [(0, Found(n, n + 1, 1, attributes={"realis": "certain", "prominence": "main"})) for n in range(4)]
    scores = attribute_scores(Alignment([document], found, raw=False))
    assert scores == {"realis": pytest.approx({"accuracy": 2 / 3, "majority": 2 / 3, "macro_f1": 0.4})}


@pytest.mark.parametrize("singletons", [True, False])
def test_figures_average_the_runs_and_bracket_them(singletons):
    documents, first = random_run(1)
    runs = [first, random_run(2)[1]]
    figures = stage_figures(documents, runs, singletons=singletons)
    expected = [100 * score_labels(run.key, run.response, singletons=singletons).conll for run in runs]
    assert figures["conll_by_run"] == pytest.approx(expected, abs=0.01)
    assert figures["conll"] == pytest.approx(sum(expected) / 2, abs=0.01)
    assert figures["conll"] - 8 < figures["conll_low"] < figures["conll"] < figures["conll_high"] < figures["conll"] + 8


@pytest.mark.parametrize(("suffix", "singletons"), [("", True), ("-no-singletons", False)])
def test_conll_files_score_the_same(tmp_path, suffix, singletons):
    _, run = random_run(3)
    write_conll(run, tmp_path, "a/b streamed")

    def clusters(side):
        lines = (tmp_path / f"a-b-streamed{suffix}.{side}.conll").read_text().splitlines()
        assert lines[0].startswith("#begin document") and lines[-1] == "#end document"
        chains = defaultdict(list)
        for number, line in enumerate(lines[1:-2]):
            chains[line.split()[-1]].append(number)
        return [members for chain, members in chains.items() if chain != "-"]

    expected = score_labels(run.key, run.response, singletons=singletons).conll
    assert score_clusters(clusters("key"), clusters("response")).conll == pytest.approx(expected)
