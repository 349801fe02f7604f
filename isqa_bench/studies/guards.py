"""The server's guards: which hosts and origins it answers, its limits, and its response headers."""

import time
from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from urllib.parse import unquote

from pydantic import AnyHttpUrl, TypeAdapter, ValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from isqa_bench_registry.errors import InputError

from ..reports.pages import page

MAX_BODY_BYTES = 64 * 1024
MAX_REQUESTS_PER_SECOND = 40

_DEFAULT_PORTS = {"http": 80, "https": 443}
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class PublicUrl:
    """The address that people open behind a proxy or a tunnel, in parts as a browser writes them.

    `path` has no slash at its end, and may be empty.
    """

    host: str
    origin: str
    path: str

    @classmethod
    def parse(cls, text: str) -> "PublicUrl":
        """Read the value of `--url`, or raise an `InputError`."""
        try:
            url = TypeAdapter(AnyHttpUrl).validate_python(text)
        except ValidationError as error:
            raise InputError(
                f"--url {text}: give an address that starts with http:// or https:// "
                f"({error.errors()[0]['msg']})."
            ) from error
        if url.query or url.fragment or url.username or url.password:
            raise InputError("--url: give an address with no user name, ? or # in it.")
        port = "" if url.port == _DEFAULT_PORTS[url.scheme] else f":{url.port}"
        path = "".join(f"/{part}" for part in (url.path or "").split("/") if part)
        return cls(str(url.host).strip("[]"), f"{url.scheme}://{url.host}{port}", path)

    def route(self, request_path: str) -> str:
        """Remove this URL's path from a request's. Some proxies take it off, and others do not."""
        rest = request_path.removeprefix(unquote(self.path)) or "/"
        return rest if rest == "/" or rest.startswith(("/api/", "/static/")) else request_path


class SameSiteMiddleware:
    """Middleware that refuses a request for another host, or from another site's page.

    The server's own names are `hosts`, the address that was connected to, and the host of `url`.
    Any port is accepted, so that one can be forwarded. Every response gets the security headers.
    """

    def __init__(self, app: ASGIApp, hosts: Collection[str], url: PublicUrl | None) -> None:
        self._app, self._url = app, url
        self._hosts = {*hosts, url.host} if url else {*hosts}
        self._origins = [url.origin] if url else []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        if self._url:
            scope = {**scope, "path": self._url.route(scope["path"])}
        headers, root = Headers(scope=scope), self._url.path if self._url else ""
        host, app = headers.get("host", "").lower(), self._app
        name = host.rpartition(":")[0] if host.rpartition(":")[2].isdecimal() else host
        allowed_origins = [f"http://{host}", *self._origins]
        if name.strip("[]") not in {*self._hosts, scope["server"][0]}:
            app = refusal(scope, root, 403, "This server has another name. See its --url.")
        elif headers.get("origin", allowed_origins[0]).lower() not in allowed_origins:
            app = refusal(scope, root, 403, "This request comes from another site.")
        await app(scope, receive, send_with_headers)


class RateLimiter:
    """A count of each client's requests within the current second of the clock."""

    def __init__(self) -> None:
        self._second = 0
        self._counts: Counter[Hashable] = Counter()

    def allows(self, client: Hashable) -> bool:
        """Count a request, and return whether the client is within the limit."""
        if (second := int(time.monotonic())) != self._second:
            self._second, self._counts = second, Counter()
        self._counts[client] += 1
        return self._counts[client] <= MAX_REQUESTS_PER_SECOND


def refusal(scope: Scope, root: str, status: int, cause: str) -> Response:
    """Return an error response: JSON for a page's script, or HTML for a person who opened a link.

    `root` is the path below which browsers reach the server.
    """
    if scope["path"].startswith("/api/"):
        return JSONResponse({"detail": cause}, status)
    return HTMLResponse(page("refused.html", __package__, root=root, cause=cause), status)
