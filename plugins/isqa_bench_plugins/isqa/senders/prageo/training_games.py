"""The games in which a sender trains on the paper's loss."""

import random
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import (
    FEEDBACKS,
    RECEIVERS,
    Drawing,
    Feedback,
    Game,
    InputError,
    Reading,
    Receiver,
    Request,
    Rules,
    Sample,
    SenderView,
)
from isqa_bench.kit import play_out
from isqa_bench_plugins.isqa.datasets.generators import GENERATORS
from isqa_bench_plugins.isqa.datasets.scenes.batches import Pictured, stray_boxes


class Asked(Protocol):
    """A question about a scene or a photo. Its `relevant` things each have a `box`."""

    @property
    def text(self) -> str: ...

    @property
    def answers(self) -> tuple[str, ...]: ...

    @property
    def relevant(self) -> Sequence[Any]: ...


def check_team(config: ConfigDict, offers: Sequence[str]) -> None:
    """`offers` is what the data provides."""
    if type(config.rounds) is not int or config.rounds < 1:
        raise InputError(f"rounds must be a whole number from 1, not {config.rounds}.")
    receiver = RECEIVERS.component(config.receiver)
    for suite in GENERATORS.values():
        if suite.capability in {*receiver.requires} - {*offers}:
            known = f"knows only the questions of `{suite.name}`"
            raise InputError(f"receiver={config.receiver} {known}. Name another.")
    if config.feedback:
        provided = {*offers, *receiver.provides}
        if lacking := set(FEEDBACKS.component(config.feedback).requires) - provided:
            raise InputError(
                f"feedback={config.feedback} needs {' and '.join(sorted(lacking))}, which "
                f"receiver={config.receiver} does not provide."
            )


class Partners:
    """The frozen players about a sender.

    With no feedback, boxes that ignore the question are asked for. With no receiver, nothing is
    read.
    """

    def __init__(
        self, config: ConfigDict, receiver: Receiver | None, feedback: Feedback | None
    ) -> None:
        self._receiver, self._feedback = receiver, feedback
        self._oracle = config.feedback and "truth" in FEEDBACKS.component(config.feedback).requires

    def canvas(
        self,
        draw: Callable[[SenderView], Drawing],
        rules: Sequence[Rules],
        scenes: Sequence[Pictured],
        images: Tensor,
        asked: Sequence[Asked] | None,
        rng: random.Random,
    ) -> Tensor:
        """At the end of a game for each scene, in which `draw` alone has gradients."""
        samples = [
            _sample(row, each, asked[row] if asked else None) for row, each in enumerate(scenes)
        ]
        game = Game.start(rules, samples, images)

        def move(seat: str, view: Any) -> Drawing | Reading | Request:
            if seat == "sender":
                return draw(view)
            if seat == "receiver":
                silence = Reading(answers=[""] * len(game.playing))
                return silence if self._receiver is None else self._receiver.read(view)
            if self._feedback is not None:
                return self._feedback.request(view)
            playing = [scenes[row] for row in game.playing]
            return stray_boxes(playing, images.shape[-1], rng, view.max_boxes.cpu())

        play_out(game, move, ["sender"], self._receiver, samples if self._oracle else ())
        return game.canvas


def _sample(row: int, scene: Pictured, question: Asked | None) -> Sample:
    if question is None:
        return Sample(id=f"{scene.id}/{row}", image_id=scene.id, question="", answers=())
    return Sample(
        id=f"{scene.id}/{row}",
        image_id=scene.id,
        question=question.text,
        answers=question.answers,
        relevant=tuple(thing.box for thing in question.relevant),
    )
