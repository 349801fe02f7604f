"""The vector environment behind Stable-Baselines3's own interface, which is not Gymnasium's."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from gymnasium import Wrapper
from gymnasium.vector import VectorEnv
from stable_baselines3.common.vec_env.base_vec_env import (
    VecEnv,
    VecEnvIndices,
    VecEnvObs,
    VecEnvStepReturn,
)

from isqa_bench_registry.errors import InputError

from .seats import Array


class BaselinesEnv(VecEnv):
    """Its episodes share one environment, so every index has the same attributes."""

    def __init__(self, env: VectorEnv) -> None:
        if not isinstance(env, VectorEnv):
            raise InputError("sb3 takes a vector environment: give envs.gym a num_envs.")
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> VecEnvObs:
        observation: VecEnvObs = self.env.reset(seed=self._seeds[0])[0]
        self._reset_seeds()
        return observation

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observation, rewards, ended, _, info = self.env.step(self._actions)
        infos = [
            {"terminal_observation": info["final_obs"][row]} if has_ended else {}
            for row, has_ended in enumerate(ended)
        ]
        return observation, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[Array | None]:
        return cast("Sequence[Array | None]", self.env.render() or [None] * self.num_envs)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[object]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        setattr(self.env, attr_name, value)

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> list[object]:
        result = getattr(self.env, method_name)(*args, **kwargs)
        return [result for _ in self._get_indices(indices)]

    def env_is_wrapped(
        self,
        wrapper_class: type[Wrapper[object, object, object, object]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
