"""Loading an agent for play, and detecting later that its tensors have changed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import kinds

from .choices import Choice
from .devices import exact_float32


def load_player(choice: Choice, device: torch.device) -> Any:
    """Build an agent on a device, in eval mode.

    The seed is fixed, so that an untrained network is the same each time, as its run's key implies.
    """
    with torch.random.fork_rng(devices=[]), exact_float32():
        torch.default_generator.manual_seed(0)
        agent = choice.build()
    kind = choice.component.kind
    if not hasattr(agent, method := kinds()[kind]):
        raise InputError(f"{kind} {choice.name} has no method {method}.")
    if isinstance(agent, torch.nn.Module):
        agent.to(device).eval()
    return agent


@contextmanager
def keeping_modes(choices: Iterable[Choice]) -> Iterator[None]:
    """Restore the train or eval mode of the networks that the user passed as objects."""
    modes = {
        module: module.training
        for choice in choices
        if isinstance(choice.instance, torch.nn.Module)
        for module in choice.instance.modules()
    }
    try:
        yield
    finally:
        for module, training in modes.items():
            module.training = training
