"""The one loop in which a player trains: games under the real referee."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from mmengine import ConfigDict
from torch import Tensor, nn

from isqa_bench import FEEDBACKS, RECEIVERS, SENDERS, Game, InputError, Reading, Rules, Sample
from isqa_bench.kit import feedback_view

from ..scenes.batches import Pictured, stray_boxes

REGISTRIES = {"sender": SENDERS, "receiver": RECEIVERS, "feedback": FEEDBACKS}
METHODS = {"sender": "draw", "receiver": "read", "feedback": "request"}


class Asked(Protocol):
    """A question about a scene or a photo. Its `relevant` things each have a `box`."""

    @property
    def text(self) -> str: ...

    @property
    def answers(self) -> tuple[str, ...]: ...

    @property
    def relevant(self) -> Sequence[Any]: ...


@dataclass(frozen=True)
class Played:
    """`moves` holds each role's moves, with the rows of the games that were still playing."""

    game: Game
    moves: Mapping[str, list[tuple[list[int], Any]]]


def partner(role: str, name: str | None, device: torch.device) -> Any:
    """A frozen player, or None for no name."""
    if name is None:
        return None
    if "held-out" in REGISTRIES[role].component(name).provides:
        raise InputError(f"{role}={name} is held out for cross-play: nothing may train with it.")
    player = REGISTRIES[role].build({"type": name})
    if not hasattr(player, METHODS[role]):
        raise InputError(f"{role} {name} has no method {METHODS[role]}.")
    if isinstance(player, nn.Module):
        player.to(device).eval().requires_grad_(False)
    return player


def check_team(config: ConfigDict, offers: Sequence[str] = ("scene-questions", "truth")) -> None:
    """`offers` is what the data provides."""
    if type(config.rounds) is not int or config.rounds < 1:
        raise InputError(f"rounds must be a whole number from 1, not {config.rounds}.")
    receiver = RECEIVERS.component(config.receiver)
    if "scene-questions" in {*receiver.requires} - {*offers}:
        raise InputError(f"receiver={config.receiver} knows only the questions of `scenes`.")
    if config.feedback:
        provided = {*offers, *receiver.provides}
        if lacking := set(FEEDBACKS.component(config.feedback).requires) - provided:
            raise InputError(
                f"feedback={config.feedback} needs {' and '.join(sorted(lacking))}, which "
                f"receiver={config.receiver} does not provide."
            )


class Table:
    """The frozen players about a trainee, whose own seat needs none, but for a receiver's.

    With no feedback, boxes that ignore the question are asked for. With no receiver, nothing is
    read.
    """

    def __init__(self, config: ConfigDict, trainee: str, **players: Any) -> None:
        self._trainee, self._players = trainee, players
        self._oracle = config.feedback and "truth" in FEEDBACKS.component(config.feedback).requires

    def play(
        self,
        move: Callable[[Any], Any],
        rules: Sequence[Rules],
        scenes: Sequence[Pictured],
        images: Tensor,
        asked: Sequence[Asked] | None,
        rng: random.Random,
    ) -> Played:
        """A game for each scene, in which `move` plays the trainee and alone has gradients."""
        samples = [
            _sample(row, each, asked[row] if asked else None) for row, each in enumerate(scenes)
        ]
        game = Game.start(rules, samples, images)
        moves: dict[str, list[tuple[list[int], Any]]] = {role: [] for role in METHODS}
        while role := game.turn:
            view, rows, player = game.view(), game.playing, self._players.get(role)
            if role == "receiver":
                seen = view
            elif role == "feedback" and self._players.get("receiver") is not None:
                truth = [samples[row] for row in rows] if self._oracle else ()
                view = feedback_view(view, self._players["receiver"], seen, truth)
            if role == self._trainee:
                made = move(view)
            elif player is not None:
                with torch.no_grad():
                    made = getattr(player, METHODS[role])(view)
            elif role == "receiver":
                made = Reading(answers=[""] * len(rows))
            else:
                playing = [scenes[row] for row in rows]
                made = stray_boxes(playing, images.shape[-1], rng, view.max_boxes.cpu())
            game.step(made)
            moves[role].append((rows, made))
        return Played(game, moves)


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
