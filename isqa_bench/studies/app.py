"""The routes. They are the pages' own, and no public interface."""

import logging
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Body, Depends, FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException as AnyHTTPException

from isqa_bench_registry.errors import IsqaError, describe

from .guard import MOST_A_SECOND, MOST_BYTES, OwnSiteOnly, Rates
from .host import Host
from .ledger import Person
from .pages import refusal, seat_page
from .public import PublicUrl
from .task import Refused, Watched

log = logging.getLogger(__name__)

_Count = Annotated[int, Query(ge=0, le=10**6)]
_Claim = Annotated[str, Body(max_length=64)]
_WHOLE_LINK = "This link is cut off or mistyped. Open the whole link that you were given."


@dataclass(frozen=True)
class Site:
    """With a `lobby`, anyone who has its token may take a seat. An empty token is anyone's."""

    hosts: Sequence[Host]
    lobby: str | None
    names: Collection[str]
    url: PublicUrl | None = None


def make_app(site: Site) -> FastAPI:
    # The pages that describe an API would load scripts from other hosts.
    app, rates = FastAPI(openapi_url=None, max_body_size=MOST_BYTES), Rates()
    app.add_middleware(OwnSiteOnly, hosts=site.names, url=site.url)
    root = site.url.path if site.url else ""

    @app.exception_handler(AnyHTTPException)
    def refuse(request: Request, error: AnyHTTPException) -> Response:
        cause = _WHOLE_LINK if error.status_code == 404 else error.detail
        return refusal(request.scope, root, error.status_code, cause)

    app.add_exception_handler(IsqaError, _fault)
    for kind in (ValidationError, RequestValidationError):
        app.add_exception_handler(kind, _malformed)
    for game, package in {e.design.task.game: e.design.task.package for e in site.hosts}.items():
        app.mount(f"/static/{game}", StaticFiles(packages=[(package, "static")]))
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))

    async def admitted(request: Request) -> tuple[Host, Person] | None:
        """A participant, or None for one who may enter the lobby."""
        bearer = request.headers.get("authorization", "").removeprefix("Bearer").strip()
        token = bearer or request.query_params.get("token", "")
        found = next(
            ((each, each.people[token]) for each in site.hosts if token in each.people), None
        )
        if not rates.allows(token if found else request.client and request.client.host):
            raise HTTPException(429, f"At most {MOST_A_SECOND} requests a second are taken.")
        if found or (
            site.lobby is not None and secrets.compare_digest(token.encode(), site.lobby.encode())
        ):
            return found
        raise HTTPException(403, _WHOLE_LINK)

    Visitor = Annotated[tuple[Host, Person] | None, Depends(admitted)]

    def seated(visitor: Visitor) -> tuple[Host, Person]:
        if not visitor:
            raise HTTPException(403, "Take a seat first.")
        return visitor

    def offered(visitor: Visitor, task: Annotated[str, Body()]) -> Host:
        host = next((each for each in site.hosts if each.design.task.name == task), None)
        if visitor or not host:
            raise HTTPException(403, "There is no such seat in the lobby.")
        return host

    Seated = Annotated[tuple[Host, Person], Depends(seated)]
    Offered = Annotated[Host, Depends(offered)]

    @app.get("/", dependencies=[Depends(admitted)])
    def page() -> HTMLResponse:
        return seat_page(root)

    @app.get("/api/state")
    def state(visitor: Visitor, place: _Count = 0, since: _Count = 0) -> JSONResponse:
        if not visitor:
            return JSONResponse({"lobby": [each.about for each in site.hosts]})
        host, person = visitor
        return JSONResponse(host.state(person, place, since))

    @app.post("/api/join")
    def join(host: Offered, claim: _Claim = "") -> dict[str, list[str]]:
        return {"tokens": [each.token for each in host.enrol(claim)]}

    @app.post("/api/claimed")
    def claimed(host: Offered, claim: _Claim) -> dict[str, list[str]]:
        return {"tokens": [each.token for each in host.claimed(claim)]}

    @app.post("/api/watch")
    def watch(seat: Seated, told: Watched) -> dict[str, float]:
        host, person = seat
        return {"seconds": host.watch(person, told)}

    @app.post("/api/move")
    def move(
        seat: Seated, body: Annotated[dict[str, Any], Body()], since: _Count = 0
    ) -> JSONResponse:
        host, person = seat
        message = host.design.task.message.model_validate(body)
        host.take(person, message)
        return JSONResponse(host.state(person, message.place, since))

    return app


def _fault(request: Request, error: Exception) -> JSONResponse:
    """An agent's error may name the word or the question, so only the terminal gets it."""
    if isinstance(error, Refused):
        return JSONResponse({"detail": str(error)}, 409)
    log.error("error: %s", describe(error))
    detail = "The server has a fault, which its terminal shows. Your answers so far are kept."
    return JSONResponse({"detail": detail}, 500)


def _malformed(request: Request, error: Any) -> JSONResponse:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))[:60]
    return JSONResponse({"detail": f"The message is malformed: {place!a}: {first['msg']}."}, 422)
