import gzip
import json
import random
from itertools import groupby

import pytest

from indexer.ingest.admission import Admission
from indexer.reading import read_objects
from storage.store import Store
from tests.feed_site import STORIES

QUAKE, STRIKE, _, FIRE, _ = ({"title": title, "text": text} for title, text in STORIES.values())
SITE = "https://herald.example"
URL = f"{SITE}/news/2026/earthquake-strikes-northern-chile"
DAY, NEXT_DAY = {"published": "2026-03-02"}, {"published": "2026-03-03"}
MORNING, NOON = {"published": "2026-03-02T08:15Z"}, {"published": "2026-03-02T12:40Z"}
WORSE = QUAKE | {"text": QUAKE["text"].replace("three", "thirty")}
DIVIDENDS = [
    {"title": f"{name} CORP SETS QUARTERLY", "text": "Qtly div 10 cts vs 10 cts prior. Pay April 15. Record March 23."}
    for name in ("HALM", "SKOV")
]
BRIEFINGS = [
    {"title": "Your daily morning briefing", "text": f"Good morning. Here is what you need to know. {story['text']}"}
    for story in (QUAKE, STRIKE)
]


@pytest.fixture(scope="module")
def admitted(tmp_path_factory):
    """The articles that these records would leave in an empty index."""
    store = Store(tmp_path_factory.mktemp("identity") / "news.duckdb")

    def admit(*records):
        batches = Admission(store).admit(list(read_objects(records)), [])
        return list({entry.article_id: entry.article for batch in batches for entry in batch.entries}.values())

    yield admit
    store.close()


@pytest.mark.parametrize("pair", [(QUAKE, FIRE), DIVIDENDS, BRIEFINGS], ids=["unrelated", "template", "briefing"])
@pytest.mark.parametrize("times", [({}, {}), (DAY, DAY), (MORNING, MORNING), (MORNING, NOON), (DAY, NEXT_DAY)])
def test_a_name_that_is_reused_overwrites_nothing(admitted, pair, times):
    names = [({"id": name},) * 2 for name in (17, "doc-17")]
    names += [({"url": url},) * 2 for url in ("not available", "n/a", SITE, f"{SITE}/news/world/", f"{SITE}/tag/fire")]
    names += [[{"url": f"{URL}{end}{number}"} for number in (101, 102)] for end in ("?ref=", "#post-")]
    if times[0] != times[1]:
        names += [({"url": URL},) * 2, ({"id": 1, "url": f"{SITE}/briefing"},) * 2]
    for name in names:
        records = [words | time | own for words, time, own in zip(pair, times, name, strict=True)]
        assert len(admitted(*records)) == 2, records


@pytest.mark.parametrize(
    "texts",
    [
        [
            f"Results to August. Shares earned {share} yen. Net {net} billion, pretax {pretax} billion, sales {sales}"
            " billion. The full name of the company is Halm Corp."
            for share, net, pretax, sales in [(34, 4.2, 10.3, 95), (118, 14.2, 34.4, 288)]
        ],
        [
            "Halm said that group profit rose sharply, as exports of pumps grew and its northern mill reopened.",
            "Halm said that group profit rose, as exports of pumps to Asia outgrew the losses of a northern shipyard.",
        ],
    ],
    ids=["other figures", "other words"],
)
def test_a_row_number_and_a_headline_do_not_make_two_reports_one(admitted, texts):
    for time in ({}, DAY, MORNING):
        assert len(admitted(*({"id": 17, "title": "HALM GROUP NET UP", "text": text} | time for text in texts))) == 2


def test_nor_do_a_row_number_and_most_of_a_text_under_another_headline(admitted):
    sequel = QUAKE["text"].partition("The president")[0] + "Schools will reopen soon, said a spokesman for the mayor."
    assert len(admitted(QUAKE | {"id": 17}, {"id": 17, "title": "Iquique plans to reopen", "text": sequel})) == 2


@pytest.mark.parametrize("name", [{"id": 17}, {"id": "a41f"}, {"url": URL}, {"url": f"{SITE}/quake"}])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"title": "3 killed in blast"}, {"title": "30 killed in blast"}),
        ({"text": "Three killed in a blast at the mill."}, {"text": "Thirty killed in a blast at the mill."}),
        (QUAKE | MORNING, QUAKE | NOON | {"title": "Iquique in ruins"}),
        (QUAKE | DAY, QUAKE | NEXT_DAY | {"text": QUAKE["text"].replace("rattled", "shook")}),
        (QUAKE | DAY | {"updated": "2026-03-02T09:00Z"}, WORSE | DAY | {"updated": "2026-03-02T10:00Z"}),
    ],
)
def test_an_edit_replaces_its_article(admitted, name, old, new):
    [article] = admitted(name | old, name | new)
    assert (article.title, article.text) == (new.get("title"), new.get("text"))


@pytest.mark.parametrize(
    "lesser",
    [
        {"title": QUAKE["title"] + " - The Herald"} | NEXT_DAY,
        {"title": "Three die as Chile earthquake hits Iquique"} | NOON,
        {"title": QUAKE["title"], "description": "Buildings fell in a port city."},
        {"title": QUAKE["title"], "text": QUAKE["text"][:50]},
        {"title": QUAKE["title"], "text": QUAKE["text"].partition(" Rescue")[0]},
    ],
)
def test_a_lesser_record_erases_neither_the_text_nor_the_id(admitted, lesser):
    whole, lesser = QUAKE | MORNING | {"id": "a41f", "url": URL}, lesser | {"url": URL}
    for records in ([whole, lesser], [lesser, whole]):
        [article] = admitted(*records)
        assert (article.id, article.title, article.text) == ("a41f", *QUAKE.values())


