"""A harness for each of ISQA's kinds: how it is called, and what makes its output valid."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from isqa_bench.channel.batches import select_rows
from isqa_bench.channel.boxes import send_boxes
from isqa_bench.channel.fouls import Foul, OutOfRange, check_shape, refuse
from isqa_bench.channel.lines import line_drawing
from isqa_bench.channel.messages import Drawing, Request
from isqa_bench.channel.rules import READS_COLOUR, READS_TEXT
from isqa_bench.channel.selection import select_pixels
from isqa_bench.channel.transcript import LEVELS
from isqa_bench.channel.transmission import SenderMove, Terms, transmit
from isqa_bench.channel.views import SenderView
from isqa_bench.interfaces.metric import Metric
from isqa_bench.runner.choices import pick_one
from isqa_bench.runner.scoring import validated_row
from isqa_bench.runner.teams import allow_untrained, incompatibility
from isqa_bench.testing import CheckFailed, Checks, CheckSkipped, Subject
from isqa_bench.testing.harness import global_seed
from isqa_bench_registry.errors import InputError, IsqaError

from ..episode import Episode
from ..referee import Game, check_reading
from ..roles import (
    Detector,
    Feedback,
    FeedbackView,
    Reading,
    Receiver,
    ReceiverView,
    Regions,
    Sender,
)
from ..rules import Rules
from ..table import feedback_view
from .calls import Call, CallHarness, Parts, differing_part

Move = SenderMove | Reading | Request
_READS_ALL = frozenset({READS_COLOUR, READS_TEXT})
ViewT = TypeVar("ViewT", SenderView, ReceiverView)


class SenderHarness(CallHarness[Sender, SenderView, SenderMove]):
    """Compares a sender's ink, and adds the check "prepare"."""

    has_budget = True

    def checks(self) -> Checks:
        checks = super().checks()
        return replace(checks, comparisons={**checks.comparisons, "prepare": self._check_prepare})

    def invoke(self, agent: Sender, view: SenderView) -> SenderMove:
        if hasattr(agent, "prepare"):
            view = replace(view, prepared=agent.prepare(view.image, view.level))
        return agent.draw(view)

    def parts(self, view: SenderView, move: SenderMove) -> list[Parts]:
        terms = Terms(
            rules=[Rules(budget=1) if view.bits is None else Rules(max_bits=1)] * len(view.sent),
            allowance=view.allowance if view.bits is None else view.bits,
            seeds=view.seed.tolist,
            reads=_READS_ALL,
        )
        delivery = transmit(move, view.sent, terms)
        return [
            {"ink": ink * LEVELS} if sent is None or sent.is_ink else {"message": sent.code}
            for ink, sent in zip(delivery.ink, delivery.messages, strict=True)
        ]

    def play(
        self, rules: Sequence[Rules], images: Tensor, ask: Callable[[Call[SenderView]], SenderMove]
    ) -> None:
        if hasattr(self.agent, "preflight"):
            pixels = (images * 255).round().byte().permute(0, 2, 3, 1).cpu().numpy()
            levels = sorted({level for row in rules for level in row.levels(self.data.pixels)})
            try:
                self.agent.preflight(map(Image.fromarray, pixels), levels)
            except InputError as error:
                raise CheckSkipped(f"it refuses such a run before it starts: {error}") from error
        game = Game.start(rules, self.samples, images, reads=_READS_ALL)
        _play_out(game, sender=lambda view: ask(_call_on(view)))

    @torch.no_grad()
    def _check_prepare(self) -> None:
        if not hasattr(self.agent, "prepare"):
            raise CheckSkipped("it has no prepare")
        for call, parts in self.recorded:
            with global_seed(0):
                drawing = self.agent.draw(call.whole())
            if differing_part(parts, self.parts(call.whole(), drawing)):
                raise CheckFailed("it draws differently when view.prepared is None, as in training")


class ReceiverHarness(CallHarness[Receiver, ReceiverView, Reading]):
    """Compares a receiver's answers and logits, and validates all that it says it provides."""

    rounds = 2

    def invoke(self, agent: Receiver, view: ReceiverView) -> Reading:
        return agent.read(view)

    def parts(self, view: ReceiverView, reading: Reading) -> list[Parts]:
        _check_type(reading, Reading)
        size = len(view.canvas)
        check_reading(reading, size)
        for part in ("regions", "attention"):
            if part in self.choice.component.provides and getattr(reading, part) is None:
                raise Foul(f"declares that it provides {part}, and gave none")
        if reading.logits is not None:
            check_shape("logits", reading.logits, size, "A")
        if reading.regions is not None:
            _check_regions(reading.regions, view.canvas)
        if reading.attention is not None:
            count = reading.regions.valid.shape[1] if reading.regions else "R"
            check_shape("attention", reading.attention, size, count)
        logits = [None] * size if reading.logits is None else reading.logits
        pairs = zip(reading.answers, logits, strict=True)
        return [{"answer": answer, "logits": scores} for answer, scores in pairs]

    def play(
        self, rules: Sequence[Rules], images: Tensor, ask: Callable[[Call[ReceiverView]], Reading]
    ) -> None:
        def read(view: ReceiverView) -> Reading:
            reading = ask(call := _call_on(view))
            if "rescore" in self.choice.component.provides and view.round == 1:
                _check_rescore(self.agent, call.whole(), reading)
            return reading

        _play_out(Game.start(rules, self.samples, images), receiver=read)


