"""Reading news as people have it: files, folders, URLs and Python objects become validated articles."""

from indexer.reading.objects import read_objects
from indexer.reading.options import ReadOptions, ReadTally, parse_column_map
from indexer.reading.sources import read_sources

__all__ = ["ReadOptions", "ReadTally", "parse_column_map", "read_objects", "read_sources"]
