"""The PettingZoo environment, in which the open seats of one episode take turns."""

from collections.abc import Mapping, Sequence

import numpy as np
from gymnasium.spaces import Dict, Space
from numpy.typing import ArrayLike, NDArray
from pettingzoo import AECEnv

from ..channel.views import View
from ..interfaces.game import AnyEpisode
from .batches import BatchInPlay
from .seats import Observation
from .setup import Setup
from .single_agent import METADATA, row_of


class GameEnv(AECEnv[str, Observation, ArrayLike]):
    """Its agents are named after their seats, as in `sender_0` and `receiver_2`.

    An agent observes what it was shown at its latest turn, and zeros before its first.
    """

    metadata = {**METADATA, "name": "isqa_bench_v0", "is_parallelizable": False}

    def __init__(self, setup: Setup) -> None:
        self.spaces = {proxy.name: setup.spaces[proxy.kind] for proxy in setup.proxies}
        self.possible_agents, self.render_mode = list(self.spaces), setup.render_mode
        self._batch, self._rng = BatchInPlay(setup, 1), np.random.default_rng()

    @property
    def view(self) -> View:
        """The game's own view for this turn, which has the question as text."""
        return self._batch.view

    @property
    def episodes(self) -> Sequence[AnyEpisode]:
        """The transcript of the episode that ended last, in a list."""
        return self._batch.episodes

    def observation_space(self, agent: str) -> Dict:
        return self.spaces[agent].observation_space

    def action_space(self, agent: str) -> Space[object]:
        return self.spaces[agent].action_space

    def reset(self, seed: int | None = None, options: Mapping[str, object] | None = None) -> None:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._batch.start(self._rng, restart=seed is not None)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, object]] = {agent: {} for agent in self.agents}
        self._observations = {
            agent: row_of(each.blank(1), 0) for agent, each in self.spaces.items()
        }
        self._begin_turn()

    def observe(self, agent: str) -> Observation:
        return self._observations[agent]

    def step(self, action: ArrayLike) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self._batch.act([action])
        if self._batch.turn:
            self._begin_turn()
            return
        self.rewards = dict.fromkeys(self.agents, float(self._batch.rewards[0]))
        self.terminations = dict.fromkeys(self.agents, True)
        self._accumulate_rewards()

    def render(self) -> NDArray[np.uint8] | None:
        return self._batch.canvas(0) if self.render_mode else None

    def close(self) -> None:
        self._batch.close()

    def _begin_turn(self) -> None:
        assert self._batch.turn
        self.agent_selection = self._batch.turn.proxy.name
        self._observations[self.agent_selection] = row_of(self._batch.observe(), 0)
