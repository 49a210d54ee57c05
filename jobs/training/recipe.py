"""Which documents train, and for what. Nothing that is reported on is read here.

The pair model must learn from vectors of events that the encoder has not been told about, or it would trust them
too much. So each corpus is divided by topic or story: the encoder learns chains from one share, the pair model from
the other. All of it teaches detection.
"""

import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from indexer.batches import Draft
from indexer.errors import CorefeedError
from jobs.evaluation.corpus import Document, read_corpus
from jobs.evaluation.story_split import read_news
from jobs.training.story_markup import read_stories
from jobs.training.thesaurus import word_lists

_IN_BASIL = re.compile("Fox |Huff|New York Times")


@dataclass(slots=True)
class Source:
    name: str
    documents: list[Document]
    every_event_marked: bool = True
    has_chains: bool = True
    pair_share: float = 0.5
    # Its part in fitting the pair model, among look-alikes and without; and the share of its documents that get one.
    weight: float = 4.0
    plain_weight: float = 2.0
    twin_share: float = 0.3
    # The share of its sentences that the encoder sees in one epoch.
    rate: float = 1.0
    # Look-alike stories share a topic, and are of most use side by side.
    group_by_topic: bool = False
    # Whether its text is read again with a teacher: not if it is no news, or a copy of another source.
    is_reread: bool = True

    def group(self, document: Document) -> str:
        first_event = document.mentions[0].event if document.mentions else document.id
        label = document.topic if self.group_by_topic else document.story
        return f"{self.name}:{label or document.topic or first_event}"

    def teaches_pair_model(self, document: Document) -> bool:
        return self.has_chains and _draw(self.group(document)) < self.pair_share


def _draw(name: str) -> float:
    return zlib.crc32(name.encode()) % 1000 / 1000


def stories(part: str) -> list[Document]:
    """The model-labelled stories: a tenth for `dev`, a twentieth for `test`, the rest for `train`."""

    def part_of(document: Document) -> str:
        draw = _draw(f"part of {document.story}")
        return "dev" if draw < 0.1 else "test" if draw < 0.15 else "train"

    return [document for document in read_stories() if part_of(document) == part]


def public_sources(corpora: Path) -> list[Source]:
    def read(name: str) -> list[Document]:
        return read_corpus(corpora / f"{name}.jsonl.gz")

    meantime = [document for lang in ("en", "nl") for document in read(f"meantime/{lang}") if document.topic == "apple"]
    for document in meantime:
        # An article and its translation make a story.
        document.story = document.id.partition("_")[2]
    english, dutch = ({m.event for d in meantime if d.lang == lang for m in d.mentions} for lang in ("en", "nl"))
    for mention in (mention for document in meantime for mention in document.mentions):
        # Most translations of a mention were never linked to it, and must not be taught as other events.
        mention.labels["unlinked"] = mention.event not in english & dutch
    # The rest tunes, since the corpus's dev part is reported on.
    gun_violence = [document for document in read("gvc/train") if _draw(f"tune {document.story}") >= 0.17]
    return [
        Source("ecbplus", read("ecbplus/train"), pair_share=0.7, weight=3, plain_weight=1.5, group_by_topic=True),
        Source("eventstoryline", read("eventstoryline/train"), has_chains=False, rate=0.6, is_reread=False),
        Source("gvc", gun_violence, every_event_marked=False, weight=1.5, plain_weight=0.75, rate=0.5),
        Source("meantime", meantime, pair_share=0),
        Source("wec", read("wec/dev"), every_event_marked=False, pair_share=0, rate=0.2, is_reread=False),
        Source(
            "litbank", read("litbank/all")[::10], every_event_marked=False, has_chains=False, rate=0.2, is_reread=False
        ),
    ]


def public_news(folder: Path) -> list[Draft]:
    """Wikinews and half of AllSides, less the outlets whose articles BASIL may hold too."""
    try:
        wikinews, allsides = (read_news(folder / f"{name}.jsonl.gz") for name in ("wikinews", "allsides"))
    except OSError as error:
        raise CorefeedError(f"Cannot read the news in {folder}: {error}") from error
    kept = (record for record in wikinews + allsides[::2] if not _IN_BASIL.search(record["source"] or ""))
    return [Draft(0, record["title"], record["text"], record["lang"]) for record in kept]


def bundled_sources() -> list[Source]:
    return [
        Source("stories", stories("train"), pair_share=0.4, weight=7, plain_weight=1, twin_share=0.8),
        Source("thesaurus", word_lists(), every_event_marked=False, has_chains=False),
    ]


def own_sources(paths: list[Path]) -> list[Source]:
    return [Source(f"{number}-{path.name}", read_corpus(path)) for number, path in enumerate(paths)]
