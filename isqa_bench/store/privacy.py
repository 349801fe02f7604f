"""What may stand in a file that is meant for others: no local path, and no more of a URL than its
host, since a path may hold a token. A short digest takes their place, so that two stay distinct.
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


def public(value: Any) -> Any:
    """A JSON-like value. A file that a run recorded with its content stands as that digest."""
    if isinstance(value, Mapping):
        if "sha256" in value:
            return f"sha256:{value['sha256'][:16]}"
        return {public(key): public(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [public(each) for each in value]
    if isinstance(value, PurePath) or (isinstance(value, str) and _WHOLE_PATH.fullmatch(value)):
        return _stand_in(str(value))
    return _PRIVATE.sub(_hide, value) if isinstance(value, str) else value


def public_id(id: str) -> str:
    """The id of an image or a question, which in a user's table may be any path."""
    return _stand_in(id) if re.search(r"[/\\].*\.[^\W\d]\w*$", id) else str(public(id))


def _hide(found: re.Match[str]) -> str:
    if not found["host"]:
        return _stand_in(found[0])
    rest = found["rest"]
    tag = rest.strip("/") if _HIDDEN.fullmatch(rest) else f"#{_digest(rest)[:8]}"
    return f"{found['scheme']}{found['host']}{tag}"


def _stand_in(path: str) -> str:
    return f"path:{_digest(path)[:16]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
