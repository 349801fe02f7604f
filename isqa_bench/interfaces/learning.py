"""The interface between `train team` and a game whose agents it can train."""

import random
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from .suite import Dataset
from .team import Team

if TYPE_CHECKING:
    from torch import Tensor

# A network that must not be evaluated before it is trained lists this in its `requires`.
UNTRAINED = "training"

RulesT = TypeVar("RulesT")
DataT = TypeVar("DataT", bound=Dataset[Any])


@dataclass(frozen=True, kw_only=True)
class Lesson(Generic[RulesT, DataT]):
    """All that a game needs to compute the losses of one training step.

    Attributes:
        rules: The game's rules.
        data: The opened suite, whose `samples` are the items to train on.
        team: A `Member` for each seat.
        learners: The seats that learn. The others' weights are frozen, but pass gradients on.
        move: `move(seat, view)` returns that agent's move, and collects its `extra_losses`.
        config: The recipe's settings, with `batch_size` and `device`.
        log: `log(name, value)` adds a number, such as the mean `reward`, to the learning curve.
    """

    rules: RulesT
    data: DataT
    team: Team
    learners: Collection[str]
    move: Callable[..., Any]
    config: Mapping[str, Any]
    log: Callable[[str, "float | Tensor"], None] = lambda name, value: None


class TrainableGame(Protocol):
    """A game that gives differentiable losses. Its `defaults["training"]` adds to the config.

    It may also have `require_enough(rules, data)`, which raises an `InputError` for too few items
    to train on, before any agent is loaded.
    """

    def losses(self, lesson: Lesson[Any, Any], rng: random.Random, /) -> Mapping[str, "Tensor"]:
        """Play a batch of episodes under the referee, and return named losses, which are summed."""
