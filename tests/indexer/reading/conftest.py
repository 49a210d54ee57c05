import pytest

from indexer.reading import ReadOptions, ReadTally, read_sources
from jobs.cli.ingest import as_flag


@pytest.fixture
def shared_data(shared):
    return shared / "data"


@pytest.fixture
def tally():
    return ReadTally()


@pytest.fixture
def read(tmp_path, tally):
    """Save the content under a name and read it back."""

    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_sources([path], ReadOptions(**options, spell=as_flag), tally))

    return read
