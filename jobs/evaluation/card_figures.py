"""How often an index's cards have the true day, place and participant: `python -m jobs.evaluation.card_figures …`.

facts INDEX STREAM.jsonl   the events of STREAM.facts.json, in an index of the stream's period
reports DATA               prints the first report of each held-out gun-violence incident, as JSON Lines
incidents INDEX DATA       the main event of each of those reports, against news/gunviolence.incidents.json
"""

import json
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from indexer.index import Index
from indexer.search.gazetteer import name_key
from jobs.evaluation.corpus import numbered_lines
from jobs.evaluation.story_split import Record, split_incidents

# For each measure, whether each case meets it.
Checks = dict[str, list[bool]]

_INCIDENTS = "news/gunviolence.incidents.json"
_RESERVED_FROM = "2016-10"


def fact_checks(index: Index, labels: list[Record], facts: dict[str, Record]) -> Checks:
    """A named event has the card of the event that holds most of its labelled words. With none, it fails."""
    mentions = defaultdict(list)
    query = "SELECT external_id, start_char, end_char, event_id FROM mentions JOIN articles USING (article_id)"
    for row in index.sql(f"{query} WHERE field = 'text' ORDER BY mention_id").to_pylist():
        mentions[row["external_id"]].append(row)
    found: dict[str, Counter[int]] = defaultdict(Counter)
    for label in labels:
        own = (
            row
            for row in mentions[label["id"]]
            if row["start_char"] < label["end"] and label["start"] < row["end_char"]
        )
        found[label["event"]].update({row["event_id"] for row in own})
    checks: Checks = defaultdict(list)
    for name, fact in facts.items():
        card = index.event(found[name].most_common(1)[0][0]) if found[name] else {}
        checks["right day"].append(str(card.get("happened")) == fact["day"])
        for measure, key, names in (
            ("right first place", "place", card.get("places", [])[:1]),
            ("participant among the first two", "who", card.get("participants", [])[:2]),
        ):
            if key in fact:
                checks[measure].append(any(re.search(fact[key], listed) for listed in names))
    return checks


def first_reports(data: Path) -> list[Record]:
    articles, parts = split_incidents(data)
    incidents = json.loads((data / _INCIDENTS).read_bytes())
    first = {article["story"]: article for article in reversed(articles) if article["story"] in incidents}
    held_out = (
        report
        for story, report in first.items()
        if parts[story] == "test" and max(report["published"], incidents[story]["day"]) < _RESERVED_FROM
    )
    return sorted(held_out, key=lambda report: (report["published"], report["id"]))


def incident_checks(index: Index, incidents: dict[str, Record]) -> Checks:
    """An article names its incident in its extra field `story`."""
    checks: Checks = defaultdict(list)
    query = (
        "SELECT extra->>'story' AS story, happened, places FROM articles LEFT JOIN events ON event_id = main_event_id"
    )
    for row in index.sql(query).to_pylist():
        if incident := incidents.get(row["story"]):
            is_right, city = str(row["happened"]) == incident["day"], name_key(incident["city"].partition(" (")[0])
            checks["day right"].append(is_right)
            checks["day wrong"].append(row["happened"] is not None and not is_right)
            checks["city named"].append(any(city in name_key(place) for place in row["places"] or []))
    return checks


def main(arguments: list[str]) -> None:
    match arguments:
        case ["reports", data]:
            sys.stdout.writelines(f"{json.dumps(report)}\n" for report in first_reports(Path(data)))
            return
        case ["facts", path, stream]:
            labels = [json.loads(line) for _, line in numbered_lines(Path(stream))][1:]
            with Index(path, create=False) as index:
                checks = fact_checks(index, labels, json.loads(Path(stream).with_suffix(".facts.json").read_bytes()))
        case ["incidents", path, data]:
            with Index(path, create=False) as index:
                checks = incident_checks(index, json.loads((Path(data) / _INCIDENTS).read_bytes()))
        case _:
            sys.exit(__doc__)
    for measure, met in checks.items():
        print(f"{measure}: {sum(met):,} of {len(met):,}, {sum(met) / len(met):.1%}")


if __name__ == "__main__":
    main(sys.argv[1:])
