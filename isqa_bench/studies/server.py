"""The web server of `isqa-bench play`. Its routes serve its own pages, and are not a public API."""

import ipaddress
import logging
import secrets
import socket
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, cast

import uvicorn
from fastapi import Body, Depends, FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException as StarletteHTTPException

from isqa_bench_registry.errors import InputError, IsqaError, describe

from ..reports.pages import page
from .crowd import BadId, platform_id
from .gates import GateReply
from .guards import (
    MAX_BODY_BYTES,
    MAX_REQUESTS_PER_SECOND,
    PublicUrl,
    RateLimiter,
    SameSiteMiddleware,
    refusal,
)
from .host import Host, ScreenTime, Withdrawn
from .ledger import Person
from .task import Refused

log = logging.getLogger(__name__)

_Count = Annotated[int, Query(ge=0, le=10**6)]
_Claim = Annotated[str, Body(max_length=64)]
_BAD_LINK = "This link is cut off or mistyped. Open the whole link that you were given."
_SERVER_ERROR = "The server had an error, which its terminal shows. Your answers so far are kept."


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

    @app.exception_handler(IsqaError)
    def on_error(request: Request, error: IsqaError) -> Response:
        """Show a refusal, but send any other error only to the log, as it may name the answer."""
        if isinstance(error, Refused | BadId | Withdrawn):
            status = 409 if isinstance(error, Refused) else 403
            return refusal(request.scope, site.root, status, str(error))
        log.error("error: %s", describe(error))
        return refusal(request.scope, site.root, 500, _SERVER_ERROR)

    for kind in (ValidationError, RequestValidationError):
        app.add_exception_handler(kind, _on_malformed_message)
    packages = {host.design.task.game: host.design.task.package for host in site.hosts}
    for game, package in packages.items():
        app.mount(f"/static/{game}", StaticFiles(packages=[(package, "static")]))
    app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
    _add_routes(app, site)
    return app


class _Newcomer(NamedTuple):
    """Someone who has opened a crowd's link, with their id on its platform."""

    host: Host
    platform_id: str


class _Seated(NamedTuple):
    host: Host
    person: Person


_Visitor = _Seated | _Newcomer | None  # None stands for a visitor to the lobby.


def _identify(request: Request, site: Site, token: str) -> _Visitor:
    """Return who sent a request, or refuse one whose token the server does not know."""
    for host in site.hosts:
        if person := host.people.get(token):
            return _Seated(host, person)
        if (crowd := host.crowd) and secrets.compare_digest(token.encode(), crowd.token.encode()):
            ids = request.query_params.getlist(crowd.parameter)
            return _Newcomer(host, platform_id(ids, crowd.parameter))
    lobby_token = site.lobby_token
    if lobby_token is not None and secrets.compare_digest(token.encode(), lobby_token.encode()):
        return None
    raise HTTPException(403, _BAD_LINK)


def _admit(request: Request, site: Site, limiter: RateLimiter) -> _Visitor:
    """Identify a visitor, and limit the requests of each participant, or else of each address."""
    bearer = request.headers.get("authorization", "").removeprefix("Bearer").strip()
    token, visitor = bearer or request.query_params.get("token", ""), None
    try:
        return (visitor := _identify(request, site, token))
    finally:
        address = request.client and request.client.host
        client = visitor if isinstance(visitor, _Newcomer) else token if visitor else address
        if not limiter.allows(client):
            limit = f"At most {MAX_REQUESTS_PER_SECOND} requests a second are taken."
            raise HTTPException(429, limit)


def _add_routes(app: FastAPI, site: Site) -> None:
    limiter = RateLimiter()

    # Being async, the dependencies run on the event loop, so the limiter needs no lock.
    async def admit(request: Request) -> _Visitor:
        return _admit(request, site, limiter)

    Visitor = Annotated[_Visitor, Depends(admit)]

    async def require_participant(visitor: Visitor) -> _Seated:
        if not isinstance(visitor, _Seated):
            raise HTTPException(403, "Take a seat first.")
        return visitor

    async def require_lobby_task(visitor: Visitor, task: Annotated[str, Body()]) -> Host:
        host = next((host for host in site.hosts if host.design.task.name == task), None)
        if visitor or not host:
            raise HTTPException(403, "There is no such seat in the lobby.")
        return host

    Participant = Annotated[_Seated, Depends(require_participant)]
    LobbyHost = Annotated[Host, Depends(require_lobby_task)]

    @app.get("/")
    def index(visitor: Visitor) -> HTMLResponse:
        if isinstance(visitor, _Newcomer):
            visitor.host.require_room(visitor.platform_id)
        return HTMLResponse(page("seat.html", __package__, root=site.root))

    @app.get("/api/state")
    def state(visitor: Visitor, place: _Count = 0, since: _Count = 0) -> JSONResponse:
        if not visitor:
            return JSONResponse({"lobby": [host.summary for host in site.hosts]})
        if isinstance(visitor, _Newcomer):
            return JSONResponse({"crowd": visitor.host.summary})
        return JSONResponse(visitor.host.state(visitor.person, place, since))

    @app.post("/api/arrive")
    def arrive(visitor: Visitor, reply: GateReply) -> JSONResponse:
        if not isinstance(visitor, _Newcomer):
            raise HTTPException(403, _BAD_LINK)
        found = visitor.host.arrive(visitor.platform_id, reply)
        return JSONResponse(
            {"token": found.token} if isinstance(found, Person) else {"gate": found}
        )

    @app.post("/api/gate")
    def gate(participant: Participant, reply: GateReply) -> JSONResponse:
        host, person = participant
        host.pass_gate(person, reply)
        return JSONResponse(host.state(person))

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


def _on_malformed_message(request: Request, error: Exception) -> JSONResponse:
    first = cast(ValidationError | RequestValidationError, error).errors()[0]
    field = ".".join(map(str, first["loc"]))[:60]
    return JSONResponse({"detail": f"The message is malformed: {field!a}: {first['msg']}."}, 422)
