"""Corrections as a labelled corpus, in the format that `corefeed train` and `corefeed evaluate` read."""

from collections import defaultdict
from typing import Any

from indexer.workspace import Workspace
from storage.corrections import corrected_mentions


def corrected_documents(workspace: Workspace) -> list[dict[str, Any]]:
    """An article for each that a correction in force names. Only the named mentions count as annotated."""
    with workspace.store.read() as session:
        of_article = defaultdict(list)
        for mention in corrected_mentions(session):
            of_article[mention["article_id"]].append(mention)
        columns = "article_id, title, text, lang, published, url"
        articles = session.by_article("articles", columns, list(of_article)).sort_by("article_id").to_pylist()
    return [_document(article, of_article[article["article_id"]]) for article in articles]


def _document(article: dict[str, Any], mentions: list[dict[str, Any]]) -> dict[str, Any]:
    heading = f"{article['title']}\n" if article["title"] else ""
    labelled = [
        {
            "start": mention["start_char"] + (shift := 0 if mention["in_title"] else len(heading)),
            "end": mention["end_char"] + shift,
            "event": f"event-{mention['event_id']}",
            "correction": mention["correction_id"],
        }
        for mention in mentions
    ]
    return {
        "id": f"article-{article['article_id']}",
        "lang": article["lang"],
        "published": article["published"] and article["published"].isoformat(),
        "url": article["url"],
        "topic": "corrections",
        "text": heading + (article["text"] or ""),
        "annotated": [[mention["start"], mention["end"]] for mention in labelled],
        "mentions": labelled,
    }
