"""A record of a training's first step, which shows whether its plugins still do what they did."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import Tensor

from ..runner.tensors import tensors_digest
from ..runner.tolerance import amounts_differ
from .recipe import Recipe

_GRADIENTS = 256  # entries that are kept, spread evenly over the network


@dataclass(frozen=True)
class FirstStep:
    """The digest of the recipe's tensors before training, and the step's losses and gradient."""

    tensors: str
    losses: dict[str, float]
    gradient: list[float]

    def difference_from(self, then: "FirstStep") -> str | None:
        """Say how this step differs from the recorded one, if it is beyond the replay tolerance."""
        if self.tensors != then.tensors:
            return "their tensors have changed"
        for name, loss in then.losses.items():
            if amounts_differ(loss, now := self.losses.get(name, 0)):
                return f"the first step's {name} is {now:.4g}, and was {loss:.4g}"
        if len(self.gradient) != len(then.gradient) or amounts_differ(then.gradient, self.gradient):
            return "the first step has another gradient"
        return None


class StepRecorder:
    """Watches the gradients of the recipe's next backward pass, and changes nothing in it."""

    def __init__(self, recipe: Recipe) -> None:
        self._tensors = tensors_digest(recipe)
        learning = [each for each in recipe.network.parameters() if each.requires_grad]
        self._stride = max(1, sum(each.numel() for each in learning) // _GRADIENTS)
        self._kept: dict[int, list[float]] = {}
        self._hooks = [e.register_hook(partial(self._keep, n)) for n, e in enumerate(learning)]

    def _keep(self, number: int, gradient: Tensor) -> None:
        self._kept[number] = gradient.to_dense().flatten()[:: self._stride].tolist()

    def finish(self, losses: Mapping[str, Tensor]) -> FirstStep:
        """Only the gradient's direction is kept, since mixed precision may have scaled it."""
        for hook in self._hooks:
            hook.remove()
        gradient = np.array([each for _, own in sorted(self._kept.items()) for each in own] or [0])
        means = {name: loss.mean().item() for name, loss in losses.items() if name != "loss"}
        return FirstStep(self._tensors, means, (gradient / (abs(gradient).mean() or 1)).tolist())
