"""What passes between the store's side of the index and the engine's."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pyarrow as pa

from indexer.errors import UsageError

if TYPE_CHECKING:
    from scipy import sparse

_MOST_ACTORS = 512

# Mentions are named by article and ordinal here, because they get their ids only when committed.
ENCODINGS = pa.schema(
    [("article_id", pa.int64()), ("lang", pa.string()), ("signature", pa.binary()), ("features", pa.binary())]
)
MENTIONS = pa.schema(
    [
        ("article_id", pa.int64()),
        ("ordinal", pa.int32()),  # 0, 1, 2… in reading order, title first
        ("in_title", pa.bool_()),
        ("start_char", pa.int32()),
        ("end_char", pa.int32()),
        ("sentence_start", pa.int32()),
        ("sentence_end", pa.int32()),
        ("leads", pa.bool_()),  # in the title or the first sentence
        ("salience", pa.float32()),  # the chance that it is the article's main event
        ("prominence", pa.string()),  # main, background
        ("realis", pa.string()),  # certain, uncertain
        ("sentiment", pa.string()),  # positive, negative, neutral
        ("happened", pa.date32()),  # null unless the text names the day
    ]
)
ARGUMENTS = pa.schema(
    [
        ("article_id", pa.int64()),
        ("ordinal", pa.int32()),
        ("role", pa.string()),  # participant, place
        ("start_char", pa.int32()),  # in the same field as the mention
        ("end_char", pa.int32()),
    ]
)
# Each new article's nearest earlier ones; `similarity` is the cosine of their weighted words.
NEIGHBOURS = pa.schema([("article_a", pa.int64()), ("article_b", pa.int64()), ("similarity", pa.float32())])
Place = tuple[bool, int, int]  # whether in the title, and the start and end


@dataclass(slots=True, frozen=True)
class Draft:
    """An admitted article, ready to encode. An id that the engine has seen before replaces that article."""

    article_id: int
    title: str
    text: str
    lang: str | None = None
    published: datetime | None = None
    # With `spans`, those of the text and any `title_spans` are the mentions, and none is detected.
    spans: list[tuple[int, int]] | None = None
    title_spans: list[tuple[int, int]] | None = None
    # Mentions that a correction names. They are mentions whatever the detector says.
    kept: tuple[Place, ...] = ()


class EncodingSource(Protocol):
    """The committed encodings."""

    def signatures(self) -> pa.Table:
        """`article_id, signature` of every article, in any order."""

    def features(self, article_ids: np.ndarray) -> pa.Table:
        """`article_id, features` of those of these articles that exist, in any order."""

    def rescored_pairs(self) -> pa.Table:
        """`mention_a, mention_b, score` of every pair that the cross-encoder has scored."""

    def event_keys(self) -> pa.Table:
        """`event_id, key` of every event that has one."""

    def stale_events(self) -> np.ndarray:
        """The events that have changed or ended since their keys were made."""

    def members(self, event_ids: np.ndarray) -> pa.Table:
        """`event_id, mention_id, article_id, ordinal` of the mentions that make up these events' profiles, by id."""

    def sentences(self, article_ids: np.ndarray, ordinals: np.ndarray) -> pa.Table:
        """`article_id, ordinal, sentence, start, end` of those of these mentions that exist, in any order."""


@dataclass(slots=True)
class Region:
    """Whole events to recluster. Matrices, masks and ties refer to rows of `mentions`."""

    mentions: pa.Table  # mention_id, article_id, ordinal, event_id; sorted by mention_id
    scores: "sparse.csr_array"  # upper triangle: the stored links and near misses, no graph links
    is_loose: np.ndarray  # the others of an event stay together, as one node
    ties: np.ndarray  # (n, 2): these stay together too
    constraints: pa.Table  # mention_a, mention_b, must_link, event_a, event_b; in the region or not


@dataclass(slots=True)
class Repair:
    """What reclustering makes of a region. Labels are not event ids, and of a repeated pair the first row counts."""

    clusters: np.ndarray  # a label for each row
    absorbed: dict[int, int]  # events outside the region that join one of its clusters, with its label
    pairs: pa.Table  # mention_a, mention_b, score, linked: what now holds the loose mentions, and their near misses
    graph_links: pa.Table  # mention_a, mention_b, score: the merges of the graph step
    rescored: pa.Table  # mention_a, mention_b, score: what the cross-encoder scored in this run
    counts: dict[str, int]


@dataclass(slots=True, frozen=True)
class Explanation:
    """A pair's score, and how far each kind of evidence moved its log-odds (above 0 speaks for a link)."""

    score: float
    evidence: dict[str, float]


@dataclass(slots=True, frozen=True)
class Compute:
    """Where the work runs. With `workers` unset, the size of the job decides."""

    workers: int | None = None
    ray_address: str | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.device not in ("auto", "cpu", "cuda"):
            raise UsageError(f"The device must be auto, cpu or cuda, not {self.device!r}.")
        if not 0 <= (self.workers or 0) <= _MOST_ACTORS:
            raise UsageError(f"The number of workers must be between 0 and {_MOST_ACTORS}, not {self.workers}.")
