"""Fingerprints of photos, by which a preset records those that its model was trained on."""

import base64
import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache

_BYTES = 6
_COCO_NAME = re.compile(r"(?:COCO_[a-z]+20\d\d_)?(\d{12})\.jpg")


def photo_fingerprints(sha256: bytes, name: str = "", coco_id: str | None = None) -> set[bytes]:
    """Return the fingerprints of a photo, from the SHA-256 of its file and the file's name.

    One is of its content. A photo of COCO has a second one, of its id, since COCO's releases and
    their copies hold one photo under several names and encodings.
    """
    if named := _COCO_NAME.fullmatch(name):
        coco_id = coco_id or str(int(named[1]))
    by_id = [hashlib.sha256(f"coco/{coco_id}".encode()).digest()] if coco_id else []
    return {each[:_BYTES] for each in (sha256, *by_id)}


def pack_fingerprints(fingerprints: Iterable[bytes]) -> str:
    return base64.b64encode(b"".join(sorted(set(fingerprints)))).decode()


@lru_cache(maxsize=32)
def unpack_fingerprints(text: str) -> frozenset[bytes]:
    joined = base64.b64decode(text)
    return frozenset(joined[start : start + _BYTES] for start in range(0, len(joined), _BYTES))
