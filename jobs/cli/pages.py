"""An event, an article, a story or an explanation, laid out for a terminal."""

import sys
from datetime import datetime
from typing import Any

from jobs.cli.output import print_rows
from jobs.cli.terminal import counted, one_line, printable, say

_CONTEXT_CHARS = 160
_TELLING_WEIGHT = 0.2


def print_event(event: dict[str, Any]) -> None:
    print(_bold(one_line(event["title"] or "(no title)")))
    facts = [counted(event[f"{noun}s"], noun) for noun in ("mention", "article", "source")]
    print(_joined(f"Event {event['event_id']}", *facts, _period(event)))
    _print_facts(
        {
            **_card(event),
            "First": _joined(event["first_outlet"], f"article:{event['first_article_id']}"),
            "Story": _story_line(event),
        }
    )
    previous, width = None, max((len(str(mention["mention_id"])) for mention in event["mention_list"]), default=0)
    for mention in event["mention_list"]:
        if mention["article_id"] != previous:
            previous = mention["article_id"]
            print(f"\n{_byline(mention)}")
        print(f"  {mention['mention_id']:>{width}}  {_in_context(mention)}")
    if hidden := event["mentions"] - len(event["mention_list"]):
        say(f"{counted(hidden, 'more mention')}: --limit {event['mentions']} shows them all.")


def print_article(article: dict[str, Any]) -> None:
    print(_bold(one_line(article["headline"] or "(no title)")))
    print(_byline(article))
    _print_facts({"Story": _story_line(article)})
    if article["text"]:
        print(f"\n{printable(article['text'].strip())}")
    print()
    print_rows(
        [
            {"mention": mention["mention_id"], "event": mention["event_id"], "context": _in_context(mention, 40, False)}
            for mention in article["mention_list"]
        ]
    )


def print_story(story: dict[str, Any]) -> None:
    print(_bold(one_line(story["title"] or "(no title)")))
    facts = [counted(story[f"{noun}s"], noun) for noun in ("article", "source")]
    print(_joined(f"Story {story['story_id']}", *facts, _period(story)))
    _print_facts(_card(story))
    for heading, background in (("Timeline, with * for the main events", False), ("Background", True)):
        if events := [event for event in story["timeline"] if event["background"] == background]:
            print(f"\n{heading}")
            print_rows(list(map(_timeline_row, events)))
    for article in story["article_list"]:
        print(f"\n{_byline(article)}\n  {one_line(article['title'] or '(no title)')}")
    if hidden := story["articles"] - len(story["article_list"]):
        say(f"{counted(hidden, 'more article')}: --limit {story['articles']} shows them all.")


def print_why(found: dict[str, Any]) -> None:
    print(_bold(found["verdict"]))
    for mention in (found["a"], found["b"]):
        print(f"\n{_byline(mention)}\n  {mention['mention_id']}  {_in_context(mention)}")
    print()

    def spoke(sign: int) -> str:
        telling = (row for row in found["evidence"] if row["weight"] * sign >= _TELLING_WEIGHT)
        return ", ".join(f"{row['name']} ({row['weight']:+.1f})" for row in telling) or "nothing much"

    if found["score"] is not None:
        _print_facts({"Score": f"{found['score']:.2f}", "For": spoke(1), "Against": spoke(-1)})
        print_reasons(found["evidence"])
    if closest := found["closest"]:
        _print_facts(
            {"Closest": "mentions {mention_a} and {mention_b} of these events score {score:.2f}".format(**closest)}
        )
    for correction in found["corrections"]:
        made = f"{correction['kind']} {correction['correction_id']} on {correction['made']:%Y-%m-%d}"
        _print_facts({"By hand": _joined(made, correction["author"], correction["note"])})
    if found["path"]:
        print()
        print_rows(
            [
                {"from": step["mention_a"], "to": step["mention_b"], "score": step["score"], "rule": step["rule"]}
                | {"context": _in_context(step["to"], 40, False)}
                for step in found["path"]
            ]
        )


def print_reasons(evidence: list[dict[str, Any]]) -> None:
    for row in evidence:
        if row["reason"]:
            print(f"  {row['name'].capitalize()}: {one_line(row['reason'])}")


def time_text(moment: datetime | None, precision: str | None) -> str | None:
    """No more exact than it is known."""
    return str(moment)[: {"year": 4, "month": 7, "day": 10}.get(precision or "", 16)] if moment else None


def _card(row: dict[str, Any]) -> dict[str, Any]:
    where = dict.fromkeys(filter(None, [*row["places"], row["region"], row["country"]]))
    return {"Who": ", ".join(row["participants"]), "Where": ", ".join(where), "When": row["happened"]}


def _timeline_row(event: dict[str, Any]) -> dict[str, Any]:
    title = f"{'* ' * event['major']}{event['title'] or '(no title)'}"
    return {"day": event["day"], "event": event["event_id"], "articles": event["story_articles"], "title": title}


def _print_facts(facts: dict[str, Any]) -> None:
    for name, fact in facts.items():
        if fact:
            print(f"{name + ':':<9}{one_line(str(fact))}")


def _story_line(row: dict[str, Any]) -> str | None:
    return row["story_id"] and _joined(f"story:{row['story_id']}", row["story_title"])


def _period(row: dict[str, Any]) -> str:
    return " to ".join(dict.fromkeys(str(seen.date()) for seen in (row["first_seen"], row["last_seen"]) if seen))


def _byline(article: dict[str, Any]) -> str:
    when = time_text(article["published"], article["published_precision"])
    copy = article["duplicate_of"] and f"copy of article:{article['duplicate_of']}"
    return _joined(when, article["outlet"], f"article:{article['article_id']}", copy, article["url"])


def _in_context(mention: dict[str, Any], reach: int = _CONTEXT_CHARS, styled: bool = True) -> str:
    sentence = mention["sentence"]
    if sentence is None:
        return "(text forgotten)"
    start, end = (mention[edge] - mention["sentence_start"] for edge in ("start_char", "end_char"))
    before = ("…" if start > reach else "") + sentence[max(0, start - reach) : start]
    after = sentence[end : end + reach] + ("…" if len(sentence) > end + reach else "")
    phrase = f"[{one_line(sentence[start:end])}]"
    return one_line(before + phrase + after).replace(phrase, _bold(phrase) if styled else phrase)


def _joined(*parts: str | None) -> str:
    return one_line(" · ".join(filter(None, parts)))


def _bold(text: str) -> str:
    return f"\x1b[1m{text}\x1b[0m" if sys.stdout.isatty() else text
