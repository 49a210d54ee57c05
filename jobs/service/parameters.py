"""Query parameters that several routes take, with their bounds."""

from typing import Annotated

from fastapi import Query

Words = Annotated[str | None, Query(max_length=500)]
Limit = Annotated[int, Query(ge=0, le=500)]
