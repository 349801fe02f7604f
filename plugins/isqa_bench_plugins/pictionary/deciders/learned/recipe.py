"""Train the decider with REINFORCE, to win soon and with few guesses."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import DECIDERS, InputError
from isqa_bench.kit import Recipe, Trained, partner
from isqa_bench.pictionary import Decider, Episode, Game, Rules, View, half_of, play_episode
from isqa_bench_plugins.pictionary.datasets.word_lists import BUILT_IN, read_words
from isqa_bench_plugins.pictionary.guessers.belief import BeliefGuesser
from isqa_bench_plugins.pictionary.metrics.wins import Wins

from .decider import Learned
from .recordings import RecordedDrawer, RecordedGuesser, Recording, record

_WINS_AT_5 = Wins(within=5)


class _Step(NamedTuple):
    role: str
    state: list[float]
    action: int


class _TrainingPolicy(Learned):
    """The decider in training, which logs each decision that it samples in `steps`."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.steps: list[_Step] = []
        with torch.no_grad():  # at first the drawer mostly gives thumbs, and the guesser waits
            self.get_parameter("seats.drawer.2.bias")[:] = torch.tensor([0, 2])
            self.get_parameter("seats.guesser.2.bias")[:] = torch.tensor([0, -1, 1.5])

    def sample(self, view: View, state: list[float]) -> int:
        action = super().sample(view, state)
        self.steps.append(_Step(view.role, state, action))
        return action


class DeciderRecipe(Recipe):
    """Records a drawer and a guesser on the dev words once, and then trains on replays."""

    network: _TrainingPolicy

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if config.repeats < 2 or config.takes < 1 or not 1 <= config.seconds <= 360:
            raise InputError(
                "repeats must be at least 2, takes at least 1, and seconds from 1 to 360."
            )
        words, _ = read_words(Path(config.data or BUILT_IN))
        self.words = {word.text: word.pos for word in words}
        dev = [word for word in words if half_of(word.text) == "dev"]
        if not dev:
            raise InputError(f"{config.data}: none of its words is in the dev half.")
        # It comes first, since a partner draws random numbers unless its model is already loaded.
        self.network = _TrainingPolicy(config.width)
        self.drawer = partner("drawer", config.drawer, self.device, config.drawer_params)
        self.guesser = partner("guesser", config.guesser, self.device, config.guesser_params)
        if not isinstance(self.guesser, BeliefGuesser):
            raise InputError(
                f"a decider cannot learn with the guesser {config.guesser}: training records a "
                "belief over the word list, which siglip, clip and blip have."
            )
        self.samples = [
            replace(word, id=f"{word.id}/take {attempt}")
            for attempt in range(config.takes)
            for word in dev
        ]
        identity = [self.words, config.seconds, config.seed, config.bfloat16]
        names = [hashlib.sha256(word.id.encode()).hexdigest() for word in self.samples]
        files = self.cached("tapes", identity, names, self._record)
        self.recordings = [Recording.parse(file.read_bytes()) for file in files]

    def _record(self, indices: list[int]) -> list[bytes]:
        seed, seconds = self.config.seed, 0.6 * self.config.seconds
        with self.autocast():
            return [
                record(self.drawer, self.guesser, self.samples[index], self.words, seed, seconds)
                for index in indices
            ]

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        steps = self.network.steps
        steps.clear()
        chosen = rng.choices(range(len(self.samples)), k=self.config.batch_size)
        rollouts = [self._roll_out(index, rng) for index in chosen]
        advantages = [advantage for _, by_step in rollouts for advantage in by_step]
        self.log("reward", float(np.mean([mean for mean, _ in rollouts])))
        losses = {}
        for role in sorted({step.role for step in steps}):
            rows = [row for row, step in enumerate(steps) if step.role == role]
            losses[role] = self._policy_loss(
                role, [steps[row] for row in rows], [advantages[row] for row in rows], progress
            )
        return losses

    def _roll_out(self, index: int, rng: random.Random) -> tuple[float, list[float]]:
        """Play one recording `repeats` times. Return the mean return, and each step's advantage."""
        config = self.config
        rules = Rules(seconds=config.seconds, turns=rng.random() < config.in_turns)
        returns, boundaries = [], [len(self.network.steps)]
        for _ in range(config.repeats):
            episode = self._play(self.network, index, rules, rng.getrandbits(32))
            cost = episode.seconds + config.guess_cost * len(episode.guesses[: _WINS_AT_5.within])
            returns.append(config.win * _WINS_AT_5.is_win(episode) - cost)
            boundaries.append(len(self.network.steps))
        mean = np.mean(returns)
        return float(mean), np.repeat(returns - mean, np.diff(boundaries)).tolist()

    def _policy_loss(
        self, role: str, steps: Sequence[_Step], advantages: list[float], progress: float
    ) -> Tensor:
        config = self.config
        log_probs = self.network(role, [step.state for step in steps])
        taken = log_probs[range(len(steps)), [step.action for step in steps]]
        entropy_bonus = -(log_probs.exp() * log_probs).sum() * config.entropy * (1 - progress)
        objective = taken @ taken.new_tensor(advantages)
        return -(objective + entropy_bonus) / (config.batch_size * config.repeats)

    def _play(self, decider: Decider, index: int, rules: Rules, seed: int) -> Episode:
        game, recording = Game(rules, self.samples[index], self.words, seed), self.recordings[index]
        drawer = RecordedDrawer(self.drawer, recording)
        return play_episode(game, drawer, RecordedGuesser(self.guesser, recording), decider)

    def evaluate(self) -> dict[str, float]:
        baselines = {name: DECIDERS.build({"type": name}) for name in ("fixed", "confident")}
        figures, rules = {}, Rules(seconds=self.config.seconds)
        for name, decider in {"this decider": self.network, **baselines}.items():
            episodes = [self._play(decider, index, rules, 0) for index in range(len(self.samples))]
            wins = [_WINS_AT_5.is_win(episode) for episode in episodes]
            seconds = [episode.seconds for episode in episodes]
            figures[f"wr@5 of {name}, on the training recordings"] = float(np.mean(wins))
            figures[f"Seconds of {name}, on the training recordings"] = float(np.mean(seconds))
        return figures

    def describe(self) -> Trained:
        config = self.config
        return Trained(
            kind="decider",
            target=f"{__package__}.decider:Learned",
            summary="A policy trained by self-play to guess, ask, give a thumb or wait.",
            trained_on=f"{len(self.samples):,} recorded episodes of {config.drawer} and "
            f"{config.guesser}, on the dev half of {len(self.words):,} words",
            params={"width": config.width},
            limits="It does not imitate people. It is fitted to the pace and the confidence of "
            "these two agents, so train it again for others.",
        )
