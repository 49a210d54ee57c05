"""Puts a corpus through a temporary index, as a user would, and reads back what was stored."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from indexer.article import Article
from indexer.errors import CorefeedError
from indexer.index import Index
from jobs.evaluation.alignment import Alignment, Found
from jobs.evaluation.corpus import Document
from jobs.evaluation.measures import ATTRIBUTES
from jobs.evaluation.stream import Order, blind_stream, choose_order

STREAMED = "streamed"
_SHUFFLES = 3
_STORED_MENTIONS = f"""
    SELECT external_id, start_char, end_char, event_id, mention_id, sentence, sentence_start, {", ".join(ATTRIBUTES)}
    FROM mentions JOIN articles USING (article_id)
    WHERE field = 'text' AND external_id IN (SELECT unnest(?::VARCHAR[])) ORDER BY mention_id
"""


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How a corpus is put through the index."""

    raw: bool = False
    # By default a dated corpus goes in once, oldest first, and any other is shuffled three times.
    order: Order | None = None
    runs: int | None = None
    recluster: bool = True
    # Each of these adds a stage, which reclusters a copy of the streamed index.
    without_graph: bool = False
    accurate: bool = False
    distractors: Sequence[Article] = ()

    def seeds(self, documents: Sequence[Document]) -> range:
        return range(self.runs or (_SHUFFLES if choose_order(documents, self.order) == "shuffled" else 1))

    def reclusterings(self) -> dict[str, tuple[bool, bool]]:
        """For each stage after the first: with the graph step, and with the cross-encoder."""
        stages = {
            "reclustered, no graph": (self.without_graph, (False, False)),
            "reclustered": (self.recluster, (True, False)),
            "reclustered, accurate": (self.accurate, (True, True)),
        }
        return {name: settings for name, (is_wanted, settings) in stages.items() if is_wanted}


def run_stages(
    documents: Sequence[Document],
    protocol: Protocol,
    open_index: Callable[[Path], Index] = Index,
    progress: Callable[[float, str], None] = lambda share, note: None,
) -> dict[str, list[Alignment]]:
    """For each stage, what every run stored. `progress` is told the share that is done."""
    stages: dict[str, list[Alignment]] = {}
    seeds = protocol.seeds(documents)
    for seed in seeds:

        def report(share: float, note: str, seed: int = seed) -> None:
            progress((seed + share) / len(seeds), f"run {seed + 1} of {len(seeds)}, {note}")

        order = choose_order(documents, protocol.order)
        articles, places = blind_stream(documents, protocol.distractors, order=order, raw=protocol.raw, seed=seed)
        with closing(indexed_stages(articles, protocol, open_index, report)) as indexed:
            for stage, index in indexed:
                _refuse_rejects(index, documents, places)
                alignment = Alignment(documents, _stored_mentions(index, places), raw=protocol.raw)
                stages.setdefault(stage, []).append(alignment)
    return stages


def indexed_stages(
    articles: list[Article],
    protocol: Protocol,
    open_index: Callable[[Path], Index],
    progress: Callable[[float, str], None],
) -> Generator[tuple[str, Index], None, None]:
    """The index as each stage leaves it, until the next is asked for."""
    reclusterings = protocol.reclusterings()

    def reclustered(index: Index, stage: str) -> tuple[str, Index]:
        progress(0.8, "reclustering")
        graph, accurate = reclusterings[stage]
        index.recluster(graph=graph, accurate=accurate)
        return stage, index

    with tempfile.TemporaryDirectory(prefix="corefeed-evaluate-") as folder:
        copies = {stage: Path(folder, f"copy-{number}.duckdb") for number, stage in enumerate(list(reclusterings)[1:])}
        with open_index(Path(folder, "index.duckdb")) as index:
            index.add(articles, progress=lambda so_far: progress(0.8 * so_far.records / len(articles), "indexing"))
            yield STREAMED, index
            for path in copies.values():
                index.backup(path)
            yield from (reclustered(index, stage) for stage in reclusterings if stage not in copies)
        for stage, path in copies.items():
            with open_index(path) as index:
                yield reclustered(index, stage)


def _refuse_rejects(index: Index, documents: Sequence[Document], places: dict[str, int]) -> None:
    for rejected in index.sql("SELECT position, reason FROM rejects").to_pylist():
        if (place := places.get(str((rejected["position"] or 0) - 1))) is not None:
            raise CorefeedError(f"the index refused the document {documents[place].id}: {rejected['reason']}")


def _stored_mentions(index: Index, places: dict[str, int]) -> Iterator[tuple[int, Found]]:
    for row in index.sql(_STORED_MENTIONS, [list(places)]).to_pylist():
        place, start, end = places[row.pop("external_id")], row.pop("start_char"), row.pop("end_char")
        attributes = {name: row.pop(name) for name in ATTRIBUTES}
        yield place, Found(start, end, attributes=attributes, **row)
