"""What a training recipe supplies to `isqa-bench train`."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from mmengine import ConfigDict
from torch import Tensor, nn


@dataclass(frozen=True, kw_only=True)
class Trained:
    """How to declare the trained network: the fields of its `Component`, and of its model card.

    The weights fix every parameter but those in `settable`, and those in `uses`, for which they
    fix the named component's own weights. `base` names the untrained component, if there is one.
    """

    kind: str
    target: str | Callable[..., Any]
    summary: str
    trained_on: str
    params: Mapping[str, Any] = field(default_factory=dict)
    uses: Mapping[str, str] = field(default_factory=dict)
    provides: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    downloads: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    limits: str = ""
    settable: tuple[str, ...] = ()
    base: str | None = None
    version: str = "1"


class Recipe(ABC):
    """Built with its config, which also holds `seed`, `data`, `device` and `bfloat16`.

    `network` is what is trained, checkpointed and saved. Frozen helpers stay outside it.
    """

    network: nn.Module

    def __init__(self, config: ConfigDict) -> None:
        self.config = config
        self.device = torch.device(config.device)

    def autocast(self) -> torch.autocast:
        """A context for the parts of a step that may run in bfloat16."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.config.bfloat16)

    @abstractmethod
    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        """Make one batch and return its named losses, which are summed.

        `rng` and torch's generator are seeded by the seed, the step and the process, so a resumed
        training sees the batches it would have seen. `progress` runs from 0 to 1.
        """

    @abstractmethod
    def evaluate(self) -> dict[str, float]:
        """Figures on dev data, for the model card."""

    @abstractmethod
    def describe(self) -> Trained:
        """The declaration of the trained network."""
