"""Seeds derived from names, the same in every process and on every machine."""

import hashlib


def derive_seed(*parts: object) -> int:
    """Hash the parts into a 32-bit seed, which every common generator accepts."""
    return int.from_bytes(hashlib.sha256("/".join(map(str, parts)).encode()).digest()[:4])
