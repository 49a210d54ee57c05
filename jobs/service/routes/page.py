"""The web page. Its files hold no data, and so need no token."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse

FOLDER = Path(__file__).parent.parent / "page"
# Not guessed: some systems register .js as plain text, and browsers then refuse the modules.
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# With Trusted Types required and no policy allowed, the browser itself refuses to turn a string into markup.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

router = APIRouter()
_files = {path.relative_to(FOLDER).as_posix(): path for path in FOLDER.rglob("*") if path.suffix in MEDIA_TYPES}


@router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
async def page(request: Request) -> Response:
    return await page_file(request, "index.html")


@router.api_route("/favicon.ico", methods=["GET", "HEAD"], include_in_schema=False)
async def icon(request: Request) -> Response:
    return await page_file(request, "icon.svg")


@router.api_route("/static/{name:path}", methods=["GET", "HEAD"], include_in_schema=False)
async def page_file(request: Request, name: str) -> Response:
    path = _files.get(name)
    if path is None:
        raise HTTPException(404, "the page has no such file")
    headers = {"Cache-Control": "no-cache", "Content-Security-Policy": POLICY}
    answer = FileResponse(path, headers=headers, media_type=MEDIA_TYPES[path.suffix], stat_result=path.stat())
    if request.headers.get("If-None-Match") == answer.headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return answer
