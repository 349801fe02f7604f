"""For each kind of component: the calls to try it with, and what counts of their results."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from isqa_bench.channel.ink import INK_LEVELS, Foul, OutOfRange, send_ink
from isqa_bench.channel.lines import line_drawing
from isqa_bench.channel.messages import Drawing, Request
from isqa_bench.channel.selection import select_pixels
from isqa_bench.channel.views import SenderView
from isqa_bench.runner.choices import Choice
from isqa_bench.runner.loading import load_player
from isqa_bench.runner.scoring import plain_row
from isqa_bench.testing.verdicts import Skipped
from isqa_bench_registry.errors import InputError, IsqaError

from ..batching import take
from ..channel import send_boxes
from ..dataset import Questions
from ..episode import Episode
from ..feedback_view import feedback_view
from ..moves import Reading
from ..referee import Game
from ..rules import Rules
from ..samples import Sample
from ..views import FeedbackView, ReceiverView
from .contracts import check_full_reading, check_regions, check_rescore, check_type, region_parts

Parts = dict[str, Any]  # what is compared of one episode's result


@dataclass(frozen=True)
class Setting:
    data: Questions
    samples: Sequence[Sample]
    budget: float
    device: torch.device
    receiver: Choice | None

    def ordinary(self, rounds: int) -> tuple[list[Rules], Tensor]:
        images = self.data.images([each.image_id for each in self.samples]).to(self.device)
        return [Rules(budget=self.budget, rounds=rounds)] * len(images), images

    def extreme(self, rounds: int) -> tuple[list[Rules], Tensor]:
        """Budgets of no pixel, of too few for a box, of one box, and of every pixel."""
        rules, images = self.ordinary(rounds)
        pixels = [0.5, rounds + 0.5, 6 * rounds + 0.5, self.data.pixels]
        budgets = [min(1, each / self.data.pixels) for each in pixels]
        return [replace(r, budget=b) for r, b in zip(rules, budgets, strict=False)], images

    def blank(self, rounds: int) -> tuple[list[Rules], Tensor]:
        """A white image and a black one, beside ordinary ones. Neither has a line to draw."""
        rules, images = self.ordinary(rounds)
        images[0], images[1:2] = 1, 0
        return rules, images


@dataclass(frozen=True)
class Probe:
    """One call. `make(rows)` gives a new copy of its argument, for some of its `size` episodes."""

    size: int
    make: Callable[[Sequence[int]], Any]


Ask = Callable[[Probe], Any]


class Candidate(ABC):
    rounds = 3
    has_budget = False

    def __init__(self, choice: Choice, setting: Setting) -> None:
        self.choice, self.setting, self.kind = choice, setting, choice.component.kind
        if "one-round" in choice.component.requires:
            self.rounds = 1

    def build(self) -> Any:
        return load_player(self.choice, self.setting.device)

    @abstractmethod
    def call(self, instance: Any, given: Any) -> Any: ...

    @abstractmethod
    def parts(self, given: Any, result: Any) -> list[Parts]:
        """Raises a Foul for a result that is not allowed."""

    def exercise(self, instance: Any, rules: Sequence[Rules], images: Tensor, ask: Ask) -> None:
        """Play games in which each of the subject's calls goes through `ask`."""
        self._play(rules, images, ask)

    def _play(self, rules: Sequence[Rules], images: Tensor, ask: Ask) -> Game:
        game = Game.start(rules, self.setting.samples, images)
        while role := game.turn:
            view = game.view()
            if role == "receiver":
                seen = view
            if role == self.kind:
                samples = [self.setting.samples[row] for row in game.playing]
                game.step(ask(self._probe(view, seen if role == "feedback" else view, samples)))
            else:
                game.step(self._partner(role, view, ask))
        return game

    def _probe(self, view: Any, seen: Any, samples: Sequence[Sample]) -> Probe:
        return Probe(len(samples), lambda rows: take(view, rows, len(samples)))

    def _partner(self, role: str, view: Any, ask: Ask) -> Any:
        size = len(view.seed)
        if role == "sender":
            ink = line_drawing(view.image)
            return Drawing(ink=select_pixels(ink, view.allowance, view.sent, view.requests))
        if role == "receiver":
            return Reading(answers=[("yes", "2", "cat", "")[row % 4] for row in range(size)])
        height, width = view.canvas.shape[-2:]
        box = torch.tensor([0, 0, max(1, width // 2), height]).expand(size, 1, 4)
        # One game ends early, so that the batch changes between rounds.
        stop = (torch.arange(size) == 1) & (view.round == 1)
        return Request(xyxy=box, weight=(view.max_boxes > 0)[:, None].float(), stop=stop)


class SenderCandidate(Candidate):
    has_budget = True

    def call(self, instance: Any, given: SenderView) -> Any:
        if hasattr(instance, "prepare"):
            given = replace(given, prepared=instance.prepare(given.image, given.level))
        return instance.draw(given)

    def parts(self, given: SenderView, result: Drawing) -> list[Parts]:
        check_type(result, Drawing)
        ink, _ = send_ink(result.ink, given.sent, given.allowance)
        return [{"ink": each * INK_LEVELS} for each in ink]

    def exercise(self, instance: Any, rules: Sequence[Rules], images: Tensor, ask: Ask) -> None:
        if hasattr(instance, "preflight"):
            pixels = (images * 255).round().byte().permute(0, 2, 3, 1).cpu().numpy()
            levels = sorted({level for each in rules for level in each.levels()})
            try:
                instance.preflight(map(Image.fromarray, pixels), levels)
            except InputError as error:
                raise Skipped(f"it refuses such a run before it starts: {error}") from error
        self._play(rules, images, ask)


class ReceiverCandidate(Candidate):
    rounds = 2

    def call(self, instance: Any, given: ReceiverView) -> Any:
        return instance.read(given)

    def parts(self, given: ReceiverView, result: Reading) -> list[Parts]:
        check_full_reading(result, given, self.choice.component.provides)
        logits = [None] * len(given.seed) if result.logits is None else result.logits
        return [{"answer": a, "logits": b} for a, b in zip(result.answers, logits, strict=True)]

    def exercise(self, instance: Any, rules: Sequence[Rules], images: Tensor, ask: Ask) -> None:
        def ask_and_rescore(probe: Probe) -> Reading:
            reading: Reading = ask(probe)
            view = probe.make(range(probe.size))
            if "rescore" in self.choice.component.provides and view.round == 1:
                check_rescore(instance, view, reading)
            return reading

        self._play(rules, images, ask_and_rescore)


class FeedbackCandidate(Candidate):
    has_budget = True

    @cached_property
    def _receiver(self) -> Any:
        assert self.setting.receiver
        return load_player(self.setting.receiver, self.setting.device)

    def call(self, instance: Any, given: FeedbackView) -> Any:
        return instance.request(given)

    def parts(self, given: FeedbackView, result: Request) -> list[Parts]:
        check_type(result, Request)
        height, width = given.canvas.shape[-2:]
        sent, _ = send_boxes(result, height, width, given.max_boxes)
        assert sent.stop is not None
        return [
            {"boxes": xyxy[weight > 0].float(), "weights": weight[weight > 0], "stop": bool(stop)}
            for xyxy, weight, stop in zip(sent.xyxy, sent.weight, sent.stop, strict=True)
        ]

    def _probe(self, view: FeedbackView, seen: ReceiverView, samples: Sequence[Sample]) -> Probe:
        def make(rows: Sequence[int]) -> FeedbackView:
            own, read = (take(each, rows, len(samples)) for each in (view, seen))
            truth = [samples[row] for row in rows] * ("truth" in self.choice.component.requires)
            return feedback_view(own, self._receiver, read, truth)  # type: ignore[arg-type]

        return Probe(len(samples), make)

    def _partner(self, role: str, view: Any, ask: Ask) -> Any:
        return (
            self._receiver.read(view) if role == "receiver" else super()._partner(role, view, ask)
        )


class DetectorCandidate(Candidate):
    rounds = 2

    def call(self, instance: Any, given: Tensor) -> Any:
        return instance.detect(given)

    def parts(self, given: Tensor, result: Any) -> list[Parts]:
        check_regions(result, given)
        return [region_parts(result, row) for row in range(len(given))]

    def _partner(self, role: str, view: Any, ask: Ask) -> Any:
        if role == "receiver":
            ask(Probe(len(view.canvas), lambda rows: view.canvas[list(rows)]))
        return super()._partner(role, view, ask)


class MetricCandidate(Candidate):
    rounds = 2

    def build(self) -> Any:
        metric = super().build()
        self._bounds = getattr(metric, "bounds", None) or (-np.inf, np.inf)
        self._reduces = hasattr(metric, "reduce")
        if hasattr(metric, "to"):
            metric.to(str(self.setting.device))
        return metric

    def call(self, instance: Any, given: list[Episode]) -> Any:
        return list(instance.measure(given))

    def parts(self, given: list[Episode], result: list[Any]) -> list[Parts]:
        if len(result) != len(given):
            raise Foul(f"gave {len(result)} rows for {len(given)} episodes")
        try:
            rows = [plain_row(row, e.sample.id) for row, e in zip(result, given, strict=True)]
        except IsqaError as error:
            raise OutOfRange(str(error).removeprefix("it ")) from error
        for row in rows:
            if "value" not in row and not self._reduces:
                raise Foul("gave a row with no value, and has no reduce")
            if "value" in row and not self._bounds[0] <= row["value"] <= self._bounds[1]:
                raise OutOfRange(f"gave {row['value']}, outside its bounds {self._bounds}")
        return rows

    def exercise(self, instance: Any, rules: Sequence[Rules], images: Tensor, ask: Ask) -> None:
        games = [
            replace(e, _data=lambda: self.setting.data)
            for e in self._play(rules, images, ask).episodes()
        ]

        def make(rows: Sequence[int]) -> list[Episode]:
            return [replace(games[row], turns=copy.deepcopy(games[row].turns)) for row in rows]

        ask(Probe(len(games), make))


CANDIDATES: dict[str, type[Candidate]] = {
    "sender": SenderCandidate,
    "receiver": ReceiverCandidate,
    "feedback": FeedbackCandidate,
    "detector": DetectorCandidate,
    "metric": MetricCandidate,
}
