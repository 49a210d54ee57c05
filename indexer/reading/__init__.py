"""Reading news as people have it: files, folders, URLs and Python objects become validated articles."""

from indexer.reading.objects import read_objects
from indexer.reading.options import ReadOptions, ReadTally
from indexer.reading.sources import read_sources

__all__ = ["ReadOptions", "ReadTally", "read_objects", "read_sources"]
