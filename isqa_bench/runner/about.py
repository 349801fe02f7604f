"""What a leaderboard's page says about an agent."""

import math
from contextlib import suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open

from ..store.manifest import About
from ..store.privacy import public
from .choices import Choice, cached_per_choice
from .reusable import used_by


@cached_per_choice
def about(choice: Choice) -> About:
    """Return what a leaderboard's page says about an agent, with no local path in it."""
    agent, parts = choice.component, used_by(choice)
    models = [choice.params.get(key) for key in agent.downloads]
    models += [part.params.get(key) for part in parts for key in part.downloads]
    files = [part.weights.path for part in (agent, *parts) if part.weights]
    return {
        "summary": public(agent.summary),
        "authors": str(agent.authors),
        "paper": str(agent.paper),
        "code": str(agent.code),
        "parameters": sum(map(_count_parameters, files)),
        "trained_on": public(agent.weights.trained_on) if agent.weights else "",
        "pretrained": list(dict.fromkeys(public(str(model)) for model in models if model)),
    }


def _count_parameters(file: Path) -> int:
    """Return 0 for a damaged file, which is reported when its agent is built."""
    with suppress(OSError, SafetensorError), safe_open(file, "numpy") as tensors:
        return sum(math.prod(tensors.get_slice(key).get_shape()) for key in tensors.keys())
    return 0
