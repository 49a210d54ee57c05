"""Indexes as releases wrote them. `FORMAT.duckdb.xz` is the file, and `FORMAT.json.xz` what its views showed."""

import json
import lzma
from pathlib import Path

from jobs.cli.output import to_json

FOLDER = Path(__file__).parent
# Still in the inbox when the file was closed, and a report of an event that the index holds.
WAITING = {
    "id": "waiting",
    "source": "Skerrow Packet",
    "lang": "en",
    "published": "2026-03-02T09:00:00Z",
    "title": "Cargo ship rams Gaskarth swing bridge",
    "text": "The Marit Solvang, a cargo ship, struck the Gaskarth swing bridge in Port Averly on Monday morning."
    " Nobody at its owner's office would comment.",
}


def formats():
    return sorted(int(path.name.partition(".")[0]) for path in FOLDER.glob("*.duckdb.xz"))


def unpacked(version, folder):
    path = folder / "released.duckdb"
    path.write_bytes(lzma.decompress((FOLDER / f"{version}.duckdb.xz").read_bytes()))
    return path


def recorded(version):
    return json.loads(lzma.decompress((FOLDER / f"{version}.json.xz").read_bytes()))


def shown(index, relation, columns=None):
    """The rows of a view or table macro as JSON values, in a fixed order."""
    table = index.sql(f"FROM {relation}")
    rows = (table.select(columns) if columns else table).to_pylist()
    return [json.loads(row) for row in sorted(map(to_json, rows))]
