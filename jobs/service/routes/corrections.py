"""Evidence for links, and corrections to them."""

from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from jobs.cli.output import to_json
from jobs.service.access import ToCorrect, ToRead
from jobs.service.answers import Json, described_as
from jobs.service.parameters import Limit
from jobs.service.schemas.events import Event
from jobs.service.schemas.evidence import Correction, Explanation, Matches
from jobs.service.schemas.upkeep import Problem

router = APIRouter(tags=["evidence and corrections"])
_CONFLICT: dict[int | str, dict[str, Any]] = {409: {"model": Problem, "description": "It contradicts a correction"}}


class Text(BaseModel, extra="forbid"):
    text: str = ""
    title: str | None = None
    published: str | None = None


class Merge(BaseModel, extra="forbid"):
    events: tuple[int, int]
    note: str | None = None


class Split(BaseModel, extra="forbid"):
    mentions: Annotated[list[int], Field(min_length=1, max_length=10_000)]
    note: str | None = None


class Move(Split):
    event: int


class StoryMerge(BaseModel, extra="forbid"):
    stories: tuple[int, int]
    note: str | None = None


class ArticleMove(BaseModel, extra="forbid"):
    articles: list[int]
    story: int | None = None
    note: str | None = None


@router.get("/api/why", response_model=Explanation)
def why(service: ToRead, a: int, b: int) -> Json:
    """Why two mentions are in one event, or are not."""
    return Json(service.index.why(a, b))


@router.post("/api/match", response_model=Matches)
def match(service: ToRead, pasted: Text) -> Json:
    """Which known events a text mentions. It is not stored."""
    return Json(service.index.match(pasted.text, title=pasted.title, published=pasted.published or None))


@router.post("/api/merge", response_model=Correction, status_code=201, responses=_CONFLICT)
def merge(service: ToCorrect, request: Request, wanted: Merge) -> Json:
    """Make two events one, for good. The author is the token's name."""
    return Json(service.index.merge(*wanted.events, author=request.state.grant.name, note=wanted.note), 201)


@router.post("/api/split", response_model=Correction, status_code=201, responses=_CONFLICT)
def split(service: ToCorrect, request: Request, wanted: Split) -> Json:
    """Move mentions out into an event of their own, for good."""
    return Json(service.index.split(wanted.mentions, author=request.state.grant.name, note=wanted.note), 201)


@router.post("/api/move", response_model=Correction, status_code=201, responses=_CONFLICT)
def move(service: ToCorrect, request: Request, wanted: Move) -> Json:
    """Move mentions from their event to another, for good."""
    author = request.state.grant.name
    return Json(service.index.move(wanted.mentions, wanted.event, author=author, note=wanted.note), 201)


@router.post("/api/stories/merge", response_model=Correction, status_code=201)
def merge_stories(service: ToCorrect, request: Request, wanted: StoryMerge) -> Json:
    """Make two stories one, for good."""
    return Json(service.index.merge_stories(*wanted.stories, author=request.state.grant.name, note=wanted.note), 201)


@router.post("/api/stories/move", response_model=Correction, status_code=201)
def move_articles(service: ToCorrect, request: Request, wanted: ArticleMove) -> Json:
    """Move articles of one story to `story`, or without it to a new one, for good."""
    author = request.state.grant.name
    return Json(service.index.move_articles(wanted.articles, wanted.story, author=author, note=wanted.note), 201)


@router.get("/api/events/{event_id}/duplicates", response_model=list[Event])
def list_duplicates(service: ToRead, event_id: int, limit: Limit = 20) -> Json:
    """The events that are likeliest to be the same happening, for a merge."""
    return Json(service.index.duplicates(event_id, limit=limit).to_pylist())


@router.get("/api/corrections", response_model=list[Correction])
def list_corrections(service: ToRead, event: int | None = None) -> Json:
    """Newest first."""
    return Json(service.index.corrections(event).to_pylist())


@router.get("/api/corrections/export", response_class=Response, responses=described_as("application/x-ndjson"))
def export_corrections(service: ToRead) -> Response:
    """The corrections in force as a labelled corpus."""
    lines = "".join(f"{to_json(document)}\n" for document in service.index.export_corrections())
    return Response(lines, media_type="application/x-ndjson")


@router.delete("/api/corrections/{correction_id}", response_model=Correction, responses=_CONFLICT)
def undo(service: ToCorrect, request: Request, correction_id: int) -> Json:
    """Withdraw a correction, and put its mentions or articles back."""
    return Json(service.index.undo(correction_id, author=request.state.grant.name))
