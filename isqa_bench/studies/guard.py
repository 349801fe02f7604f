"""What every request must pass, and what every response says of itself."""

import time
from collections import Counter
from collections.abc import Collection, Hashable

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .pages import refusal
from .public import PublicUrl

MOST_BYTES = 64 * 1024
MOST_A_SECOND = 40

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class OwnSiteOnly:
    """Refuses a request that names another host, or that another site's page has made.

    This server's own names are `hosts`, the address that was connected to, and that of `url`. Any
    port will do, so that one can be forwarded.
    """

    def __init__(self, app: ASGIApp, hosts: Collection[str], url: PublicUrl | None) -> None:
        self._app, self._url = app, url
        self._hosts = {*hosts, url.host} if url else {*hosts}
        self._origins = [url.origin] if url else []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if self._url:
            scope = {**scope, "path": self._url.route(scope["path"])}
        headers, root = Headers(scope=scope), self._url.path if self._url else ""
        host, app = headers.get("host", "").lower(), self._app
        name = host.rpartition(":")[0] if host.rpartition(":")[2].isdecimal() else host
        own = [f"http://{host}", *self._origins]
        if name.strip("[]") not in {*self._hosts, scope["server"][0]}:
            app = refusal(scope, root, 403, "This server has another name. See its --url.")
        elif headers.get("origin", own[0]).lower() not in own:
            app = refusal(scope, root, 403, "This request comes from another site.")
        await app(scope, receive, send_marked)


class Rates:
    """Counts requests within each second of the clock."""

    def __init__(self) -> None:
        self._second = 0
        self._counts: Counter[Hashable] = Counter()

    def allows(self, sender: Hashable) -> bool:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._counts = second, Counter()
        self._counts[sender] += 1
        return self._counts[sender] <= MOST_A_SECOND
