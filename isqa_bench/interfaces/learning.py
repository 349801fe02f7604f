"""What `train team` asks of a game, and what it gives one."""

import random
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from .dataset import Dataset
from .team import Team

if TYPE_CHECKING:
    from torch import Tensor

UNTRAINED = "training"  # required by a network that must not play before it has learnt

RulesT = TypeVar("RulesT")
DataT = TypeVar("DataT", bound=Dataset[Any])


@dataclass(frozen=True, kw_only=True)
class Lesson(Generic[RulesT, DataT]):
    """One step of a team's training.

    Attributes:
        rules: The game's rules.
        data: The opened suite, whose `samples` are the items to train on.
        team: A `Member` for each seat.
        learners: The seats that learn. The others' weights are frozen, but pass gradients on.
        move: Calls a seat's player with a view, and collects a learner's `extra_losses`.
        config: The recipe's settings, with `batch_size` and `device`.
    """

    rules: RulesT
    data: DataT
    team: Team
    learners: Collection[str]
    move: Callable[..., Any]
    config: Mapping[str, Any]


class TrainableGame(Protocol):
    """A game with gradients. Its declaration's `defaults["training"]` adds to the config.

    It may also have `require_enough(rules, data)`, which raises an `InputError` for too few items
    to train on, before any player loads.
    """

    def losses(self, lesson: Lesson[Any, Any], rng: random.Random, /) -> Mapping[str, "Tensor"]:
        """Play a batch of games under the referee, and return named losses, which are summed."""
