"""Training scout in two stages, on two-round episodes of frozen senders and a frozen receiver.

`MapRecipe` trains the relevance map on true boxes. `PlanRecipe` then plays every plan to the end of
its episode, and trains the chooser to predict the outcomes.
"""

import copy
import logging
import random
from collections.abc import Iterable, Iterator
from dataclasses import replace

import torch
from mmengine import ConfigDict
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import FEEDBACKS, RECEIVERS, Game, InputError, Request, Rules, Sample
from isqa_bench.kit import Recipe, Trained, feedback_view, partner
from isqa_bench_plugins.common.tensors import log_uniform
from isqa_bench_plugins.isqa.datasets.scenes.batches import pictures
from isqa_bench_plugins.isqa.datasets.scenes.clip_art import KINDS, plural
from isqa_bench_plugins.isqa.datasets.scenes.generator import SCENES
from isqa_bench_plugins.isqa.datasets.scenes.questions import ask
from isqa_bench_plugins.isqa.datasets.scenes.world import Scene
from isqa_bench_plugins.isqa.tokens import tokenize

from .plans import PLANS, cell_coverage
from .policy import Scout

log = logging.getLogger(__name__)

_OUTCOME_SCALE = 4  # brings the differences between outcomes near 1


def relevance_target(true_boxes: Tensor) -> Tensor:
    """Return the map's target [B,rows,columns]: how much of each cell the boxes [B,K,4] cover."""
    return functional.pad(cell_coverage(true_boxes), (0, 0, 0, 0, 0, 1)).sum(1).clamp_max(1)


class FirstRound:
    """A batch of episodes about some scenes, played up to the feedback's turn.

    `view` is what the feedback sees, and `true_boxes` are those of the relevant objects.
    """

    @torch.no_grad()
    def __init__(self, recipe: "ScoutRecipe", scenes: list[Scene], rng: random.Random) -> None:
        config, repeats = recipe.config, recipe.config.questions
        self._sender = rng.choice(recipe.senders)
        self._receiver, self._repeats = recipe.receiver, repeats
        repeated = [scene for scene in scenes for _ in range(repeats)]
        questions = [ask(scene, rng) for scene in repeated]
        samples = [
            Sample(id=str(row), image_id=scene.id, question=question.text, answers=question.answers)
            for row, (scene, question) in enumerate(zip(repeated, questions, strict=True))
        ]
        budgets = log_uniform(len(scenes), *config.budgets).repeat_interleave(repeats).tolist()
        images = pictures(SCENES, scenes).to(config.device).repeat_interleave(repeats, 0)
        self._game = Game.start([Rules(budget=budget) for budget in budgets], samples, images)
        self._prepared: dict[int, Tensor] = {}
        self._draw(self._game)
        receiver_view = self._game.view()
        self._game.step(self._receiver.read(receiver_view))
        self.view = feedback_view(self._game.view(), self._receiver, receiver_view)
        boxes = [
            torch.tensor([thing.box for thing in question.relevant]).view(-1, 4)
            for question in questions
        ]
        self.true_boxes = nn.utils.rnn.pad_sequence(boxes, batch_first=True).to(images)
        self._answers = [self._receiver.answers.index(question.answer) for question in questions]

    def outcome(self, request: Request) -> Tensor:
        """Return the probability [B] that the receiver answers correctly after this request."""
        game = copy.deepcopy(self._game)
        game.step(request)
        self._draw(game)
        probabilities = self._receiver.read(game.view()).logits.softmax(1)
        return probabilities[range(len(probabilities)), self._answers]

    def _draw(self, game: Game) -> None:
        """Play the sender's turn. Its network runs once for each scene and round."""
        view, step = game.view(), self._repeats
        if view.round not in self._prepared:
            ink = self._sender.prepare(view.image[::step], view.level[::step])
            self._prepared[view.round] = ink.repeat_interleave(step, 0)
        game.step(self._sender.draw(replace(view, prepared=self._prepared[view.round])))


