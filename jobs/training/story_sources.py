"""Articles whose stories are known, for the story model alone."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from indexer.article import Article
from indexer.furniture.finding import find_furniture
from indexer.furniture.page import Page
from indexer.graph.components import components
from jobs.evaluation.corpus import Document
from jobs.evaluation.labelled_stream import document_of
from jobs.evaluation.short_forms import FORMS
from jobs.evaluation.story_split import Record, may_teach, openings, read_news
from jobs.evaluation.tf_idf import similarities
from jobs.training.sources import draw
from storage.furniture import blanked

HEADLINES = Path(__file__).parent / "headlines"
_FIRST_DAY = date(2026, 3, 2)
_NEWS = ("gunviolence", "currentevents", "allsides")
_WHOLE, _BOTH_ENDS = ("whole",), ("whole", "headline")
_TUNING_SHARE = 0.2
# In these kinds of invented story, an article that mentions another's main event follows the same affair.
_ONE_AFFAIR = {"follow-up", "rising-toll", "planned-then-held", "paraphrase", "two-languages", "headlines"}
# A heading of the Current events portal with more items than this, or over more days, is a war or a pandemic.
_ITEMS_OF_AN_AFFAIR, _DAYS_OF_AN_AFFAIR = 12, 30
# Their headings are cut at will into phases and fronts.
_CAMPAIGNS = re.compile(r"offensive|airstrike|invasion|insurgen|\bwar\b|conflict|Israel|Olympic|COVID|crisis", re.I)
# Whole articles with this tf-idf cosine, less a little for each day between them, are one story, and two below that.
_SURELY_ONE, _SURELY_TWO, _COST_OF_A_DAY = 0.25, 0.12, 0.01
_OPENING_CHARS, _WHOLE_CHARS = 1500, 8000


@dataclass(slots=True)
class StorySource:
    """Documents of one `story` belong together. Others do not, unless they share one of `extra["affairs"]`.

    Those of one `topic` are look-alikes, which are also read by themselves as a new index.
    """

    name: str
    documents: list[Document]
    weight: float
    forms: tuple[str, ...]
    tunes: bool = False  # it chooses the thresholds, and teaches nothing
    is_sparse: bool = False  # a few articles a day
    in_two_scripts: bool = False  # it is also read as if half of it were in another script
    topics_overlap: bool = False  # a story of several documents may come again in another topic


def from_corpora(ecb: list[Document], ecb_dev: list[Document], meantime: list[Document]) -> list[StorySource]:
    """ECB+ has two look-alike stories to a topic, and MEANTIME many stories of one company, each in two languages."""

    def in_one_week(document: Document) -> Document:
        is_dated = draw(f"dated {document.topic}") < 0.7
        return replace(_titled(document), published=_day(int(4 * draw(document.id))) if is_dated else None)

    def a_few(documents: list[Document]) -> list[Document]:
        return [
            in_one_week(replace(document, text=document.text[:_OPENING_CHARS]))
            for document in documents
            if draw(f"kept {document.id}") < 0.7
        ]

    return [
        StorySource("ecbplus", a_few(ecb), 0.6, _BOTH_ENDS),
        StorySource("ecbplus-dev", a_few(ecb_dev), 0.5, _BOTH_ENDS, tunes=True),
        StorySource("meantime", [_titled(document) for document in meantime], 0.1, FORMS),
    ]


def from_news(news: Path) -> list[StorySource]:
    articles, items, politics = (read_news(news / f"{name}.jsonl.gz") for name in _NEWS)
    opened = openings(articles)
    # An incident that was still in the news in the last quarter of 2016 is left to the tests of that quarter.
    reserved = {article["story"] for article in articles if "2016-10" <= article["published"] < "2017-01-08"}
    allowed = [a for a in articles if may_teach(opened[a["story"]]) and a["story"] not in reserved]
    guns = [_document(article) for article in _without_site_names(allowed)]
    tuning = {story for story, month in opened.items() if month == "2016-06"}
    return [
        StorySource("guns", [d for d in guns if d.story not in tuning], 5, FORMS, is_sparse=True),
        StorySource("guns-dev", [d for d in guns if d.story in tuning], 2, FORMS, tunes=True, is_sparse=True),
        StorySource(
            "currentevents", _affairs(items, "2021-07", "2024-05"), 1, _WHOLE, in_two_scripts=True, is_sparse=True
        ),
        StorySource("currentevents-dev", _affairs(items, "2024-05", "2025"), 1, _WHOLE, tunes=True, is_sparse=True),
        StorySource("allsides", _by_whole_text(politics, "2019-11-01", "2020-03-16"), 2, ("teaser", "headline")),
        StorySource("allsides-long", _by_whole_text(politics, "2019-05-01", "2019-06-01", _WHOLE_CHARS), 1, _WHOLE),
        StorySource("allsides-dev", _by_whole_text(politics, "2019-04-01", "2019-05-01"), 1, _BOTH_ENDS, tunes=True),
    ]


def bundled(stories: list[Document], unseen: list[Document]) -> list[StorySource]:
    written = read_headlines()
    tuning = {document.topic for document in written if draw(f"tunes {document.topic}") < _TUNING_SHARE}
    some = [document for document in stories if draw(f"kept {document.story}") < 0.6]
    return [
        StorySource("invented", _by_main_events(some), 1.2, _BOTH_ENDS, in_two_scripts=True),
        StorySource("invented-dev", _by_main_events(unseen), 0.5, _BOTH_ENDS, tunes=True),
        StorySource("headlines", [d for d in written if d.topic not in tuning], 4, _BOTH_ENDS, topics_overlap=True),
        StorySource(
            "headlines-dev", [d for d in written if d.topic in tuning], 2, _WHOLE, tunes=True, topics_overlap=True
        ),
    ]


def read_headlines() -> list[Document]:
    """headlines/README.md has the format."""
    documents = []
    for path in sorted(HEADLINES.glob("*.txt")):
        for number, group in enumerate(re.split("^# .*\n", path.read_text("utf-8"), flags=re.MULTILINE)[1:]):
            topic = f"{path.stem}/{number}"
            for row, line in enumerate(group.splitlines()):
                names, day, words = line.split(" ", 2)
                title, _, text = words.partition(" | ")
                story = f"{topic}/{names if names.isalpha() else row}"
                record = {"id": f"{topic}/{row}", "title": title, "text": text, "published": _day(int(day))}
                parts = names.split("+") if names != "-" else []
                documents.append(_document(record | {"story": story, "topic": topic}, {f"{topic}/{p}" for p in parts}))
    return documents


def _day(number: int) -> str:
    return (_FIRST_DAY + timedelta(number)).isoformat()


def _document(record: Record, affairs: set[str] | None = None) -> Document:
    return replace(document_of(record), topic=record.get("topic"), extra={"affairs": sorted(affairs or ())})


def _without_site_names(articles: list[Record]) -> list[Record]:
    """With their titles as an index reads them."""
    pages = [Page(Article(**{name: one[name] for name in ("title", "source", "url", "lang")}), 0) for one in articles]
    found = find_furniture(dict(enumerate(pages)), [], lambda _: {})
    return [
        article | {"title": blanked(page.title, found[number].places, in_title=True)}
        for number, (article, page) in enumerate(zip(articles, pages, strict=True))
    ]


def _titled(document: Document) -> Document:
    """With its first line as the title, and without its mentions."""
    start = document.text.find("\n") + 1 or len(document.text) * (len(document.text) < 120)
    return replace(document, body_start=start, mentions=[], extra_mentions=[], entities=[], annotated=[], extra={})


def _affairs(items: list[Record], start: str, end: str) -> list[Document]:
    """The items under the short-lived headings of the Current events portal, with some of the others as rivals."""
    days: dict[str, list[date]] = defaultdict(list)
    for item in items:
        days[item.get("story") or item["id"]].append(date.fromisoformat(item["published"]))
    documents = []
    for item in (item for item in items if start <= item["published"] < end):
        heading = item.get("story") or item["id"]
        own = days[heading]
        is_affair = 1 < len(own) <= _ITEMS_OF_AN_AFFAIR and (own[-1] - own[0]).days <= _DAYS_OF_AN_AFFAIR
        is_rival = len(own) == 1 and item.get("story") and draw(item["id"]) < 0.4
        if (is_affair or is_rival) and not _CAMPAIGNS.search(f"{heading} {item['text']}"):
            # The portal tells a happening once a day, where a feed has it from many outlets at once.
            late = date.fromisoformat(item["published"]) - own[0]
            published = own[0] + timedelta(late.days // 2 if draw(heading) < 0.5 else late.days)
            # Headings are nested, and one affair can move from one to another.
            documents.append(_document(item | {"story": heading, "published": str(published)}, {*heading.split(", ")}))
    return documents


def _by_whole_text(articles: list[Record], start: str, end: str, chars: int = _OPENING_CHARS) -> list[Document]:
    """Whole articles are easy to group by their words, and so can teach what their openings leave in doubt."""
    articles = [article for article in articles if start <= article["published"] < end]
    days = np.array([date.fromisoformat(article["published"]).toordinal() for article in articles])
    alike = similarities([article["text"] for article in articles])
    distances = 1 - alike + _COST_OF_A_DAY * np.abs(days[:, None] - days)
    stories = fcluster(linkage(squareform(distances, checks=False), "average"), 1 - _SURELY_ONE, "distance")
    affairs: list[set[str]] = [set() for _ in articles]
    for one, other in np.argwhere(np.triu(distances < 1 - _SURELY_TWO) & (stories[:, None] != stories)).tolist():
        for own in (one, other):
            affairs[own].add(f"{one} {other}")
    return [
        _document(article | {"story": str(story), "text": article["text"][:chars]}, own)
        for article, story, own in zip(articles, stories, affairs, strict=True)
    ]


def _by_main_events(documents: list[Document]) -> list[Document]:
    """Each group of invented articles is a topic, which its main events divide into stories."""
    events = [{mention.event for mention in document.mentions} for document in documents]
    main = [{m.event for m in document.mentions if m.labels["prominence"] == "main"} for document in documents]
    groups = defaultdict(list)
    for number, document in enumerate(documents):
        if document.topic != "round-up" or len(main[number]) == 1:
            groups[document.story].append(number)
    pairs = [
        (a, b)
        for group in groups.values()
        for a, b in combinations(group, 2)
        if main[a] & main[b] or (documents[a].topic in _ONE_AFFAIR and (main[a] & events[b] or main[b] & events[a]))
    ]
    stories = components(len(documents), *np.array(pairs, np.int64).reshape(-1, 2).T)
    affairs: dict[int, set[str]] = defaultdict(set)
    for story, own in zip(stories.tolist(), events, strict=True):
        affairs[story] |= own
    return [
        replace(_titled(document), topic=document.story, story=str(story), extra={"affairs": sorted(affairs[story])})
        for document, story in zip(documents, stories.tolist(), strict=True)
    ]
