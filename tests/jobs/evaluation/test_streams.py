import json
import random

import pytest

from indexer.errors import CorefeedError
from jobs.evaluation.alignment import Found
from jobs.evaluation.labelled_stream import read_stream
from jobs.evaluation.mistakes import Placed, worst_of
from jobs.evaluation.stream_scores import event_scores, stream_score
from tests.conftest import SAMPLE

LABELS = SAMPLE.with_name("labels.jsonl")
PERIOD = {"news": "news.jsonl", "from": "2026-03-02", "to": "2026-03-02"}
TITLE, TEXT = "Quake hits Valdora", "A strong earthquake struck the port of Valdora on Monday, killing twelve people"
ENDINGS = [".", ", officials said.", ", according to local media.", ", the mayor told reporters."]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def label(number, word, event, field="text"):
    start = (TITLE if field == "title" else TEXT).index(word)
    return {"id": number, "field": field, "start": start, "end": start + len(word), "event": event}


@pytest.fixture
def stream(tmp_path):
    """Writes labels on four reports of a quake. A fifth falls after the period."""
    articles = [
        {"id": number, "title": TITLE, "text": TEXT + ending, "lang": "en", "published": f"2026-03-0{2 + number // 4}"}
        for number, ending in enumerate([*ENDINGS, "."])
    ]
    write_lines(tmp_path / "news.jsonl", articles)
    return lambda *labels: write_lines(tmp_path / "labels.jsonl", [PERIOD, *labels])


def test_an_event_is_scored_against_the_found_one_that_fits_it_best():
    words = (
        [("fire", 1)] * 3 + [("fire", 2), ("fire", None), (None, 1), ("rare", 1), ("rare", 1)] + [("lost", None)] * 4
    )
    gold, found = zip(*words, strict=True)
    assert event_scores(gold, found) == {"fire": pytest.approx((6 / 11, 3 / 6, 3 / 5)), "lost": (0, 1, 0)}
    assert stream_score(gold, found) == pytest.approx((3 / 11, 3 / 4, 3 / 10))


@pytest.mark.parametrize("seed", range(20))
def test_the_scores_equal_those_of_trying_every_found_event(seed):
    chance = random.Random(seed)
    gold, found = chance.choices([None, *"abcdefg"], k=40), chance.choices([None, *range(6)], k=40)
    expected = {}
    for name in (name for name in "abcdefg" if gold.count(name) >= 4):
        own = {at for at, event in enumerate(gold) if event == name}
        events = [{at for at, event in enumerate(found) if event == number} for number in range(6)]
        expected[name] = max(2 * len(own & event) / (len(own) + len(event)) for event in events)
    assert {name: score.f1 for name, score in event_scores(gold, found).items()} == pytest.approx(expected)


def test_words_of_no_named_event_are_never_split_and_are_joined_only_with_named_ones():
    words = [(None, 1), (None, 1), (None, 2), ("fire", 2), ("fire", 2), ("fire", 3)]
    join, split = worst_of([Placed(name, Found(0, 4, event, sentence="fire"), "d") for name, event in words], 5)
    assert [(example.event, example.mentions) for example in join.examples] == [("fire", 2), (None, 1)]
    assert (split.kind, split.pairs, split.parts) == ("missed link", 2, 2)


def test_the_bundled_stream_is_scored_at_every_stage(corefeed_here, sample_index):
    result = corefeed_here("evaluate", LABELS, "--no-graph", "--workers", 0, "-f", "json")
    assert result.returncode == 0, result.stderr
    rows = json.loads(result.stdout)
    assert [row["stage"] for row in rows] == ["streamed", "reclustered, no graph", "reclustered"]
    assert {(row["articles"], row["words"], row["events"]) for row in rows} == {(60, 90, 13)}
    assert rows[0]["mentions_per_article"] == round(sample_index.sql("FROM mentions").num_rows / 60, 2)
    assert all(0 < row["f1"] <= max(row["precision"], row["recall"]) for row in rows)


def test_the_table_gives_the_figures_and_the_worst_mistakes(corefeed_here, stream):
    labels = [label(number, "earthquake", "quake") for number in range(3)] + [label(3, "earthquake", "another")]
    labels += [label(0, "Quake", "quake", "title"), label(0, "port", "quake")]
    result = corefeed_here("evaluate", stream(*labels), "--no-recluster")
    assert "4 articles from raw text, 6 labelled words, 1 event scored" in result.stdout, result.stderr
    (streamed,) = (line.split() for line in result.stdout.splitlines() if line.startswith("streamed"))
    assert list(map(float, streamed[1:5])) == [80, 80, 80, 83.3]
    assert "Wrong merge (streamed): 4 pairs, 2 events joined" in result.stdout
    assert "another, in 3: A strong [earthquake] struck" in result.stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": 4}, "line 2: the news of the period has no article 4"),
        ({"field": "title", "end": 40}, "not within the article's title"),
        ({"phrase": "struck"}, "is 'earthquake', not 'struck'"),
        ({"start": "9"}, "whole numbers"),
        ({"field": "Title"}, "title or text"),
    ],
)
def test_a_label_that_does_not_fit_the_news_is_named(stream, change, cause):
    with pytest.raises(CorefeedError, match=cause):
        read_stream([stream(label(0, "earthquake", "quake") | change)])


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 1, "no event with 4 or more labelled words"),
        (["--news", "elsewhere"], 1, "news.jsonl, which is not in elsewhere"),
        (["--order", "shuffled"], 2, "--order does not go with a labelled stream"),
    ],
)
def test_what_cannot_be_scored_is_refused_before_indexing(corefeed_here, stream, arguments, status, cause):
    result = corefeed_here("evaluate", stream(label(0, "earthquake", "quake")), *arguments)
    assert (result.returncode, cause in result.stderr) == (status, True), result.stderr
