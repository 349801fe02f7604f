"""The HTML that the server sends. `root` is the path below which browsers reach it."""

from html import escape
from pathlib import Path
from string import Template

from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import Scope


def seat_page(root: str) -> HTMLResponse:
    return HTMLResponse(_filled("seat.html", root=root))


def refusal(scope: Scope, root: str, status: int, cause: str) -> Response:
    """JSON for a page's script, and otherwise a page, since a person has opened the address."""
    if scope["path"].startswith("/api/"):
        return JSONResponse({"detail": cause}, status)
    return HTMLResponse(_filled("refused.html", root=root, cause=cause), status)


def _filled(name: str, **texts: str) -> str:
    template = Template((Path(__file__).with_name("templates") / name).read_text("utf-8"))
    return template.substitute({key: escape(text) for key, text in texts.items()})
