"""The routes. They are the pages' own, and no public interface."""

import logging
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, Depends, FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError

from isqa_bench_registry.errors import IsqaError, describe

from .guard import MOST_A_SECOND, MOST_BYTES, OwnSiteOnly, Rates
from .host import Host
from .ledger import Person
from .task import Refused, Task

log = logging.getLogger(__name__)

_Count = Annotated[int, Query(ge=0, le=10**6)]


@dataclass(frozen=True)
class Site:
    """With a `lobby`, anyone who has its token may take a seat. An empty token is anyone's."""

    hosts: Sequence[Host]
    lobby: str | None
    names: Collection[str]
    url: str | None = None


def make_app(site: Site) -> FastAPI:
    # The pages that describe an API would load scripts from other hosts.
    app, rates = FastAPI(openapi_url=None, max_body_size=MOST_BYTES), Rates()
    app.add_middleware(OwnSiteOnly, hosts=site.names, url=site.url)
    app.add_exception_handler(IsqaError, _fault)
    for kind in (ValidationError, RequestValidationError):
        app.add_exception_handler(kind, _malformed)
    for game, package in {e.design.task.game: e.design.task.package for e in site.hosts}.items():
        app.mount(f"/static/{game}", StaticFiles(packages=[(package, "static")]))
    app.mount("/static", StaticFiles(packages=[(Task.package, "static")]))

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
        raise HTTPException(403, "Open the whole link that you were given, with its token.")

    Visitor = Annotated[tuple[Host, Person] | None, Depends(admitted)]

    @app.get("/", dependencies=[Depends(admitted)])
    def page() -> FileResponse:
        return FileResponse(Path(__file__).with_name("static") / "index.html")

    @app.get("/api/state")
    def state(visitor: Visitor, place: _Count = 0, since: _Count = 0) -> JSONResponse:
        if not visitor:
            return JSONResponse({"lobby": [each.about for each in site.hosts]})
        host, person = visitor
        return JSONResponse(host.state(person, place, since))

    @app.post("/api/join")
    def join(visitor: Visitor, task: Annotated[str, Body(embed=True)]) -> dict[str, list[str]]:
        host = next((each for each in site.hosts if each.design.task.name == task), None)
        if visitor or not host:
            raise HTTPException(403, "There is no such seat in the lobby.")
        return {"tokens": [each.token for each in host.enrol()]}

    @app.post("/api/move")
    def move(
        visitor: Visitor, body: Annotated[dict[str, Any], Body()], since: _Count = 0
    ) -> JSONResponse:
        if not visitor:
            raise HTTPException(403, "Take a seat first.")
        host, person = visitor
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
