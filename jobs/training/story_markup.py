"""Read the model-labelled stories, whose inline markup is described in stories/README.md."""

import re
from collections.abc import Iterator
from pathlib import Path

from jobs.evaluation.corpus import Document, GoldEntity, GoldMention

STORIES = Path(__file__).parent / "stories"
_MARK = re.compile(r"\[([^\[\]|]+)(?:\|([^\[\]]*))?\]|\{([^{}|]+)\|([WPT])\}")
_ENTITY_TYPES = {"W": "PARTICIPANT", "P": "LOC", "T": "TIME"}
_SENTIMENTS = {"+": "positive", "-": "negative"}


def read_stories(folder: Path = STORIES) -> list[Document]:
    return [document for path in sorted(folder.glob("*.txt")) for document in _documents(path)]


def _documents(path: Path) -> Iterator[Document]:
    for group_number, group in enumerate(re.split(r"^# ", path.read_text("utf-8"), flags=re.MULTILINE)[1:]):
        kind, *articles = re.split(r"^@ ", group, flags=re.MULTILINE)
        story = f"{path.stem}/{group_number}"
        for number, article in enumerate(articles):
            header, _, marked = article.strip().partition("\n")
            published, lang = header.split()
            document = Document(
                id=f"{story}/{number}", text="", lang=lang, published=published, topic=kind.strip(), story=story
            )
            _unmark(marked, document)
            yield document


def _unmark(marked: str, document: Document) -> None:
    done = 0
    for mark in _MARK.finditer(marked):
        document.text += marked[done : mark.start()]
        start, done = len(document.text), mark.end()
        document.text += mark[1] or mark[3]
        end, flags = len(document.text), (mark[2] or "").split()
        if mark[4]:
            document.entities.append(GoldEntity(start, end, _ENTITY_TYPES[mark[4]]))
        elif flags and flags[0].startswith("^"):
            verb = document.mentions[-min(int(flags[0][1:] or 1), len(document.mentions))]
            verb.parts = [*(verb.parts or [(verb.start, verb.end)]), (start, end)]
            verb.end = end
        else:
            name = next((flag for flag in flags if flag[0].isalnum()), None)
            labels = {
                "prominence": "main" if "!" in flags else "background",
                "realis": "uncertain" if "?" in flags else "certain",
                "sentiment": next((_SENTIMENTS[flag] for flag in flags if flag in _SENTIMENTS), "neutral"),
                "empty": "~" in flags,
            }
            event = f"{document.story}:{name}" if name else f"{document.id}@{start}"
            document.mentions.append(GoldMention(start, end, event, labels=labels))
    document.text += marked[done:]