def test_a_name_that_only_a_lesser_record_has_is_kept(admitted):
    whole, headline = QUAKE | {"url": URL}, {"title": QUAKE["title"], "id": "a41f", "url": URL} | DAY
    for records in ([whole, headline], [headline, whole]):
        [article] = admitted(*records)
        assert (article.id, article.text, article.published_precision) == ("a41f", QUAKE["text"], "day")


@pytest.mark.parametrize(
    ("field", "earlier", "later"),
    [
        ("updated", "2026-03-02T12:00+03:00", "2026-03-02T10:00Z"),
        ("dateModified", "02/03/2026 09:00", "02/03/2026 10:00"),
        ("updated_at", 1772442000, 1772445600),
        ("updated", None, "2026-03-02T10:00Z"),
        ("captured", "2026-03-02T09:00Z", "2026-03-02T10:00Z"),
        ("published", MORNING["published"], NOON["published"]),
    ],
)
def test_the_newer_version_is_kept_in_either_order(admitted, field, earlier, later):
    old, new = (MORNING | words | {"url": URL, field: time} for words, time in ((QUAKE, earlier), (WORSE, later)))
    assert [article.text for order in ([old, new], [new, old]) for article in admitted(*order)] == [WORSE["text"]] * 2


def test_a_time_of_editing_in_the_future_holds_no_edit_back(admitted):
    [article] = admitted(QUAKE | {"url": URL, "updated": "2090-01-01"}, WORSE | {"url": URL, "updated": "2026-03-02"})
    assert article.text == WORSE["text"]


def test_wire_items_that_share_a_row_number_and_a_day_stay_apart(admitted, shared):
    """Texts that sort together are the ones most alike."""
    with gzip.open(shared / "data/news/reuters21578.jsonl.gz", "rt") as lines:
        items = [item for item in map(json.loads, lines) if "Qtly div" in item["text"][:20] and item["title"]][:400]
    items.sort(key=lambda item: item["text"])
    pairs = [pair for pair in zip(items[::2], items[1::2], strict=True) if pair[0]["title"][:8] != pair[1]["title"][:8]]
    rows = [{"id": row, "title": a["title"], "text": a["text"]} | DAY for row, pair in enumerate(pairs) for a in pair]
    assert len(admitted(*rows)) == len(rows) > 300


def invented_records(chance, site, count):
    """Articles under names of every quality, each in several versions, and what must be left of them."""
    vocabulary = sorted({word for _, text in STORIES.values() for word in text.lower().split() if word.isalpha()})
    records, expected = [], []
    for number in range(count):
        title, body = (" ".join(chance.sample(vocabulary, length)) for length in (6, 30))
        own_url = f"{site}/live{chance.choice(['/', '?ref=', '#post-'])}{100 + number}"
        names = chance.choice(
            [{"id": f"x{number}"}, {"id": number % 2}, {"url": own_url}, {"id": f"x{number}", "url": own_url}]
            + [{"url": url} for url in (f"{site}/briefing", f"{site}/world", "not available")]
        )
        base = names | chance.choice([DAY, NEXT_DAY, MORNING]) | {"source": site, "title": title}
        can_be_edited = names.get("url") not in (f"{site}/world", "not available")
        tolls = [chance.choice([3, 30]) for _ in range(chance.randint(1, 3) if can_be_edited else 1)]
        for hour, toll in enumerate(tolls):
            records.append(base | {"text": f"{body}, {toll} dead.", "updated": f"2026-03-04T0{hour}:00Z"})
        expected.append((title, records[-1]["text"], str(names["id"]) if "id" in names else None))
        lesser = [base, base | {"description": body[:70] + "…"}, base | {"text": body[:90]}]
        if names.get("url") == own_url:
            lesser.append({"url": own_url, "title": title})
        records += chance.sample(lesser, 2)
    return records, sorted(expected)


def test_any_records_in_any_order_leave_each_article_in_its_newest_and_fullest_version(admitted):
    for seed in range(60):
        chance = random.Random(seed)
        records, expected = invented_records(chance, SITE, 12)
        chance.shuffle(records)
        assert sorted((article.title, article.text, article.id) for article in admitted(*records)) == expected, seed


def test_so_do_any_number_of_files_and_reading_them_again_changes_nothing(index, tmp_path):
    chance = random.Random(1)
    records, expected = invented_records(chance, SITE, 12)
    chance.shuffle(records)
    files = []
    for number, (_, part) in enumerate(groupby(records, lambda _: chance.random() < 0.2)):
        files.append(tmp_path / f"{number}.jsonl")
        files[-1].write_text("".join(json.dumps(record) + "\n" for record in part))
    for file in files:
        index.ingest(file)
    stored = index.sql("SELECT title, text, external_id FROM articles ORDER BY title").to_pylist()
    assert [tuple(row.values()) for row in stored] == expected
    assert sum(index.ingest(file).unchanged for file in reversed(files)) == len(records)
    assert index.check() == []
