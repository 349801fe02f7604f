"""The recipe `team`, which trains any of a game's seats together through the game's own referee."""

import logging
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import islice, product
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import torch
from mmengine import ConfigDict
from torch import Tensor, nn

from isqa_bench_registry.errors import InputError, Skip
from isqa_bench_registry.games import kinds
from isqa_bench_registry.registries import registry

from ..interfaces.game import rule_values
from ..interfaces.learning import Lesson, TrainableGame
from ..interfaces.loading import game_of
from ..interfaces.suite import Dataset, Item
from ..interfaces.team import Member
from ..runner.choices import Choice, pick_one
from ..runner.scoring import validated_row
from ..runner.suites import loaded_batches
from ..runner.teams import allow_untrained, incompatibility, suite_under, team_of
from .agents import Learner, partner, trial_step
from .config import seats_of, team_rules, unfrozen_seats
from .population import Population, member_key
from .recipe import Recipe, Trained, TrainingData
from .splits import training_splits

log = logging.getLogger(__name__)

_DEV_BATCH_SIZE = 25
_DEV_TEAMS = 64  # the most teams of a population that are evaluated
_TRIAL_BATCHES = 3


class TeamRecipe(Recipe):
    """Trains each seat that is not frozen and has trainable weights, with the game's `losses`."""

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if config.float16:
            raise InputError("this recipe trains in float32, in which its episodes are played.")
        config.bfloat16 = False
        self._suite = pick_one("dataset", {"type": config.suite, **config.get("suite_params", {})})
        self._game = game_of(self._suite.component)
        unfrozen = unfrozen_seats(config)
        self._choices = {seat: _choice_for(seat, config) for seat in seats_of(self._game)}
        suite = suite_under(self._suite.component, team_rules(config))
        if reason := incompatibility(suite, list(self._choices.values())):
            raise InputError(reason)

        self._train, self._dev = training_splits(config, self._suite, self._game)
        if config.data:
            opened, samples = self._train.suite, self._train.samples
            photos = map(opened.fingerprints, samples) if hasattr(opened, "fingerprints") else ()
            self.training_data = TrainingData(opened.digest, set().union(*photos))
        self._rules = self._fit_rules(self._dev)
        self._fit_rules(self._train.under([self._rules]))  # The training data must fit too.
        self._require_enough_data()
        self._warn_of_dropped_rules()

        self._offers = {**asdict(self._rules), **getattr(self._train.suite, "offers", {})}
        self._learners, self._team = self._build_team(unfrozen)
        size = config.get("population", 1)
        self._population = Population(self._learners, self._new_learner, size, config.seed)
        self._reset_seats = self._population.seats_to_reset(config.get("reset", ()))
        self.network = self._population.network()
        self._require_gradients()

    def before_step(self, step: int) -> Iterable[nn.Parameter]:
        """Reset a learner every `reset_every` steps, if as many remain in which it can learn."""
        period = self.config.get("reset_every")
        if not period or step % period or not 0 < step <= self.config.steps - period:
            return ()
        return self._population.reset(step // period - 1, self._reset_seats)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        extra_losses: dict[str, Tensor] = {}
        learners = self._population.sample(self.step)
        return {**self._game_losses(learners, rng, extra_losses), **extra_losses}

    def evaluate(self) -> dict[str, float]:
        """Return the mean score on dev data and, for a population, that of its worst team."""
        ranking, members = self._game.ranking, self._population.members
        teams = [
            self._team_with(dict(zip(members, learners, strict=True)))
            for learners in islice(product(*members.values()), _DEV_TEAMS)
        ]
        metric, dev = pick_one("metric", ranking.metric).build(), self._dev
        values: list[list[float]] = [[] for _ in teams]
        for samples, content in loaded_batches(dev, dev.samples, _DEV_BATCH_SIZE, [self._rules]):
            table = self._game.table(content, str(self.device), 0)
            for team, scores in zip(teams, values, strict=True):
                rows = metric.measure(table.play(self._rules, team, samples))
                scores += [validated_row(row, "")["value"] for row in rows]
        label = f"Dev {ranking.label or ranking.metric} in {len(values[0])} games"
        means = list(map(fmean, values))
        worst = {f"{label}, worst of {len(teams)} teams": min(means)} if len(teams) > 1 else {}
        return {label: fmean(means), **worst}

    def describe(self) -> dict[str, Trained]:
        rules = ", ".join(f"{key} {value}" for key, value in rule_values(self._rules).items())
        limits = f"The rules of its dev games: {rules}. A partner that it trained with flatters it."
        described = {}
        for seat, learners in self._population.members.items():
            requires = getattr(self._train.suite, "binds", {}).get(seat, ())
            for number, learner in zip(self._population.numbers, learners, strict=True):
                trained = learner.describe(self._trained_on(seat), limits, requires)
                from_rules = [param for param in learner.offered if hasattr(self._rules, param)]
                keys = {**(trained.keys or {}), **{param: f"rules.{param}" for param in from_rules}}
                described[member_key(seat, number)] = replace(trained, keys=keys, member=number)
        return described

    def _game_losses(
        self, learners: Mapping[str, Learner], rng: random.Random, extra_losses: dict[str, Tensor]
    ) -> Mapping[str, Tensor]:
        """Play a batch and return the game's losses. The agents' own go into `extra_losses`."""

        def move(seat: str, *view: object) -> object:
            if seat in learners:
                return learners[seat].move(extra_losses, *view)
            return getattr(self._team[seat].player, kinds()[seat])(*view)

        lesson = Lesson(
            rules=self._rules,
            data=self._train,
            team=self._team_with(learners),
            learners=learners.keys(),
            move=move,
            config=self.config,
            log=self.log,
        )
        return cast(TrainableGame, self._game).losses(lesson, rng)

    def _team_with(self, learners: Mapping[str, Learner]) -> dict[str, Member]:
        """Return the team of these learners and the frozen partners."""
        return {
            seat: replace(member, player=learners[seat].agent) if seat in learners else member
            for seat, member in self._team.items()
        }

    def _require_gradients(self) -> None:
        """Refuse a learner to which the game's losses give no gradient. Nothing is changed."""
        unreached = dict(self._learners)
        with trial_step(self.network):
            for seed in range(_TRIAL_BATCHES):  # In one batch, a learner may not get to move.
                losses = self._game_losses(self._learners, random.Random(seed), {}).values()
                if connected := [loss.sum() for loss in losses if loss.requires_grad]:
                    torch.autograd.backward(connected)
                for seat, learner in list(unreached.items()):
                    if any(weight.grad is not None for weight in learner.network.parameters()):
                        del unreached[seat]
                if not unreached:
                    return
        names = " or ".join(f"the {seat} {self._team[seat].name}" for seat in unreached)
        partners = [f"the {seat} {member.name}" for seat, member in self._team.items()]
        raise InputError(
            f"no gradient reaches {names} from the game's loss, in the team of "
            f"{', '.join(partners)}. Its moves, and those of each agent between it and the loss, "
            "must be made of differentiable torch operations, such as kit.select_pixels. To train "
            f"the others alone, give --freeze {','.join(unreached)}."
        )

    def _fit_rules(self, data: Dataset[Item]) -> Any:
        """Return the rules as the game adjusts them for this team, or refuse the team."""
        try:
            return self._game.fit(team_rules(self.config), team_of(self._choices), data)
        except Skip as reason:
            raise InputError(str(reason)) from reason

    def _require_enough_data(self) -> None:
        try:
            if hasattr(self._game, "require_enough"):
                self._game.require_enough(self._rules, self._train)
        except InputError as error:
            if not self.config.data:
                raise
            held_out = f"That is without {len(self._dev.samples)} held out for the model's card."
            raise InputError(f"{error} {held_out}") from error

    def _warn_of_dropped_rules(self) -> None:
        """Warn of rules that an agent was trained under, and that this training does not set."""
        current = {f"rules.{key}" for key in self.config.get("rules", {})}
        for choice in self._choices.values():
            weights = choice.component.weights
            earlier = weights.training["set"] if weights and weights.training else {}
            dropped = [key for key in earlier if key.startswith("rules.") and key not in current]
            if dropped:
                settings = " ".join(f"{key}={earlier[key]}" for key in dropped)
                message = "%s was trained with %s. To keep that, --set it again."
                log.warning(message, choice.name, settings)

    def _build_team(self, unfrozen: Sequence[str]) -> tuple[dict[str, Learner], dict[str, Member]]:
        """Build every agent, and return those that learn and the whole team, by seat."""
        if self.config.get("train_detector") and "receiver" not in unfrozen:
            raise InputError("train_detector=true needs a receiver that learns too.")
        candidates = {seat: self._new_learner(seat) for seat in unfrozen}
        # A sole candidate is kept even if it cannot learn, so that its `network` says why not.
        learners = {
            seat: learner
            for seat, learner in candidates.items()
            if learner.can_learn or len(candidates) == 1
        }
        if not learners:
            raise InputError(
                "no seat has anything to train. Name a torch.nn.Module or a trained agent, as in "
                f"--set {seats_of(self._game)[0]}=NAME."
            )
        team = {}
        for seat, choice in self._choices.items():
            if seat in candidates:
                agent = candidates[seat].agent
            else:
                agent = partner(seat, choice.name, self.device, choice.overrides)
            team[seat] = Member(choice.component, choice.params, agent)
        return learners, team

    def _new_learner(self, seat: str) -> Learner:
        learner = Learner(seat, self.config, **self._offers)
        if seat == "receiver" and self.config.get("train_detector"):
            learner.include_detector()
        return learner

    def _trained_on(self, seat: str) -> str:
        """Describe a seat's training data and partners, for its model card."""
        config, suite = self.config, self._suite.component
        if config.data:
            count, folder = len(self._train.samples), "/".join(Path(config.data).parts[-2:])
            data = f"{count:,} {self._game.wording.item}s of {suite.name} on {folder}"
        else:
            data = f"{suite.name} version {suite.version}, {config.get('split') or 'train'} split"
        partners = []
        for other, member in self._team.items():
            if other != seat:
                note = " (which learnt too)" if other in self._learners else ""
                partners.append(f"the {other} {member.name}{note}")
        return f"{data}, with {' and '.join(partners)}" if partners else data


def _choice_for(seat: str, config: ConfigDict) -> Choice:
    if not (name := config[seat] or config.get("unnamed", {}).get(seat)):
        raise InputError(f"name the {seat} to train: --set {seat}=NAME, with its --plugin.")
    component, overrides = registry(seat).component(name), config.get(f"{seat}_params", {})
    return allow_untrained(Choice(component, overrides, {**component.params, **overrides}))
