"""Gymnasium environments for one seat: a single episode at a time, or a batch."""

from collections.abc import Mapping, Sequence
from typing import cast

import gymnasium
import numpy as np
from gymnasium.spaces import Space
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from ..channel.views import View
from ..interfaces.game import AnyEpisode
from .batches import BatchInPlay
from .seats import Observation
from .setup import Setup

Info = dict[str, object]
Flags = NDArray[np.bool_]

METADATA = {"render_modes": ["rgb_array"], "render_fps": 1}


class _OneSeat:
    """What both environments expose. `spaces` translates between the game and the arrays."""

    def _open(self, setup: Setup, size: int) -> None:
        [self.spaces] = setup.spaces.values()
        self.render_mode = setup.render_mode
        self._batch = BatchInPlay(setup, size)

    @property
    def view(self) -> View:
        """The game's own view for this turn, which has the question as text."""
        return self._batch.view

    @property
    def episodes(self) -> Sequence[AnyEpisode]:
        """The transcripts of the episodes that ended last."""
        return self._batch.episodes


class SeatEnv(_OneSeat, gymnasium.Env[Observation, object]):
    """One step is one turn of the seat. The reward comes with the episode's last step."""

    metadata = METADATA

    def __init__(self, setup: Setup) -> None:
        self._open(setup, 1)
        self.observation_space = cast("Space[Observation]", self.spaces.observation_space)
        self.action_space = self.spaces.action_space

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._batch.start(self.np_random, restart=seed is not None)
        self._observation = row_of(self._batch.observe(), 0)
        return self._observation, {}

    def step(self, action: object) -> tuple[Observation, float, bool, bool, Info]:
        self._batch.act([action])
        if self._batch.turn is None:
            last = {key: values.copy() for key, values in self._observation.items()}
            return last, float(self._batch.rewards[0]), True, False, {}
        self._observation = row_of(self._batch.observe(), 0)
        return self._observation, 0.0, False, False, {}

    def render(self) -> NDArray[np.uint8] | None:
        return self._batch.canvas(0) if self.render_mode else None

    def close(self) -> None:
        self._batch.close()


class SeatVectorEnv(_OneSeat, VectorEnv):
    """Plays `num_envs` episodes as one batch. The step that ends them also begins the next."""

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(self, setup: Setup, num_envs: int) -> None:
        self._open(setup, num_envs)
        self.num_envs = num_envs
        self.single_observation_space = self.spaces.observation_space
        self.single_action_space = self.spaces.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, object] | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        self._batch.start(self.np_random, restart=seed is not None)
        self._observation = self._batch.observe()
        return self._observation, {}

    def step(
        self, actions: ArrayLike
    ) -> tuple[Observation, NDArray[np.float64], Flags, Flags, Info]:
        self._batch.act(actions)
        ended = np.full(self.num_envs, self._batch.turn is None)
        rewards, info = np.zeros(self.num_envs), Info()
        if ended.any():
            rewards = self._batch.rewards
            last = np.array([row_of(self._observation, row) for row in range(self.num_envs)])
            info = {"final_obs": last, "_final_obs": ended, "final_info": {}, "_final_info": ended}
            self._batch.start(self.np_random)
        self._observation = self._batch.observe()
        return self._observation, rewards, ended, np.zeros_like(ended), info

    def render(self) -> tuple[NDArray[np.uint8], ...] | None:
        return tuple(map(self._batch.canvas, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **options: object) -> None:
        self._batch.close()


def row_of(observation: Observation, row: int) -> Observation:
    return {key: values[row] for key, values in observation.items()}
