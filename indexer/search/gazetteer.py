"""Towns, regions and countries by name. The data are from GeoNames (CC BY 4.0); jobs/gazetteer.py builds the file."""

from bisect import bisect_left
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from storage.tokenizer import search_terms

FILE = Path(__file__).with_name("gazetteer.parquet")
_SHORT_FORMS = {"saint": "st", "sint": "st", "fort": "ft", "mount": "mt"}


class Place(NamedTuple):
    """A region has no `town`, and a country no `region` either."""

    town: str | None
    region: str | None
    country: str
    latitude: float
    longitude: float
    population: int

    @property
    def name(self) -> str:
        return self.town or self.region or self.country


def name_key(name: str) -> str:
    """The same for "St. Louis" and "Saint Louis", and for "U.S." and "US"."""
    return "".join(_SHORT_FORMS.get(word, word) for word in search_terms(name))


@lru_cache(maxsize=50_000)
def places_called(name: str, *, foreign: bool = True) -> tuple[Place, ...]:
    """Largest first. A city's `foreign` names count only if no place has the name as its own."""
    table, key = _table(), name_key(name)
    keys = table["key"].chunk(0)
    first = end = bisect_left(keys, key, key=pa.StringScalar.as_py)
    while end < len(keys) and keys[end].as_py() == key:
        end += 1
    rows = table[first:end].to_pylist() if end > first else []
    return tuple(
        Place(
            row["town"], row["region"], row["country"], row["latitude"] / 100, row["longitude"] / 100, row["population"]
        )
        for row in [row for row in rows if not row["foreign"]] or (rows if foreign else [])
    )


@cache
def _table() -> pa.Table:
    """Sorted by key, so that loading builds no index. Coordinates are in hundredths of a degree."""
    from pyarrow.parquet import ParquetFile

    return ParquetFile(FILE).read(use_threads=False).combine_chunks()
