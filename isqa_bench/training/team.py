"""The loop in which any of a game's seats learn together, under its own referee."""

import logging
import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean
from typing import Any, cast

from mmengine import ConfigDict
from mmengine.dist import get_world_size
from torch import Tensor, nn

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import kinds
from isqa_bench_registry.registries import registry

from ..interfaces.dataset import Dataset
from ..interfaces.game import Skip
from ..interfaces.learning import Lesson, TrainableGame
from ..interfaces.loading import game_of
from ..interfaces.suite import Item, Source
from ..interfaces.team import Member
from ..runner.choices import Choice
from ..runner.combination import team_of
from ..runner.lineups import as_if_trained, obstacle
from ..runner.picks import pick_one
from ..runner.scoring import plain_row
from ..runner.suites import by_unit, loaded_batches, open_suite
from .lessons import learning_seats, rules_of, seats_of
from .recipe import Recipe, Trained, TrainingData
from .seats import Learner, partner

log = logging.getLogger(__name__)

_DEV_BATCH = 25


class TeamRecipe(Recipe):
    """A seat learns if it is not frozen and its player has something to train."""

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if config.float16:
            raise InputError("this recipe trains in float32, as its games are played.")
        config.bfloat16 = False
        self._suite = pick_one("dataset", {"type": config.suite, **config.get("suite_params", {})})
        self._game, free = game_of(self._suite.component), learning_seats(config)
        self._choices = {seat: _choice(seat, config) for seat in seats_of(self._game)}
        if reason := obstacle(self._suite.component, [*self._choices.values()]):
            raise InputError(reason)
        self._train, self._dev = self._open()
        if config.data:
            suite, items = self._train.suite, self._train.samples
            seen = map(suite.fingerprints, items) if hasattr(suite, "fingerprints") else ()
            self.training_data = TrainingData(suite.digest, set().union(*seen))
        self._rules = self._fitted(self._dev)
        self._fitted(self._train.under([self._rules]))
        self._require_enough()
        self._note_other_rules()
        offers = {**asdict(self._rules), **getattr(self._train.suite, "offers", {})}
        players = {seat: Learner(seat, config, **offers) for seat in free}
        self._learners = {
            k: each for k, each in players.items() if each.can_learn or len(free) == 1
        }
        if not self._learners:
            raise InputError(
                "no seat has anything to train. Name a torch.nn.Module or a trained player, as in "
                f"--set {seats_of(self._game)[0]}=NAME."
            )
        self._team = {}
        for seat, choice in self._choices.items():
            frozen = (seat, choice.name, self.device, choice.overrides)
            player = players[seat].player if seat in players else partner(*frozen)
            self._team[seat] = Member(choice.component, choice.params, player)
        networks = {seat: each.network for seat, each in self._learners.items()}
        self.network = nn.ModuleDict(networks) if len(networks) > 1 else networks.popitem()[1]

    def _open(self) -> tuple[Dataset[Any], Dataset[Any]]:
        """The items to train on, and the dev items: the split `dev`, or else the data's first."""
        config, usual = self.config, self._suite.component.defaults.get("limit", 0)
        count, rules = config.get("dev_games") or config.dev_scenes, [rules_of(config)]

        def opened(split: str | None, limit: int | None) -> Dataset[Any]:
            source = Source(data=config.data and Path(config.data), split=split)
            name = config.data or config.suite
            return self._game.dataset(open_suite(self._suite, source), limit, name)

        if config.data:
            data = opened(config.get("split") or self._training_split(), None)
        else:
            enough = max(config.steps * config.batch_size * get_world_size(), usual or 0)
            data, own = opened(config.get("split") or "train", enough), opened("dev", count)
            if data.suite.digest != own.suite.digest:  # or the suite has no splits
                return data, own.under(rules)
        dev = _first_units(data.under(rules).samples, min(count, len(data.samples) // 10))
        if not 0 < len(dev) < len(data.samples):
            raise InputError(
                f"{config.data or config.suite}: a tenth is held out for the figures, so a "
                f"training needs at least 10 {self._game.wording.item}s, and there are "
                f"{len(data.samples)}."
            )
        return data.among({each.id for each in data.samples} - dev), data.among(dev)

    def _training_split(self) -> str | None:
        """Left to itself, a suite opens the split that runs are scored on."""
        for split in self._suite.component.defaults.get("training_splits", ()):
            with suppress(LookupError):  # it has no such split
                open_suite(self._suite, Source(data=Path(self.config.data), split=split))
                return str(split)
        return None

    def _fitted(self, data: Dataset[Any]) -> Any:
        try:
            return self._game.fit(rules_of(self.config), team_of(self._choices), data)
        except Skip as reason:
            raise InputError(str(reason)) from reason

    def _require_enough(self) -> None:
        try:
            if hasattr(self._game, "require_enough"):
                self._game.require_enough(self._rules, self._train)
        except InputError as error:
            held = f" That is without {len(self._dev.samples)} held out for the model's card."
            raise InputError(f"{error}{held * bool(self.config.data)}") from error

    def _note_other_rules(self) -> None:
        """A player's own training says nothing of this one's rules."""
        now = {f"rules.{key}": each for key, each in self.config.get("rules", {}).items()}
        for choice in self._choices.values():
            weights = choice.component.weights
            then = weights.training["set"] if weights and weights.training else {}
            if lost := [
                f"{k}={e}" for k, e in then.items() if k.startswith("rules.") and k not in now
            ]:
                log.warning(
                    "%s learnt with %s. To keep that, --set it again.", choice.name, " ".join(lost)
                )

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        own: dict[str, Tensor] = {}

        def move(seat: str, *view: object) -> Any:
            if seat in self._learners:
                return self._learners[seat].move(own, *view)
            return getattr(self._team[seat].player, kinds()[seat])(*view)

        lesson = Lesson(
            rules=self._rules,
            data=self._train,
            team=self._team,
            learners=self._learners.keys(),
            move=move,
            config=self.config,
        )
        return {**cast(TrainableGame, self._game).losses(lesson, rng), **own}

    def evaluate(self) -> dict[str, float]:
        metric, values = self._game.ranking.metric, []
        measure = pick_one("metric", metric).build().measure
        for items, content in loaded_batches(
            self._dev, self._dev.samples, _DEV_BATCH, [self._rules]
        ):
            table = self._game.table(content, str(self.device), 0)
            rows = measure(table.play(self._rules, self._team, items))
            values += [plain_row(row, "")["value"] for row in rows]
        return {f"Dev {self._game.ranking.label or metric} in {len(values)} games": fmean(values)}

    def describe(self) -> dict[str, Trained]:
        config, suite = self.config, self._suite.component
        data = f"{suite.name} version {suite.version}, {config.get('split') or 'train'} split"
        if config.data:
            data = f"{len(self._train.samples):,} {self._game.wording.item}s of {suite.name} on "
            data += "/".join(Path(config.data).parts[-2:])
        rules = ", ".join(f"{key} {value}" for key, value in asdict(self._rules).items())
        described = {}
        for seat, learner in self._learners.items():
            others = [
                f"the {each} {member.name}" + " (which learnt too)" * (each in self._learners)
                for each, member in self._team.items()
                if each != seat
            ]
            trained = learner.describe(
                ", with ".join([data, *filter(None, [" and ".join(others)])]),
                f"The rules of its dev games: {rules}. A partner that it trained with flatters it.",
                getattr(self._train.suite, "binds", {}).get(seat, ()),
            )
            of_rules = {key: f"rules.{key}" for key in learner.offered if hasattr(self._rules, key)}
            described[seat] = replace(trained, keys={**(trained.keys or {}), **of_rules})
        return described


def _first_units(items: Sequence[Item], count: int) -> set[str]:
    """The ids of as few whole units as make `count` items."""
    ids: set[str] = set()
    for own in by_unit(items):
        if len(ids) < count:
            ids.update(each.id for each in own)
    return ids


def _choice(seat: str, config: Mapping[str, Any]) -> Choice:
    if not (name := config[seat] or config.get("unnamed", {}).get(seat)):
        raise InputError(f"name the {seat} to train: --set {seat}=NAME, with its --plugin.")
    declared, own = registry(seat).component(name), config.get(f"{seat}_params", {})
    return as_if_trained(Choice(declared, own, {**declared.params, **own}))
