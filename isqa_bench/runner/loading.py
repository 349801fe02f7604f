"""Building a player for play."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import kinds

from ..interfaces.blame import blaming as blaming
from .choices import Choice
from .devices import exact_float32


def load_player(choice: Choice, device: torch.device) -> Any:
    """A network that nothing has trained starts the same each time, as its run's key promises."""
    with torch.random.fork_rng(devices=[]), exact_float32():
        torch.default_generator.manual_seed(0)
        player = choice.build()
    kind = choice.component.kind
    if not hasattr(player, method := kinds()[kind]):
        raise InputError(f"{kind} {choice.name} has no method {method}.")
    if isinstance(player, torch.nn.Module):
        player.to(device).eval()
    return player


@contextmanager
def keeping_modes(choices: Iterable[Choice]) -> Iterator[None]:
    """Gives live networks back in the mode that they came in, since they may be mid-training."""
    networks = (each.thing for each in choices if isinstance(each.thing, torch.nn.Module))
    modes = {module: module.training for each in networks for module in each.modules()}
    try:
        yield
    finally:
        for module, training in modes.items():
            module.training = training
