"""Where the server listens, and the links to it."""

import ipaddress
import socket

import uvicorn

from isqa_bench_registry.errors import InputError

from .app import Site, make_app
from .public import PublicUrl


class Address:
    """Bound at once, so that a port in use is known before any model loads."""

    def __init__(self, host: str, port: int, url: str | None) -> None:
        self.url = PublicUrl.read(url) if url else None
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
        own = f"http://{f'[{name}]' if ':' in name else name}:{port}"
        self._base = self.url.origin + self.url.path if self.url else own

    def link(self, token: str) -> str:
        return f"{self._base}/{f'?token={token}' * bool(token)}"


def serve(site: Site, address: Address) -> None:
    """Until Ctrl-C. No request is logged: a log would hold participants' addresses and tokens."""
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
