"""The functions that make environments. They import an RL library only when they are called."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import InputError

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv

    from .multi_agent import GameEnv
    from .seats import SeatSpaces
    from .single_agent import SeatEnv, SeatVectorEnv


def gym(
    seat: str, suite: object = None, *, num_envs: int | None = None, **options: object
) -> "SeatEnv | SeatVectorEnv":
    """Return a Gymnasium environment for one seat, whose partners are frozen.

        env = isqa_bench.envs.gym("feedback", suite="details", budget=0.01, num_envs=64)

    With `num_envs` it is a vector environment, whose episodes are played as one batch.

    `options` are the seats and flags of `run`, with one value each, and its `data`, `split`,
    `limit`, `rules`, `settings`, `seed`, `device` and `plugin`. The default is the first 10,000
    items of the training split. These options are the environment's own:

    - `reward`: a function from a finished episode to its reward.
    - `grid`, `boxes`: a feedback chooses `boxes` cells of a grid with `grid` cells on a side. With
      `grid=None` it places its boxes freely.
    - `answers`: the answers that a receiver chooses among.
    - `render_mode`: None or "rgb_array".
    """
    _require("gymnasium")
    from .setup import make_setup
    from .single_agent import SeatEnv, SeatVectorEnv

    setup = make_setup([seat], suite, options)
    return SeatEnv(setup) if num_envs is None else SeatVectorEnv(setup, num_envs)


def aec(suite: object = None, **options: object) -> "GameEnv":
    """Return a PettingZoo environment, whose agents are the seats that `options` does not fill.

        env = isqa_bench.envs.aec(suite="scenes", receiver="mcan", budget=0.01)

    It takes the options of `gym`. All agents get the same reward when the episode ends.
    """
    _require("pettingzoo")
    from .multi_agent import GameEnv
    from .setup import make_setup

    return GameEnv(make_setup(None, suite, options))


def spaces(seat: str, suite: object = None, **options: object) -> "SeatSpaces":
    """Return the `SeatSpaces` that `gym` has with these arguments, without loading any agent."""
    _require("gymnasium")
    from .setup import make_setup

    return make_setup([seat], suite, {"limit": 100, **options}).spaces[seat]


def sb3(env: "SeatVectorEnv") -> "VecEnv":
    """Return a vector environment from `gym` in the form that Stable-Baselines3 takes."""
    _require("stable_baselines3")
    from .stable_baselines import BaselinesEnv

    return BaselinesEnv(env)


def _require(package: str) -> None:
    if not find_spec(package):
        raise InputError(f'this environment needs {package}: in a clone, pip install ".[rl]"')
