"""A vector environment against `run`, on the same episodes with the same policy."""

import pytest

import isqa_bench
from helpers import SCALE
from isqa_bench import envs

EPISODES, BATCH = 640 * SCALE, 32
TASK = {"suite": "details", "split": "dev", "budget": 0.01, "limit": EPISODES}


def policy(observation):
    return observation["attention"].reshape(-1, 16).argmax(1)[:, None]


def by_environment():
    env = envs.gym("feedback", **TASK, num_envs=BATCH)
    observation, _ = env.reset(seed=0)
    for _ in range(EPISODES // BATCH):
        observation, *_ = env.step(policy(observation))
    env.close()


def by_run():
    spaces = envs.spaces("feedback", **TASK)

    class Agent:
        def request(self, view):
            return spaces.move(policy(spaces.observe(view)), view)

    isqa_bench.run(**TASK, feedback=Agent(), metric="cost", batch_size=BATCH, fresh=True)


@pytest.mark.parametrize("way", [by_environment, by_run])
def test_episodes(benchmark, notebook, way):
    benchmark.pedantic(way, rounds=2)
