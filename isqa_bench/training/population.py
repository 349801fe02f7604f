"""A population: several learners in each seat, which meet at random and may be reset in turn."""

import random
from collections.abc import Callable, Mapping, Sequence

import torch
from torch import nn

from isqa_bench_registry.errors import InputError

from ..interfaces.seeds import derive_seed
from .agents import Learner


def member_numbers(size: int) -> list[int | None]:
    """Return the number of each member of a seat. A sole one has none."""
    return [None] if size == 1 else list(range(1, size + 1))


def member_key(seat: str, number: int | None) -> str:
    """Return what follows a team's name in the name of one of its models."""
    return f"m{number}-{seat}" if number else seat


class Population:
    """The learners of a training, as `members[seat][index]`.

    Every choice depends only on the seed and the step. All processes of a training therefore make
    the same one, as does a training that resumes.

    Args:
        first: The first learner of each seat.
        build: Builds another learner for a seat.
    """

    def __init__(
        self, first: Mapping[str, Learner], build: Callable[[str], Learner], size: int, seed: int
    ) -> None:
        self._build, self._seed, self.numbers = build, seed, member_numbers(size)
        self.members = {
            seat: [learner, *(build(seat) for _ in range(size - 1))]
            for seat, learner in first.items()
        }

    def network(self) -> nn.Module:
        """Return the module that holds every learner's trainable part."""
        networks = {
            member_key(seat, number): learner.network
            for seat, learners in self.members.items()
            for number, learner in zip(self.numbers, learners, strict=True)
        }
        return nn.ModuleDict(networks) if len(networks) > 1 else networks.popitem()[1]

    def sample(self, step: int) -> dict[str, Learner]:
        """Return the learner that plays each seat in this step."""
        rng = random.Random(derive_seed("partners", self._seed, step))
        return {seat: rng.choice(learners) for seat, learners in self.members.items()}

    def reset(self, count: int, seats: Sequence[str]) -> list[nn.Parameter]:
        """Make the `count`-th reset, from 0, and return the weights that it has replaced.

        The seats take turns, and so do the members of each.
        """
        seat = seats[count % len(seats)]
        learner = self.members[seat][count // len(seats) % len(self.numbers)]
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(derive_seed("reset", self._seed, count))
            learner.network.load_state_dict(self._build(seat).network.state_dict())
        return list(learner.network.parameters())

    def seats_to_reset(self, named: str | Sequence[str]) -> list[str]:
        """Check the seats that the key `reset` names. If it names none, return all that learn."""
        seats = [named] if isinstance(named, str) else list(named)
        if others := [seat for seat in seats if seat not in self.members]:
            raise InputError(
                f"reset={others[0]}: give a seat that learns: {', '.join(self.members)}."
            )
        return seats or list(self.members)
