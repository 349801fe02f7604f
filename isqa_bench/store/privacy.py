"""Removing private details from files that are meant to be published.

Local paths are hidden. So is all of a URL but its host, since the rest may hold a token. A short
digest takes their place, so that different values stay distinct.
"""

import hashlib
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

_URL = r"(?P<scheme>\b[a-z][a-z0-9+.-]*://)(?:[^\s/@]*@)?(?P<host>[^\s/?#]*)(?P<rest>\S*)"
_ROOT = r"(?:~[\w.-]*/|\.\.?[/\\]|/|[a-z]:[/\\]|\\\\)"
_WHOLE_PATH = re.compile(rf"{_ROOT}[^\s/\\].*", re.I)
_PRIVATE = re.compile(rf"{_URL}|(?<![^\s=,;('\"]){_ROOT}[^\s/\\]+[/\\]\S+", re.I)
_HIDDEN = re.compile(r"/?|#[0-9a-f]{8}")


def public(value: object) -> Any:
    """Return a JSON-like value without its private details. A recorded file becomes its digest."""
    if isinstance(value, Mapping):
        if "sha256" in value:
            return f"sha256:{value['sha256'][:16]}"
        return {public(key): public(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [public(item) for item in value]
    if isinstance(value, PurePath) or (isinstance(value, str) and _WHOLE_PATH.fullmatch(value)):
        return _hidden_path(str(value))
    return _PRIVATE.sub(_hide, value) if isinstance(value, str) else value


def public_id(id: str) -> str:
    """Return an image's or a question's id, or a digest if it is a path from a user's table."""
    return _hidden_path(id) if re.search(r"[/\\].*\.[^\W\d]\w*$", id) else str(public(id))


def _hide(match: re.Match[str]) -> str:
    if not match["host"]:
        return _hidden_path(match[0])
    rest = match["rest"]
    tag = rest.strip("/") if _HIDDEN.fullmatch(rest) else f"#{_digest(rest)[:8]}"
    return f"{match['scheme']}{match['host']}{tag}"


def _hidden_path(path: str) -> str:
    return f"path:{_digest(path)[:16]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