class FeedbackHarness(CallHarness[Feedback, FeedbackView, Request]):
    """Compares a feedback agent's requests. It needs a real receiver, whose reading it uses."""

    has_budget = True

    def __init__(self, subject: Subject) -> None:
        any_sender = pick_one("sender", {"lines": object()})
        team = any_sender, subject.partner("receiver"), allow_untrained(subject.choice)
        if reason := incompatibility(subject.suite.component, team):
            raise InputError(f"{reason} Choose a receiver with --receiver.")
        super().__init__(subject)

    @cached_property
    def _receiver(self) -> Receiver:
        receiver: Receiver = self.load(self.subject.partner("receiver"))
        return receiver

    def invoke(self, agent: Feedback, view: FeedbackView) -> Request:
        return agent.request(view)

    def parts(self, view: FeedbackView, request: Request) -> list[Parts]:
        _check_type(request, Request)
        height, width = view.canvas.shape[-2:]
        sent, _ = send_boxes(request, height, width, view.max_boxes)
        assert sent.stop is not None
        return [
            {"boxes": xyxy[weight > 0].float(), "weights": weight[weight > 0], "stop": bool(stop)}
            for xyxy, weight, stop in zip(sent.xyxy, sent.weight, sent.stop, strict=True)
        ]

    def play(
        self, rules: Sequence[Rules], images: Tensor, ask: Callable[[Call[FeedbackView]], Request]
    ) -> None:
        game = Game.start(rules, self.samples, images)
        receiver_views = []
        sees_truth = "truth" in self.choice.component.requires

        def read(view: ReceiverView) -> Reading:
            receiver_views.append(view)
            return self._receiver.read(view)

        def request(view: FeedbackView) -> Request:
            seen, samples = receiver_views[-1], [self.samples[row] for row in game.playing]
            size = len(samples)

            def select(rows: Sequence[int]) -> FeedbackView:
                truth = [samples[row] for row in rows] if sees_truth else []
                selected = select_rows(view, rows, size)
                return feedback_view(selected, self._receiver, select_rows(seen, rows, size), truth)

            return ask(Call(size, select))

        _play_out(game, receiver=read, feedback=request)


class DetectorHarness(CallHarness[Detector, Tensor, Regions]):
    """Compares the regions that a detector finds on each canvas that a receiver would see."""

    rounds = 2

    def invoke(self, agent: Detector, canvas: Tensor) -> Regions:
        return agent.detect(canvas)

    def parts(self, canvas: Tensor, regions: Regions) -> list[Parts]:
        _check_regions(regions, canvas)
        rows = zip(regions.xyxy, regions.features, regions.valid, strict=True)
        return [{"boxes": xyxy[ok], "features": features[ok]} for xyxy, features, ok in rows]

    def play(
        self, rules: Sequence[Rules], images: Tensor, ask: Callable[[Call[Tensor]], Regions]
    ) -> None:
        def read(view: ReceiverView) -> Reading:
            ask(Call(len(view.canvas), lambda rows: view.canvas[list(rows)]))
            return _scripted_reading(view)

        _play_out(Game.start(rules, self.samples, images), receiver=read)


