"""Fingerprints of photos, by which a preset records those that its model was trained on."""

import base64
import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache

_FINGERPRINT_BYTES = 6
_COCO_NAME = re.compile(r"(?:COCO_[a-z]+20\d\d_)?(\d{12})\.jpg")


def photo_fingerprints(sha256: bytes, name: str = "", coco_id: str | None = None) -> set[bytes]:
    """Return the fingerprints of a photo, from the SHA-256 of its file and the file's name.

    A preset lists those of its training photos. One fingerprint is of the content. A COCO photo has
    a second, of its id, since copies of COCO hold one photo under several names and encodings.
    """
    if match := _COCO_NAME.fullmatch(name):
        coco_id = coco_id or str(int(match[1]))
    by_id = [hashlib.sha256(f"coco/{coco_id}".encode()).digest()] if coco_id else []
    return {digest[:_FINGERPRINT_BYTES] for digest in (sha256, *by_id)}


def pack_fingerprints(fingerprints: Iterable[bytes]) -> str:
    """Encode fingerprints as the text that a preset stores."""
    return base64.b64encode(b"".join(sorted(set(fingerprints)))).decode()


@lru_cache(maxsize=32)
def unpack_fingerprints(text: str) -> frozenset[bytes]:
    """Decode the text from `pack_fingerprints`."""
    joined = base64.b64decode(text)
    return frozenset(
        joined[start : start + _FINGERPRINT_BYTES]
        for start in range(0, len(joined), _FINGERPRINT_BYTES)
    )
