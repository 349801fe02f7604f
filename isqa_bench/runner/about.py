"""What a player's declaration says of it, for a board's pages. None of it is in a run's key."""

import math
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open

from isqa_bench_registry.component import CREDITS

from ..store.privacy import public
from .choices import Choice
from .reusable import used_by


def about(choice: Choice) -> dict[str, object]:
    """`parameters` counts the numbers in its own weights and its parts', and no pretrained ones."""
    own, parts = choice.component, used_by(choice)
    given = [(own, choice.params), *((each, each.params) for each in parts)]
    models = (params.get(key) for each, params in given for key in each.downloads)
    return {
        "summary": public(own.summary),
        **{key: str(getattr(own, key)) for key in CREDITS},
        "parameters": sum(_count(each.weights.path) for each in (own, *parts) if each.weights),
        "trained_on": public(own.weights.trained_on) if own.weights else "",
        "pretrained": [*dict.fromkeys(public(str(each)) for each in models if each)],
    }


def _count(file: Path) -> int:
    """A bad file is named when its player is built."""
    with suppress(OSError, SafetensorError), safe_open(file, "numpy") as tensors:
        return sum(math.prod(tensors.get_slice(key).get_shape()) for key in tensors.keys())
    return 0
