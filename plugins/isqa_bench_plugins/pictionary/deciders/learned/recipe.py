"""Training the decider by policy gradient, to win soon and with few guesses."""

import hashlib
import random
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import DECIDERS, InputError
from isqa_bench.kit import Recipe, Trained, partner
from isqa_bench.pictionary import Decider, Episode, Game, Puzzled, Rules, View, half_of
from isqa_bench_plugins.pictionary.datasets.word_lists import BUILT_IN, read_words
from isqa_bench_plugins.pictionary.guessers.belief import Believer
from isqa_bench_plugins.pictionary.metrics.wins import Wins

from .decider import Learned
from .tapes import Tape, TapeDrawer, TapeGuesser, record

_RANKED = Wins(within=5)
_SEATS = ("drawer", "guesser")


class _Pupil(Learned):
    """It notes each of its choices."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.choices: list[tuple[str, list[float], int]] = []
        with torch.no_grad():  # at first it mostly gives thumbs, and mostly waits
            self.get_parameter("seats.drawer.2.bias")[:] = torch.tensor([0, 2])
            self.get_parameter("seats.guesser.2.bias")[:] = torch.tensor([0, -1, 1.5])

    def choose(self, view: View, state: list[float]) -> int:
        self.choices.append((view.role, state, choice := super().choose(view, state)))
        return choice


class DeciderRecipe(Recipe):
    network: _Pupil

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if config.repeats < 2 or config.takes < 1 or not 1 <= config.seconds <= 360:
            raise InputError("repeats must be at least 2, takes 1, and seconds from 1 to 360.")
        listed, _ = read_words(Path(config.data or BUILT_IN))
        self.words = {each.text: each.pos for each in listed}
        dev = [each for each in listed if half_of(each.text) == "dev"]
        if not dev:
            raise InputError(f"{config.data}: none of its words is in the half dev.")
        self.drawer, self.guesser = (
            partner(role, config[role], self.device, config[f"{role}_params"]) for role in _SEATS
        )
        if not isinstance(self.guesser, Believer):
            raise InputError(
                f"a decider cannot learn with the guesser {config.guesser}: tapes hold the belief "
                "of siglip, clip or blip."
            )
        self.games = [replace(e, id=f"{e.id}/take {n}") for n in range(config.takes) for e in dev]
        identity = [self.words, config.seconds, config.seed, config.bfloat16]
        names = [hashlib.sha256(each.id.encode()).hexdigest() for each in self.games]
        files = self.cached("tapes", identity, names, self._record)
        self.tapes = [Tape.read(each.read_bytes()) for each in files]
        self.network = _Pupil(config.width)

    def _record(self, rows: list[int]) -> list[bytes]:
        terms = self.words, self.config.seed, 0.6 * self.config.seconds
        with self.autocast():
            return [record(self.drawer, self.guesser, self.games[row], *terms) for row in rows]

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        config, choices = self.config, self.network.choices
        choices.clear()
        gains: list[float] = []
        for row in rng.choices(range(len(self.games)), k=config.batch_size):
            rules = Rules(seconds=config.seconds, turns=rng.random() < config.in_turns)
            worths, ends = [], [len(choices)]
            for _ in range(config.repeats):
                game = self._play(self.network, row, rules, rng.getrandbits(32))
                cost = game.seconds + config.guess_cost * len(game.guesses[: _RANKED.within])
                worths.append(config.win * _RANKED.counts(game) - cost)
                ends.append(len(choices))
            gains += np.repeat(worths - np.mean(worths), np.diff(ends)).tolist()
        losses = {}
        for role in {role for role, _, _ in choices}:
            rows = [row for row, each in enumerate(choices) if each[0] == role]
            chances = self.network(role, [choices[row][1] for row in rows])
            taken = chances[range(len(rows)), [choices[row][2] for row in rows]]
            spread = -(chances.exp() * chances).sum() * config.entropy * (1 - progress)
            gain = taken @ taken.new_tensor([gains[row] for row in rows])
            losses[role] = -(gain + spread) / (config.batch_size * config.repeats)
        return dict(sorted(losses.items()))

    def _play(self, decider: Decider, row: int, rules: Rules, seed: int) -> Episode:
        game = Game(rules, self.games[row], self.words, seed)
        drawer, guesser = TapeDrawer(self.tapes[row]), TapeGuesser(self.guesser, self.tapes[row])
        moves = {
            ("drawer", "act"): drawer.act,
            ("drawer", "feedback"): getattr(self.drawer, "react", lambda view: None),
            ("guesser", "act"): guesser.guess,
            ("guesser", "feedback"): lambda view: Puzzled(),
        }
        while True:
            role = min(_SEATS, key=game.free)
            game.advance(game.free(role))
            if game.over:
                return game.episode()
            own, view = game.view(role), game.view(role, decider=True)
            if role == "guesser":
                view = replace(view, confidence=partial(guesser.confidence, own))
            move = moves.get((role, decider.decide(view)))
            game.step(role, move(own) if move else None)

    def evaluate(self) -> dict[str, float]:
        others = {name: DECIDERS.build({"type": name}) for name in ("fixed", "confident")}
        figures, rules = {}, Rules(seconds=self.config.seconds)
        for name, decider in {"this": self.network, **others}.items():
            games = [self._play(decider, row, rules, 0) for row in range(len(self.games))]
            figures[f"wr@5 on its tapes, of {name}"] = np.mean([*map(_RANKED.counts, games)])
            figures[f"Seconds on its tapes, of {name}"] = np.mean([each.seconds for each in games])
        return {name: float(each) for name, each in figures.items()}

    def describe(self) -> Trained:
        config = self.config
        return Trained(
            kind="decider",
            target=f"{__package__}.decider:Learned",
            summary="Has learnt by self-play when to guess, ask, give a thumb or wait.",
            trained_on=f"{len(self.games):,} recorded games of {config.drawer} and "
            f"{config.guesser}, on the dev half of {len(self.words):,} words",
            params={"width": config.width},
            limits="It imitates no people. It knows the pace and the confidence of these two "
            "players, so train it again for others.",
        )
