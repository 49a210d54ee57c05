"""Which documents train the default model, and for what. No test split is read here."""

from functools import partial
from pathlib import Path

from jobs.evaluation.corpus import Document, read_corpus
from jobs.evaluation.labelled_stream import is_labelled_stream, read_stream
from jobs.training import story_sources
from jobs.training.sources import Source, draw
from jobs.training.story_markup import read_stories
from jobs.training.thesaurus import word_lists

LABELS = Path(__file__).parent / "labels"
# Each period of real news: its weight in fitting the linker, and whether it is kept from the encoder's event head.
_PERIODS = {
    "autumn2018": (1.5, False),
    "spring2019": (3.0, True),
    "winter2020": (3.0, True),
    "spring2020": (1.5, False),
    "march1987": (1.8, True),
    "april1987": (0.8, False),
    "results1987": (0.8, True),
    "guns2015": (0.3, False),
    "wikinews": (0.3, False),
}
_TEMPLATES = "results1987"
_TUNING_PERIODS = ("summer2020", "dutch2019")
_OWN_WEIGHT = 4.0
_TUNING_SHARE, _FEWEST_STORIES_TO_TUNE = 0.15, 40


def stories(part: str) -> list[Document]:
    """The model-labelled stories: a tenth for `dev`, a twentieth for `test`, the rest for `train`."""

    def part_of(document: Document) -> str:
        number = draw(f"part of {document.story}")
        return "dev" if number < 0.1 else "test" if number < 0.15 else "train"

    return [document for document in read_stories() if part_of(document) == part]


def is_held_out(document: Document) -> bool:
    """Whether a paragraph of WEC-Eng is on one of the half of its events that are reported on."""
    return draw(f"held out {document.mentions[0].event}") < 0.5


def _read(corpora: Path, name: str) -> list[Document]:
    return read_corpus(corpora / f"{name}.jsonl.gz")


def _meantime(corpora: Path) -> list[Document]:
    documents = [d for lang in ("en", "nl") for d in _read(corpora, f"meantime/{lang}") if d.topic == "apple"]
    for document in documents:
        # An article and its translation make a story.
        document.story = document.id.partition("_")[2]
    return documents


def public_sources(corpora: Path) -> list[Source]:
    read, meantime = partial(_read, corpora), _meantime(corpora)
    english, dutch = ({m.event for d in meantime if d.lang == lang for m in d.mentions} for lang in ("en", "nl"))
    for mention in (mention for document in meantime for mention in document.mentions):
        # Most translations of a mention were never linked to it, and must not be taught as other events.
        mention.labels["unlinked"] = mention.event not in english & dutch
    # The incidents of the last quarter of 2016 are kept for testing.
    gun_violence = [d for d in read("gvc/train") if not "2016-10" <= (d.published or "") < "2017-01"]
    wec = [document for document in read("wec/dev") if not is_held_out(document)]
    return [
        Source(
            "ecbplus", read("ecbplus/train"), "all", linker_share=0.7, weight=2.6, twin_share=0.2, group_by_topic=True
        ),
        Source("ecbplus-dev", read("ecbplus/dev"), linker_share=1, tunes=True),
        Source("eventstoryline", read("eventstoryline/train"), "all", has_chains=False, rate=0.3),
        Source("gvc", gun_violence, "some", linker_share=0.6, weight=1.6, twin_share=0.2, rate=0.6),
        Source("meantime", meantime, "all", linker_share=0.5, weight=0.3),
        Source("wec", wec, "some", linker_share=1, weight=0.6),
    ]


def news_sources(news: Path, streams: Path | None) -> list[Source]:
    """The bundled labels on the news in this folder, with any labels of the same periods in `streams`."""
    sources = []
    for name, (weight, is_kept) in _PERIODS.items():
        paths = [LABELS / f"{name}.jsonl.gz", *(streams.glob(f"{name}.jsonl") if streams else ())]
        paths += sorted(LABELS.glob(f"{name}.*.jsonl.gz"))
        sources.append(
            Source(
                name,
                read_stream(paths, news),
                linker_share=float(is_kept),
                weight=weight,
                is_stream=True,
                also_young=name == _TEMPLATES,
            )
        )
    for path in (path for name in _TUNING_PERIODS for path in (streams.glob(f"{name}.jsonl") if streams else ())):
        sources.append(Source(path.stem, read_stream([path], news), is_stream=True, tunes=True))
    return sources


def bundled_sources() -> list[Source]:
    invented = stories("train")
    return [
        Source("stories", invented, "all", linker_share=0.5, weight=2.7, twin_share=0.4, also_short=True, rate=0.5),
        Source("dutch", read_corpus(LABELS / "invented-dutch.jsonl.gz"), linker_share=0.6, weight=0.8, twin_share=0.3),
        Source("periods", read_corpus(LABELS / "invented-periods.jsonl.gz"), linker_share=1, weight=1.2),
        Source("subjects", read_corpus(LABELS / "invented-subjects.jsonl.gz"), has_chains=False),
        Source("thesaurus", word_lists(), "some", has_chains=False),
    ]


def sources_of_stories(corpora: Path, news: Path, *, bundled: bool = True) -> list[story_sources.StorySource]:
    ecb, ecb_dev = (_read(corpora, f"ecbplus/{part}") for part in ("train", "dev"))
    sources = story_sources.from_corpora(ecb, ecb_dev, _meantime(corpora)) + story_sources.from_news(news)
    return sources + (story_sources.bundled(stories("train"), stories("dev")) if bundled else [])


def unseen_stories() -> Source:
    return Source("stories-dev", stories("dev"), linker_share=1)


def own_sources(paths: list[Path], news: Path | None, *, teach_encoder: bool = True) -> list[Source]:
    """A corpus that has stories enough keeps some of them to tune on."""
    sources = []
    for number, path in enumerate(paths):
        name, weight = f"{number}-{path.name}", _OWN_WEIGHT / len(paths)
        if is_labelled_stream(path):
            sources.append(Source(name, read_stream([path], news), linker_share=1, weight=weight, is_stream=True))
            continue
        source = Source(name, read_corpus(path), linker_share=0.5 if teach_encoder else 1, weight=weight)
        named = {document.story for document in source.documents}
        if len(named) >= _FEWEST_STORIES_TO_TUNE and None not in named:
            kept = {story for story in named if draw(f"tunes {story}") < _TUNING_SHARE}
            held = [document for document in source.documents if document.story in kept]
            source.documents = [document for document in source.documents if document.story not in kept]
            sources.append(Source(f"{name}-tuning", held, linker_share=1, tunes=True))
        sources.append(source)
    return sources
