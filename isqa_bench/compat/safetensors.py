"""safetensors opens its files from Rust, where Python's audit hooks cannot see."""

import os
import sys
from functools import cache


@cache
def announce_opens() -> None:
    """Make `safe_open`, and so each `load_file`, raise the event that `open` does."""
    import safetensors

    native = safetensors.safe_open

    def safe_open(filename: str | os.PathLike[str], *args: str, **options: str) -> object:
        sys.audit("open", filename, "r", os.O_RDONLY)
        return native(filename, *args, **options)

    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get("safe_open") is native:
            vars(module)["safe_open"] = safe_open
