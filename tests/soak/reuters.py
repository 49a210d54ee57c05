"""What the soaks of the service share."""

import gzip
import json
import sys
from itertools import count
from pathlib import Path

ARCHIVE = Path(__file__).parents[3] / "shared" / "data" / "news" / "reuters21578.jsonl.gz"


def stories(archive=ARCHIVE):
    """The archive's distinct stories without end. Each later pass has new ids, and is a year on."""
    if not Path(archive).exists():
        sys.exit(f"{archive} is absent: name a gzipped JSON Lines file of articles with --archive")
    for lap in count():
        seen = set()
        with gzip.open(archive, "rt") as lines:
            for story in map(json.loads, lines):
                key = hash(" ".join(f"{story['title']} {story['text']}".split()))
                if key not in seen:
                    seen.add(key)
                    published = f"{int(story['published'][:4]) + lap}{story['published'][4:]}"
                    yield story | {"id": f"{story['id']}-{lap}", "published": published}


def percentile(values, share):
    return sorted(values)[int(share * (len(values) - 1))] if values else float("nan")


def miscounted(service, expected, column="external_id"):
    """The expected values of the column that are missing, and those that several articles have."""
    [found] = service.sql(
        f"SELECT list(name) AS names, list(name) FILTER (n > 1) AS doubled"
        f" FROM (SELECT {column} AS name, count(*) AS n FROM articles GROUP BY ALL)"
    )
    return sorted(set(expected) - set(found["names"] or [])), found["doubled"] or []


def conclude(figures, checks):
    """Print both, and exit with 1 unless every check holds."""
    print(json.dumps(figures, indent=1))
    for name, holds in checks.items():
        print("ok    " if holds else "FAILED", name)
    sys.exit(0 if all(checks.values()) else 1)
