"""Evidence for links, and corrections to them."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from jobs.cli.output import to_json
from jobs.service.access import ToCorrect, ToRead
from jobs.service.answers import Json

router = APIRouter(tags=["evidence and corrections"])


class Text(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = ""
    title: str | None = None
    published: str | None = None


class Merge(BaseModel):
    model_config = ConfigDict(extra="forbid")

    events: tuple[int, int]
    note: str | None = None


class Split(BaseModel):
    model_config = ConfigDict(extra="forbid")

    mentions: Annotated[list[int], Field(min_length=1, max_length=10_000)]
    note: str | None = None


class Move(Split):
    event: int


@router.get("/api/why")
def why(service: ToRead, a: int, b: int) -> Json:
    """Why two mentions are in one event, or are not."""
    return Json(service.index.why(a, b))


@router.post("/api/match")
def match(service: ToRead, pasted: Text) -> Json:
    """Which known events a text mentions. It is not stored."""
    return Json(service.index.match(pasted.text, title=pasted.title, published=pasted.published or None))


@router.post("/api/merge", status_code=201, responses={409: {"description": "It contradicts a correction"}})
def merge(service: ToCorrect, request: Request, wanted: Merge) -> Json:
    """Make two events one, for good. The author is the token's name."""
    return Json(service.index.merge(*wanted.events, author=request.state.grant.name, note=wanted.note), 201)


@router.post("/api/split", status_code=201, responses={409: {"description": "It contradicts a correction"}})
def split(service: ToCorrect, request: Request, wanted: Split) -> Json:
    """Move mentions out into an event of their own, for good."""
    return Json(service.index.split(wanted.mentions, author=request.state.grant.name, note=wanted.note), 201)


@router.post("/api/move", status_code=201, responses={409: {"description": "It contradicts a correction"}})
def move(service: ToCorrect, request: Request, wanted: Move) -> Json:
    """Move mentions from their event to another, for good."""
    author = request.state.grant.name
    return Json(service.index.move(wanted.mentions, wanted.event, author=author, note=wanted.note), 201)


@router.get("/api/corrections")
def list_corrections(service: ToRead, event: int | None = None) -> Json:
    """Newest first."""
    return Json(service.index.corrections(event).to_pylist())


@router.get("/api/corrections/export", responses={200: {"content": {"application/x-ndjson": {}}}})
def export_corrections(service: ToRead) -> Response:
    """The corrections in force as a labelled corpus."""
    lines = "".join(f"{to_json(document)}\n" for document in service.index.export_corrections())
    return Response(lines, media_type="application/x-ndjson")


@router.delete("/api/corrections/{correction_id}")
def undo(service: ToCorrect, correction_id: int) -> Json:
    """Withdraw a correction, and put its mentions back."""
    return Json(service.index.undo(correction_id))
