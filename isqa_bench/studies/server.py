"""The web server of `isqa-bench play`. Its routes serve its own pages, and are not a public API."""

import ipaddress
import logging
import secrets
import socket
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, cast

import uvicorn
from fastapi import Body, Depends, FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException as StarletteHTTPException

from isqa_bench_registry.errors import InputError, IsqaError, describe

from ..reports.pages import page
from .guards import (
    MAX_BODY_BYTES,
    MAX_REQUESTS_PER_SECOND,
    PublicUrl,
    RateLimiter,
    SameSiteMiddleware,
    refusal,
)
from .host import Host, ScreenTime
from .ledger import Person
from .task import Refused

log = logging.getLogger(__name__)

_Count = Annotated[int, Query(ge=0, le=10**6)]
_Claim = Annotated[str, Body(max_length=64)]
_BAD_LINK = "This link is cut off or mistyped. Open the whole link that you were given."


class Address:
    """The listening socket, and the links to it.

    It binds at once, so that a port in use is reported before any model loads.

    Attributes:
        local: Whether only this machine can reach the server.
        names: The host names that the server answers to.
    """

    def __init__(self, host: str, port: int, url: str | None) -> None:
        self.url = PublicUrl.parse(url) if url else None
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self.socket = socket.create_server((host, port), family=family)
        except (OSError, OverflowError) as error:
            raise InputError(
                f"cannot listen on {host}, port {port} ({error}). Give another --port or --host."
            ) from error
        bound, port = self.socket.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        name = socket.gethostname() if address.is_unspecified else host
        self.local = address.is_loopback and not url
        self.names = {"localhost", name.lower()}
        direct = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        self._base = self.url.origin + self.url.path if self.url else direct

    def link(self, token: str) -> str:
        """Return the address to open with a participant's token or the lobby's."""
        return f"{self._base}/?token={token}" if token else f"{self._base}/"


@dataclass(frozen=True)
class Site:
    """What the server offers, and under which names.

    Attributes:
        hosts: The studies.
        lobby_token: The token that lets anyone take a seat. It is empty if none is needed, and
            None if there is no lobby.
    """

    hosts: Sequence[Host]
    lobby_token: str | None
    names: Collection[str]
    url: PublicUrl | None = None

    @property
    def root(self) -> str:
        """The path below which browsers reach the server."""
        return self.url.path if self.url else ""


def serve(site: Site, address: Address) -> None:
    """Serve until Ctrl-C. No request is logged, as a log would hold addresses and tokens."""
    config = uvicorn.Config(
        make_app(site),
        access_log=False,
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([address.socket])


def make_app(site: Site) -> FastAPI:
    """Return the application, with its guards, error handlers, static files and routes."""
    # The OpenAPI pages are off, since they would load scripts from other hosts.
    app = FastAPI(openapi_url=None, max_body_size=MAX_BODY_BYTES)
    app.add_middleware(SameSiteMiddleware, hosts=site.names, url=site.url)

    @app.exception_handler(StarletteHTTPException)
    def refuse(request: Request, error: StarletteHTTPException) -> Response:
        cause = _BAD_LINK if error.status_code == 404 else error.detail
        return refusal(request.scope, site.root, error.status_code, cause)

    app.add_exception_handler(IsqaError, _on_error)
    for kind in (ValidationError, RequestValidationError):
        app.add_exception_handler(kind, _on_malformed_message)
    packages = {host.design.task.game: host.design.task.package for host in site.hosts}
    for game, package in packages.items():
        app.mount(f"/static/{game}", StaticFiles(packages=[(package, "static")]))
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    _add_routes(app, site)
    return app


def _admit(request: Request, site: Site, limiter: RateLimiter) -> tuple[Host, Person] | None:
    """Return the participant who sent a request, or None for a visitor who may enter the lobby."""
    bearer = request.headers.get("authorization", "").removeprefix("Bearer").strip()
    token = bearer or request.query_params.get("token", "")
    host = next((host for host in site.hosts if token in host.people), None)
    if not limiter.allows(token if host else request.client and request.client.host):
        raise HTTPException(429, f"At most {MAX_REQUESTS_PER_SECOND} requests a second are taken.")
    if host:
        return host, host.people[token]
    lobby_token = site.lobby_token
    if lobby_token is not None and secrets.compare_digest(token.encode(), lobby_token.encode()):
        return None
    raise HTTPException(403, _BAD_LINK)


def _add_routes(app: FastAPI, site: Site) -> None:
    limiter = RateLimiter()

    async def admit(request: Request) -> tuple[Host, Person] | None:
        # Being async, this runs on the event loop, so the limiter needs no lock.
        return _admit(request, site, limiter)

    Visitor = Annotated[tuple[Host, Person] | None, Depends(admit)]

    def require_participant(visitor: Visitor) -> tuple[Host, Person]:
        if not visitor:
            raise HTTPException(403, "Take a seat first.")
        return visitor

    def require_lobby_task(visitor: Visitor, task: Annotated[str, Body()]) -> Host:
        host = next((host for host in site.hosts if host.design.task.name == task), None)
        if visitor or not host:
            raise HTTPException(403, "There is no such seat in the lobby.")
        return host

    Participant = Annotated[tuple[Host, Person], Depends(require_participant)]
    LobbyHost = Annotated[Host, Depends(require_lobby_task)]

    @app.get("/", dependencies=[Depends(admit)])
    def index() -> HTMLResponse:
        return HTMLResponse(page("seat.html", __package__, root=site.root))

    @app.get("/api/state")
    def state(visitor: Visitor, place: _Count = 0, since: _Count = 0) -> JSONResponse:
        if not visitor:
            return JSONResponse({"lobby": [host.summary for host in site.hosts]})
        host, person = visitor
        return JSONResponse(host.state(person, place, since))

    @app.post("/api/join")
    def join(host: LobbyHost, claim: _Claim = "") -> dict[str, list[str]]:
        return {"tokens": [person.token for person in host.enrol(claim)]}

    @app.post("/api/claimed")
    def claimed(host: LobbyHost, claim: _Claim) -> dict[str, list[str]]:
        return {"tokens": [person.token for person in host.claimed(claim)]}

    @app.post("/api/watch")
    def watch(participant: Participant, report: ScreenTime) -> dict[str, float]:
        host, person = participant
        return {"seconds": host.note_screen_time(person, report)}

    @app.post("/api/move")
    def move(
        participant: Participant, body: Annotated[dict[str, object], Body()], since: _Count = 0
    ) -> JSONResponse:
        host, person = participant
        message = host.design.task.message.model_validate(body)
        host.take(person, message)
        return JSONResponse(host.state(person, message.place, since))


def _on_error(request: Request, error: Exception) -> JSONResponse:
    """Send a refusal to the page, but any other error only to the log: it may name the answer."""
    if isinstance(error, Refused):
        return JSONResponse({"detail": str(error)}, 409)
    log.error("error: %s", describe(error))
    detail = "The server had an error, which its terminal shows. Your answers so far are kept."
    return JSONResponse({"detail": detail}, 500)


def _on_malformed_message(request: Request, error: Exception) -> JSONResponse:
    first = cast(ValidationError | RequestValidationError, error).errors()[0]
    field = ".".join(map(str, first["loc"]))[:60]
    return JSONResponse({"detail": f"The message is malformed: {field!a}: {first['msg']}."}, 422)
