"""Which documents train the default model, and for what. Nothing that is reported on is read here."""

from pathlib import Path

from jobs.evaluation.corpus import Document, read_corpus
from jobs.evaluation.labelled_stream import is_labelled_stream, read_stream
from jobs.training.sources import Source, draw
from jobs.training.story_markup import read_stories
from jobs.training.thesaurus import word_lists

LABELS = Path(__file__).parent / "labels"
# Each period of real news, and whether it is kept from the encoder's event head.
_PERIODS = {
    "autumn2018": False,
    "spring2019": True,
    "winter2020": True,
    "spring2020": False,
    "march1987": True,
    "april1987": False,
    "guns2015": False,
    "wikinews": False,
}


def stories(part: str) -> list[Document]:
    """The model-labelled stories: a tenth for `dev`, a twentieth for `test`, the rest for `train`."""

    def part_of(document: Document) -> str:
        number = draw(f"part of {document.story}")
        return "dev" if number < 0.1 else "test" if number < 0.15 else "train"

    return [document for document in read_stories() if part_of(document) == part]


def is_held_out(document: Document) -> bool:
    """Whether a paragraph of WEC-Eng is on one of the half of its events that are reported on."""
    return draw(f"held out {document.mentions[0].event}") < 0.5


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
    # The incidents of the last quarter of 2016 are kept for testing.
    gun_violence = [d for d in read("gvc/train") if not "2016-10" <= (d.published or "") < "2017-01"]
    wec = [document for document in read("wec/dev") if not is_held_out(document)]
    return [
        Source("ecbplus", read("ecbplus/train"), "all", linker_share=0.7, twin_share=0.2, group_by_topic=True),
        Source("eventstoryline", read("eventstoryline/train"), "all", has_chains=False, rate=0.3),
        Source("gvc", gun_violence, "some", linker_share=0.6, rate=0.6),
        Source("meantime", meantime, "all", linker_share=0.5),
        Source("wec", wec, "some", linker_share=1),
    ]


def news_sources(news: Path, streams: Path | None) -> list[Source]:
    """The bundled labels on the news in this folder, with any labels of the same periods in `streams`."""
    sources = []
    for name, is_kept in _PERIODS.items():
        paths = [LABELS / f"{name}.jsonl.gz", *(streams.glob(f"{name}.jsonl") if streams else ())]
        sources.append(Source(name, read_stream(paths, news), linker_share=float(is_kept), is_stream=True))
    return sources


def bundled_sources() -> list[Source]:
    return [
        Source("stories", stories("train"), "all", linker_share=0.5, twin_share=0.5, rate=0.5),
        Source("dutch", read_corpus(LABELS / "invented-dutch.jsonl.gz"), linker_share=0.6),
        Source("thesaurus", word_lists(), "some", has_chains=False),
    ]


def own_sources(paths: list[Path], news: Path | None) -> list[Source]:
    return [
        Source(f"{number}-{path.name}", read_stream([path], news), linker_share=1, is_stream=True)
        if is_labelled_stream(path)
        else Source(f"{number}-{path.name}", read_corpus(path))
        for number, path in enumerate(paths)
    ]
