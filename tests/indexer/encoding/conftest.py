import pytest

from indexer.engine.worker import Worker
from indexer.model.bundle import ModelBundle


@pytest.fixture(scope="session")
def worker():
    return Worker(ModelBundle.default(), "cpu")