class ScoutRecipe(Recipe):
    """What both stages share: the frozen partners, their episodes, and the model's declaration."""

    network: Scout
    summary: str

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if config.data:
            raise InputError("this recipe trains on generated scenes, and takes no --data.")
        provided = set(RECEIVERS.component(config.receiver).provides)
        if not provided >= {"attention", "rescore", "losses"}:
            raise InputError(f"receiver={config.receiver}: give an MCAN that is not held out.")
        self.senders = [partner("sender", name, config.device) for name in config.senders]
        self.receiver = partner("receiver", config.receiver, config.device)

    def train_batch(self, rng: random.Random) -> FirstRound:
        return FirstRound(self, SCENES.train_scenes(rng, self.config.batch_size), rng)

    def dev_batches(self) -> Iterator[FirstRound]:
        rng, size = random.Random(0), self.config.batch_size
        torch.manual_seed(0)
        scenes = SCENES.dev_scenes(self.config.dev_batches * size)
        for start in range(0, len(scenes), size):
            yield FirstRound(self, scenes[start : start + size], rng)

    def describe(self) -> Trained:
        partners = f"{', '.join(self.config.senders)} with {self.config.receiver}"
        return Trained(
            kind="feedback",
            target=f"{__package__}.policy:Scout",
            summary=self.summary,
            trained_on=f"{SCENES.trained_on}, in episodes of {partners}",
            params={"words": self.network.words, "width": self.network.width},
            requires=("scene-questions", "regions", "rescore", "attention"),
            limits="It knows only the questions of `scenes`. It learned from true boxes and "
            "answers, and sees neither in play. Its scores are optimistic with the senders that "
            "it was trained with.",
        )


class MapRecipe(ScoutRecipe):
    """Trains the relevance map by binary cross-entropy against the true boxes."""

    summary = "Scout's map with an untrained chooser, from which the recipe `scout` starts."

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        rng = random.Random(config.seed)
        questions = [ask(scene, rng).text for scene in SCENES.train_scenes(rng, 2000)]
        words = {word for question in questions for word in tokenize(question)}
        # Recognising objects is left to the receiver, so their names are not in the vocabulary.
        words -= {*KINDS, *map(plural, KINDS)}
        self.network = Scout(sorted(words), config.width, None)
        self.network.chooser.requires_grad_(False)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        batch = self.train_batch(rng)
        logits, _ = self.network.map(batch.view)
        target = relevance_target(batch.true_boxes)
        return {"map": 10 * functional.binary_cross_entropy_with_logits(logits, target)}

    def evaluate(self) -> dict[str, float]:
        hits = []
        for batch in self.dev_batches():
            target = relevance_target(batch.true_boxes).flatten(1)
            peak = self.network.map(batch.view)[0].flatten(1).argmax(1, keepdim=True)
            hits.append((target.gather(1, peak)[:, 0] > 0.5)[target.amax(1) > 0])
        share = torch.cat(hits).float().mean().item()
        return {"Dev episodes whose map peaks on a relevant object, in %": 100 * share}


class PlanRecipe(ScoutRecipe):
    """Trains the chooser by regression on every plan's outcome, over a frozen map."""

    summary = "Predicts where the answer lies, and asks for ink there if it helps."

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        start = FEEDBACKS.build({"type": config.map})
        if not isinstance(start, Scout):
            raise InputError(f"map={config.map}: give a model from `isqa-bench train scout-map`.")
        self.network = Scout(start.words, start.width, None).to(self.device)
        self.network.map = start.map.to(self.device).requires_grad_(False)
        rng = random.Random(config.seed)
        episodes = config.batches * config.batch_size * config.questions
        log.info("Playing %d episodes under each of %d plans.", episodes, len(PLANS))
        batches = (self.train_batch(rng) for _ in range(config.batches))
        self.features, self.outcomes = self._play_all_plans(batches)

    @torch.no_grad()
    def _play_all_plans(self, batches: Iterable[FirstRound]) -> tuple[Tensor, Tensor]:
        """Return the chooser's input for each episode, and each plan's outcome [N,plans]."""
        features, outcomes = [], []
        for batch in batches:
            plans, batch_features = self.network.propose(batch.view)
            requests = zip(plans.xyxy.unbind(1), plans.weight.unbind(1), strict=True)
            played = [batch.outcome(Request(xyxy=xyxy, weight=weight)) for xyxy, weight in requests]
            features.append(batch_features)
            outcomes.append(torch.stack(played, 1))
        return torch.cat(features), torch.cat(outcomes)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        rows = rng.choices(range(len(self.features)), k=self.config.outcomes)
        error = self.network.chooser(self.features[rows]) - _OUTCOME_SCALE * self.outcomes[rows]
        # Only differences between an episode's plans matter, and they are far less noisy.
        return {"worth": error.var(1).mean()}

    def evaluate(self) -> dict[str, float]:
        features, outcomes = self._play_all_plans(self.dev_batches())
        chosen = outcomes.gather(1, self.network.chooser(features).argmax(1, keepdim=True))
        means = {"scout's choice": chosen.mean(), **dict(zip(PLANS, outcomes.mean(0), strict=True))}
        label = "Dev probability of the right answer in %"
        return {f"{label}, {plan}": 100 * mean.item() for plan, mean in means.items()}
