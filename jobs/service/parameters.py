"""Query parameters that several routes take, with their bounds."""

from typing import Annotated, Any

from fastapi import Depends, Query

Words = Annotated[str | None, Query(max_length=500)]
Limit = Annotated[int, Query(ge=0, le=500)]


async def _search(
    q: Words = None,
    since: Words = None,
    until: Words = None,
    timezone: Words = None,
    source: Words = None,
    lang: Words = None,
    participant: Words = None,
    place: Words = None,
    meaning: bool = False,
    all: bool = False,
    limit: Limit = 20,
) -> dict[str, Any]:
    period = {"since": since, "until": until, "timezone": timezone, "all_time": all}
    filters = {"source": source, "lang": lang, "participant": participant, "place": place}
    return period | filters | {"meaning": meaning, "words": q, "limit": limit}


# The arguments of `Index.events` and `Index.stories`.
Search = Annotated[dict[str, Any], Depends(_search)]
