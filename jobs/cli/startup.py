"""What a command's own process can skip at its start and its end. The library leaves its host's process alone."""

import atexit
import gc
import sys
from functools import cache

# With Python's default, a seventh of the time of imports goes to searching them for cycles.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


@cache
def collect_less_garbage() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def load_arrow_without_pandas() -> None:
    """Arrow's first conversion imports pandas if it can, only to see whether the values are that library's."""
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(finder)
