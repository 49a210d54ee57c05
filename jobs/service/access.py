"""Every request needs a token, and every route names the scope that it needs.

There are no cookies and no CORS. A browser therefore holds nothing that another site could make it send,
whether by a form, a script or a rebound DNS name.
"""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Send
from starlette.types import Scope as Connection

from jobs.service.service import Service
from jobs.service.tokens import Grant, Scope, Tokens

# The page's own files hold no data; it asks for that with its token.
OPEN_PATHS = ("/healthz", "/", "/favicon.ico")
OPEN_FOLDER = "/static/"

SAFETY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Gate:
    """Turns strangers away before any of their body is read."""

    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self._app, self._tokens = app, tokens

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        if connection["type"] != "http":
            return await self._app(connection, receive, send)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in SAFETY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request, path = Request(connection), connection["path"]
        request.state.grant = grant = grant_of(request, self._tokens)
        is_open = request.method in ("GET", "HEAD") and (path in OPEN_PATHS or path.startswith(OPEN_FOLDER))
        if grant or is_open:
            return await self._app(connection, receive, send_safely)
        detail = "a valid token is needed: send the header 'Authorization: Bearer TOKEN'"
        refusal = JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        return await refusal(connection, receive, send_safely)


def grant_of(request: Request, tokens: Tokens) -> Grant | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        # Feed readers and EventSource cannot set a header. An address can only ever read.
        token = request.query_params.get("token", "") if request.method in ("GET", "HEAD") else ""
    return tokens.check(token.strip()) if token else None


def _needing(scope: Scope) -> Callable[..., Any]:
    async def service(request: Request, _: Annotated[Any, Depends(HTTPBearer(auto_error=False))]) -> Service:
        grant = request.state.grant
        if grant is None or not grant.scope.allows(scope):
            raise HTTPException(403, f"this needs a token with the scope '{scope}'")
        return request.app.state.service

    return service


# A route gets the service through one of these, so it cannot forget to name a scope.
ToRead = Annotated[Service, Depends(_needing(Scope.READ))]
ToCorrect = Annotated[Service, Depends(_needing(Scope.CORRECT))]
ToAdminister = Annotated[Service, Depends(_needing(Scope.ADMIN))]
