"""The recipe `team`, which trains any of a game's seats together through the game's own referee."""

import logging
import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import torch
from mmengine import ConfigDict
from mmengine.dist import get_world_size
from torch import Tensor, nn

from isqa_bench_registry.errors import InputError, Skip
from isqa_bench_registry.games import kinds
from isqa_bench_registry.registries import registry

from ..interfaces.game import rule_values
from ..interfaces.learning import Lesson, TrainableGame
from ..interfaces.loading import game_of
from ..interfaces.suite import Dataset, Item, Source
from ..interfaces.team import Member
from ..runner.choices import Choice, pick_one
from ..runner.scoring import validated_row
from ..runner.suites import group_by_cluster, loaded_batches, open_suite
from ..runner.teams import allow_untrained, incompatibility, suite_under, team_of
from .agents import Learner, partner, trial_step
from .config import seats_of, team_rules, unfrozen_seats
from .recipe import Recipe, Trained, TrainingData

log = logging.getLogger(__name__)

_DEV_BATCH_SIZE = 25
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

        self._train, self._dev = self._open_splits()
        if config.data:
            opened, samples = self._train.suite, self._train.samples
            photos = map(opened.fingerprints, samples) if hasattr(opened, "fingerprints") else ()
            self.training_data = TrainingData(opened.digest, set().union(*photos))
        self._rules = self._fit_rules(self._dev)
        self._fit_rules(self._train.under([self._rules]))  # The training data must fit too.
        self._require_enough_data()
        self._warn_of_dropped_rules()

        self._learners, self._team = self._build_team(unfrozen)
        networks = {seat: learner.network for seat, learner in self._learners.items()}
        self.network = nn.ModuleDict(networks) if len(networks) > 1 else networks.popitem()[1]
        self._require_gradients()

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        extra_losses: dict[str, Tensor] = {}
        return {**self._game_losses(rng, extra_losses), **extra_losses}

    def _game_losses(
        self, rng: random.Random, extra_losses: dict[str, Tensor]
    ) -> Mapping[str, Tensor]:
        """Play a batch and return the game's losses. The agents' own go into `extra_losses`."""

        def move(seat: str, *view: object) -> object:
            if seat in self._learners:
                return self._learners[seat].move(extra_losses, *view)
            return getattr(self._team[seat].player, kinds()[seat])(*view)

        lesson = Lesson(
            rules=self._rules,
            data=self._train,
            team=self._team,
            learners=self._learners.keys(),
            move=move,
            config=self.config,
        )
        return cast(TrainableGame, self._game).losses(lesson, rng)

    def evaluate(self) -> dict[str, float]:
        ranking, dev, values = self._game.ranking, self._dev, []
        metric = pick_one("metric", ranking.metric).build()
        for samples, content in loaded_batches(dev, dev.samples, _DEV_BATCH_SIZE, [self._rules]):
            table = self._game.table(content, str(self.device), 0)
            rows = metric.measure(table.play(self._rules, self._team, samples))
            values += [validated_row(row, "")["value"] for row in rows]
        return {f"Dev {ranking.label or ranking.metric} in {len(values)} games": fmean(values)}

    def describe(self) -> dict[str, Trained]:
        rules = ", ".join(f"{key} {value}" for key, value in rule_values(self._rules).items())
        limits = f"The rules of its dev games: {rules}. A partner that it trained with flatters it."
        described = {}
        for seat, learner in self._learners.items():
            requires = getattr(self._train.suite, "binds", {}).get(seat, ())
            trained = learner.describe(self._trained_on(seat), limits, requires)
            from_rules = [param for param in learner.offered if hasattr(self._rules, param)]
            keys = {**(trained.keys or {}), **{param: f"rules.{param}" for param in from_rules}}
            described[seat] = replace(trained, keys=keys)
        return described

    def _require_gradients(self) -> None:
        """Refuse a learner to which the game's losses give no gradient. Nothing is changed."""
        unreached = dict(self._learners)
        with trial_step(self.network):
            for seed in range(_TRIAL_BATCHES):  # In one batch, a learner may not get to move.
                losses = self._game_losses(random.Random(seed), {}).values()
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

    def _open_splits(self) -> tuple[Dataset[Item], Dataset[Item]]:
        """Return the training data and the dev data: the split `dev`, or else a held-out tenth."""
        config, rules = self.config, [team_rules(self.config)]
        dev_size = config.get("dev_games") or config.dev_scenes
        if config.data:
            data = self._open(config.get("split") or self._training_split(), None)
        else:
            needed = config.steps * config.batch_size * get_world_size()
            limit = max(needed, self._suite.component.defaults.get("limit") or 0)
            data, dev = (
                self._open(config.get("split") or "train", limit),
                self._open("dev", dev_size),
            )
            if data.suite.digest != dev.suite.digest:  # Equal digests mean that it has no splits.
                return data, dev.under(rules)
        dev_ids = _first_clusters(data.under(rules).samples, min(dev_size, len(data.samples) // 10))
        if not 0 < len(dev_ids) < len(data.samples):
            raise InputError(
                f"{config.data or config.suite}: a tenth is held out for evaluation, so a "
                f"training needs at least 10 {self._game.wording.item}s, and there are "
                f"{len(data.samples)}."
            )
        return data.among({sample.id for sample in data.samples} - dev_ids), data.among(dev_ids)

    def _open(self, split: str | None, limit: int | None) -> Dataset[Item]:
        data = self.config.data
        suite = open_suite(self._suite, Source(data=data and Path(data), split=split))
        return self._game.dataset(suite, limit, data or self.config.suite)

    def _training_split(self) -> str | None:
        """Return the data's training split, if any. A suite's default is its evaluation split."""
        for split in self._suite.component.defaults.get("training_splits", ()):
            with suppress(LookupError):  # The data has no such split.
                open_suite(self._suite, Source(data=Path(self.config.data), split=split))
                return str(split)
        return None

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
        offers = {**asdict(self._rules), **getattr(self._train.suite, "offers", {})}
        candidates = {seat: Learner(seat, self.config, **offers) for seat in unfrozen}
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
        if self.config.get("train_detector"):
            if "receiver" not in learners:
                raise InputError("train_detector=true needs a receiver that learns too.")
            learners["receiver"].include_detector()
        team = {}
        for seat, choice in self._choices.items():
            if seat in candidates:
                agent = candidates[seat].agent
            else:
                agent = partner(seat, choice.name, self.device, choice.overrides)
            team[seat] = Member(choice.component, choice.params, agent)
        return learners, team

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


def _first_clusters(samples: Sequence[Item], count: int) -> set[str]:
    """Return the sample ids of the fewest leading clusters that hold at least `count` samples."""
    ids: set[str] = set()
    for cluster in group_by_cluster(samples):
        if len(ids) < count:
            ids.update(sample.id for sample in cluster)
    return ids


def _choice_for(seat: str, config: ConfigDict) -> Choice:
    if not (name := config[seat] or config.get("unnamed", {}).get(seat)):
        raise InputError(f"name the {seat} to train: --set {seat}=NAME, with its --plugin.")
    component, overrides = registry(seat).component(name), config.get(f"{seat}_params", {})
    return allow_untrained(Choice(component, overrides, {**component.params, **overrides}))