class MetricHarness(CallHarness[Metric[Episode], list[Episode], list[object]]):
    """Compares a metric's rows on the episodes of a scripted team."""

    rounds = 2

    def build(self) -> Metric[Episode]:
        metric = super().build()
        if hasattr(metric, "to"):
            metric.to(str(self.subject.device))
        return metric

    def invoke(self, agent: Metric[Episode], episodes: list[Episode]) -> list[object]:
        return list(agent.measure(episodes))

    def parts(self, episodes: list[Episode], results: list[object]) -> Sequence[Parts]:
        if len(results) != len(episodes):
            raise Foul(f"gave {len(results)} rows for {len(episodes)} episodes")
        try:
            rows = list(map(validated_row, results, (episode.sample.id for episode in episodes)))
        except IsqaError as error:
            raise OutOfRange(str(error).removeprefix("it ")) from error
        bounds = getattr(self.agent, "bounds", None) or (-np.inf, np.inf)
        for row in rows:
            if "value" not in row and not hasattr(self.agent, "reduce"):
                raise Foul("gave a row with no value, and has no reduce")
            if "value" in row and not bounds[0] <= row["value"] <= bounds[1]:
                raise OutOfRange(f"gave {row['value']}, outside its bounds {bounds}")
        return rows

    def play(
        self,
        rules: Sequence[Rules],
        images: Tensor,
        ask: Callable[[Call[list[Episode]]], list[object]],
    ) -> None:
        _play_out(game := Game.start(rules, self.samples, images))
        episodes = [replace(episode, _data=lambda: self.data) for episode in game.episodes()]

        def select(rows: Sequence[int]) -> list[Episode]:
            return [
                replace(episodes[row], turns=copy.deepcopy(episodes[row].turns)) for row in rows
            ]

        ask(Call(len(episodes), select))


HARNESSES: dict[str, Callable[[Subject], CallHarness[Any, Any, Any]]] = {
    "sender": SenderHarness,
    "receiver": ReceiverHarness,
    "feedback": FeedbackHarness,
    "detector": DetectorHarness,
    "metric": MetricHarness,
}


def _play_out(game: Game, **agents: Callable[..., Move]) -> None:
    """Play to the end, with these functions in their seats and scripted agents in the others."""
    team: dict[str, Callable[..., Move]] = {
        "sender": _scripted_drawing,
        "receiver": _scripted_reading,
        "feedback": _scripted_request,
        **agents,
    }
    while role := game.turn:
        game.step(team[role](game.view()))


def _call_on(view: ViewT) -> Call[ViewT]:
    size = len(view.seed)
    return Call(size, lambda rows: select_rows(view, rows, size))


def _scripted_drawing(view: SenderView) -> SenderMove:
    ink = line_drawing(view.image)
    return Drawing(ink=select_pixels(ink, view.allowance, view.sent, view.requests))


def _scripted_reading(view: ReceiverView) -> Reading:
    return Reading(answers=[("yes", "2", "cat", "")[row % 4] for row in range(len(view.seed))])


def _scripted_request(view: FeedbackView) -> Request:
    size, (height, width) = len(view.seed), view.canvas.shape[-2:]
    left_half = torch.tensor([0, 0, max(1, width // 2), height]).expand(size, 1, 4)
    # One episode stops early, so that the batch changes between rounds.
    stop = (torch.arange(size) == 1) & (view.round == 1)
    return Request(xyxy=left_half, weight=(view.max_boxes > 0)[:, None].float(), stop=stop)


def _check_type(value: object, expected: type) -> None:
    if not isinstance(value, expected):
        raise Foul(f"returned {type(value).__name__}, not {expected.__name__}")


def _check_regions(regions: Regions, canvas: Tensor) -> None:
    _check_type(regions, Regions)
    size, (height, width) = len(canvas), canvas.shape[-2:]
    check_shape("valid", regions.valid, size, "R")
    count = regions.valid.shape[1]
    check_shape("xyxy", regions.xyxy, size, count, 4)
    check_shape("features", regions.features, size, count, "D")
    check_shape("confidence", regions.confidence, size, count)
    if regions.valid.dtype != torch.bool:
        raise Foul(f"gave valid as {regions.valid.dtype}, not torch.bool")
    for name, values in vars(regions).items():
        refuse(~values.isfinite(), f"returned NaN or infinite {name}")
    low, high = regions.xyxy[..., :2], regions.xyxy[..., 2:]
    bad_box = (low < 0) | (high <= low) | (high > high.new_tensor([width, height]))
    refuse(bad_box.any(-1) & regions.valid, "returned a region that is empty or off the canvas")
    bad_confidence = (regions.confidence < 0) | (regions.confidence > 1)
    refuse(bad_confidence & regions.valid, "returned a confidence outside [0, 1]")


def _check_rescore(receiver: Any, view: ReceiverView, reading: Reading) -> None:
    """Require log-probabilities that are differentiable in the regions' features."""
    assert reading.regions is not None
    features = reading.regions.features.detach().requires_grad_()
    with torch.enable_grad():
        scores = receiver.rescore(view, reading, replace(reading.regions, features=features))
        check_shape("rescore's result", scores, len(features), "A")
        refuse(~(scores <= 1e-4), "gave a result of rescore that is not a log-probability")
        gradient = scores.requires_grad and torch.autograd.grad(
            scores.amax(1).sum(), features, allow_unused=True
        )
    if not gradient or gradient[0] is None:
        raise Foul("gave a result of rescore with no gradient on the regions' features")
