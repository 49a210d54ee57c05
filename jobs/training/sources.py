"""A set of labelled documents, and what it can teach."""

import zlib
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import numpy as np

from indexer.batches import Draft
from jobs.evaluation.corpus import Document, GoldMention


@dataclass(slots=True)
class Source:
    name: str
    documents: list[Document]
    # What is marked within `annotated`: every particular happening, every event word of any sort, or only some.
    marks: Literal["particular", "all", "some"] = "particular"
    has_chains: bool = True
    # The linker must learn from event vectors of happenings that the encoder was not told apart, or it would trust
    # them too much. This share of the stories is kept from the encoder's event head for that.
    linker_share: float = 0.5
    weight: float = 1.0  # in fitting the linker
    twin_share: float = 0.0  # of documents that get a made-up look-alike
    also_short: bool = False  # whether the linker also meets its documents as single sentences
    also_young: bool = False  # whether it also meets a stream as a new index does, which knows no template's words
    rate: float = 1.0  # the share of its sentences that the encoder sees in one epoch
    # Look-alike stories share a topic, and are of most use side by side.
    group_by_topic: bool = False
    is_stream: bool = False  # real news, linked from raw text
    tunes: bool = False  # it chooses the thresholds, and teaches nothing

    def group(self, document: Document) -> str:
        first_event = document.mentions[0].event if document.mentions else document.id
        label = document.topic if self.group_by_topic else document.story
        return f"{self.name}:{label or document.topic or first_event}"

    def teaches_linker(self, document: Document) -> bool:
        return self.has_chains and bool(document.mentions) and (self.is_stream or not self.teaches_event_head(document))

    def teaches_event_head(self, document: Document) -> bool:
        return self.has_chains and draw(self.name if self.is_stream else self.group(document)) >= self.linker_share


def draw(name: str) -> float:
    """A number between 0 and 1 that depends on the name alone."""
    return zlib.crc32(name.encode()) % 1000 / 1000


def linkable(document: Document) -> list[GoldMention]:
    kept = (m for m in document.mentions if not m.labels.get("empty") and not m.labels.get("unlinked"))
    return sorted(kept, key=lambda mention: (mention.start, mention.end))


def draft_of(document: Document, article_id: int, mentions: list[GoldMention] | None = None) -> Draft:
    published = datetime.fromisoformat(document.published).replace(tzinfo=UTC) if document.published else None
    body = document.body_start
    spans = None if mentions is None else [(mention.start - body, mention.end - body) for mention in mentions]
    return Draft(article_id, document.text[:body], document.text[body:], document.lang, published, spans)


def in_document(document: Document, offsets: np.ndarray, in_title: np.ndarray) -> np.ndarray:
    """Offsets into the fields of a document's draft, as offsets into its `text`."""
    return offsets + document.body_start * ~in_title
