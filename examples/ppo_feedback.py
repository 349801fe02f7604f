"""Train a feedback on `details` with Stable-Baselines3, save it as a preset, and score it.

    pip install ".[rl]"
    python examples/ppo_feedback.py
    isqa-bench run --plugin examples/ppo_feedback.py --plugin models/ppo-0.json --suite details \\
        --feedback ppo-0,none --budget 0.01

This file is also the plugin that declares the policy's class.
"""

import argparse

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.policies import MultiInputActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecMonitor
from torch import nn

import isqa_bench
from isqa_bench import FEEDBACKS, envs

TASK = {"suite": "details", "sender": "edges", "receiver": "mcan-details", "budget": 0.01}


class Features(BaseFeaturesExtractor):
    """Keeps the receiver's attention on the grid, and its confidence. It ignores the pixels."""

    def __init__(self, space):
        super().__init__(space, features_dim=space["attention"].low.size + 1)

    def forward(self, observation):
        return torch.cat([4 * observation["attention"].flatten(1), observation["confidence"]], 1)


POLICY = {"features_extractor_class": Features, "net_arch": [64]}


@FEEDBACKS.register_module("ppo-net")
class PpoFeedback(nn.Module):
    """Asks for one cell of a 4 x 4 grid, by a policy that PPO trained."""

    requires = ("regions", "attention", "training")

    def __init__(self):
        super().__init__()
        self.spaces = spaces = envs.spaces("feedback", **TASK)
        self.policy = MultiInputActorCriticPolicy(
            spaces.observation_space, spaces.action_space, lambda _: 0, **POLICY
        )

    def request(self, view):
        actions, _ = self.policy.predict(self.spaces.observe(view), deterministic=True)
        return self.spaces.move(actions, view)


def train(episodes, seed):
    env = VecMonitor(envs.sb3(envs.gym("feedback", **TASK, num_envs=64)))
    settings = {"n_steps": 8, "batch_size": 128, "learning_rate": 3e-3, "ent_coef": 0.01}
    model = PPO("MultiInputPolicy", env, policy_kwargs=POLICY, seed=seed, verbose=1, **settings)
    model.learn(episodes, log_interval=10)
    env.close()
    feedback = PpoFeedback()
    feedback.policy.load_state_dict(model.policy.state_dict())
    trained_on = f"{episodes:,} episodes of details, train split, with edges and mcan-details"
    return isqa_bench.save_preset(feedback, f"ppo-{seed}", seed=seed, trained_on=trained_on)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--episodes", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    print("Saved", train(**vars(parser.parse_args())))
