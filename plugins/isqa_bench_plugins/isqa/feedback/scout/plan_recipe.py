"""Teaching scout which plan to take, by playing all of them to the end."""

import logging
import random
from collections.abc import Iterable

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import FEEDBACKS, InputError, Request
from isqa_bench.kit import Recipe, Trained
from isqa_bench_plugins.isqa.datasets.scenes.generator import SCENES

from .games import Opening, Players
from .plans import PLANS
from .policy import Scout

log = logging.getLogger(__name__)

_SCALE = 4  # brings the differences between outcomes near 1


class PlanRecipe(Recipe):
    network: Scout

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        self.players = Players(config)
        start = FEEDBACKS.build({"type": config.map})
        if not isinstance(start, Scout):
            raise InputError(f"map={config.map}: give a model from `isqa-bench train scout-map`.")
        self.network = Scout(start.words, start.width, None).to(self.device)
        self.network.map = start.map.to(self.device).requires_grad_(False)
        rng = random.Random(config.seed)
        games = config.batches * config.batch_size * config.questions
        log.info("Playing %d games under each of %d plans.", games, len(PLANS))
        self.known, self.outcomes = self._play(
            self.players.open(SCENES.train_scenes(rng, config.batch_size), rng)
            for _ in range(config.batches)
        )

    @torch.no_grad()
    def _play(self, openings: Iterable[Opening]) -> tuple[Tensor, Tensor]:
        """What the chooser knew in each game, and each plan's outcome [N,plans]."""
        known, outcomes = [], []
        for opening in openings:
            plans, facts = self.network.options(opening.view)
            requests = zip(plans.xyxy.unbind(1), plans.weight.unbind(1), strict=True)
            played = [opening.outcome(Request(xyxy=xyxy, weight=w)) for xyxy, w in requests]
            known.append(facts)
            outcomes.append(torch.stack(played, 1))
        return torch.cat(known), torch.cat(outcomes)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        rows = rng.choices(range(len(self.known)), k=self.config.outcomes)
        # Only differences between a game's plans matter, and they are far less noisy.
        error = self.network.chooser(self.known[rows]) - _SCALE * self.outcomes[rows]
        return {"worth": error.var(1).mean()}

    def evaluate(self) -> dict[str, float]:
        known, outcomes = self._play(self.players.dev())
        chosen = outcomes.gather(1, self.network.chooser(known).argmax(1, keepdim=True))
        figures = {
            "scout's choice": chosen.mean(),
            **dict(zip(PLANS, outcomes.mean(0), strict=True)),
        }
        label = "Dev probability of the right answer in %"
        return {f"{label}, {plan}": 100 * value.item() for plan, value in figures.items()}

    def describe(self) -> Trained:
        summary = (
            "Has learnt where the answer should lie, and asks for more ink there only when that is "
            "worth it."
        )
        return self.network.describe(summary, self.config.senders, self.config.receiver)
