"""Playing one batch of questions under many combinations, sharing the work they have in common."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.errors import IsqaError

from ..games.isqa.batching import take
from ..games.isqa.channel import Foul
from ..games.isqa.episode import Episode
from ..games.isqa.equipping import feedback_view
from ..games.isqa.records import to_record
from ..games.isqa.referee import Game
from ..games.isqa.samples import Sample
from ..games.isqa.views import FeedbackView, ReceiverView, SenderView
from ..store.chunks import Record
from .choices import Choice
from .combination import Combination
from .devices import is_out_of_memory


class Crash(IsqaError):
    """A player raised an exception that it did not mean to."""


class Batch:
    """Some images, on which any combination can be played.

    A sender's `encode_image` runs once for each image, and its `prepare` once for each level too.
    The first drawing is made once for each image, and it and its reading serve every feedback.
    """

    def __init__(
        self, image_ids: Sequence[str], images: Tensor, players: Mapping[Choice, Any], seed: int
    ) -> None:
        self._rows = {image_id: row for row, image_id in enumerate(image_ids)}
        self._images, self._players, self._seed = images, players, seed
        self._shared: dict[Hashable, Any] = {}

    def records(self, combination: Combination, samples: Sequence[Sample]) -> list[Record]:
        """A player's exception is traced to the first episode that raises one alone."""
        try:
            return [*map(to_record, self.play(combination, samples))]
        except Crash:
            for sample in samples if len(samples) > 1 else ():
                image = self._images[[self._rows[sample.image_id]]]
                Batch([sample.image_id], image, self._players, self._seed).play(
                    combination, [sample]
                )
            raise

    @torch.no_grad()  # not inference_mode, under which feedback could not turn gradients on
    def play(self, combination: Combination, samples: Sequence[Sample]) -> list[Episode]:
        rules, players = combination.rules, combination.players
        images = self._images[[self._rows[sample.image_id] for sample in samples]]
        game = Game.start(rules, samples, images, self._seed)
        channel = rules.binary, rules.shift
        opening = (players["sender"], rules.level(1), rules.rounds, channel, tuple(samples))
        while role := game.turn:
            view, playing = game.view(), [samples[row] for row in game.playing]
            move: Callable[[], Any]
            if role == "sender":
                level = float(rules.level(game.round))
                move = partial(self._draw, players[role], level, view, playing)
            elif role == "receiver":
                seen = view
                move = partial(self._players[players[role]].read, view)
            else:
                move = partial(self._request, combination, view, seen, playing)
            if game.round == 1 and role != "feedback":
                move = partial(self._once, (*opening, players[role]), move)
            try:
                made = move()
            except Foul as foul:
                raise game.blame(players[role].name, str(foul)) from None
            except (Exception, SystemExit) as error:
                if is_out_of_memory(error):
                    raise
                cause = describe_at(error, players[role].component)
                if isinstance(error, IsqaError):
                    raise game.blame(players[role].name, f"failed: {cause}") from error
                raise Crash(*game.blame(players[role].name, f"raised {cause}").args) from error
            game.step(made, players[role].name)
        return game.episodes()

    def _once(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def _draw(
        self, choice: Choice, level: float, view: SenderView, samples: Sequence[Sample]
    ) -> Any:
        sender = self._players[choice]
        rows = [self._rows[sample.image_id] for sample in samples]
        if hasattr(sender, "prepare"):
            prepared = self._once((choice, level), partial(self._prepare, choice, level))
            view = replace(view, prepared=take(prepared, rows, len(self._images)))
        if view.round > 1:
            return sender.draw(view)
        different = list(dict.fromkeys(rows))
        drawing = sender.draw(take(view, [rows.index(row) for row in different], len(rows)))
        return take(drawing, [different.index(row) for row in rows], len(different))

    def _prepare(self, choice: Choice, level: float) -> Any:
        sender, images = self._players[choice], self._images
        levels = images.new_full([len(images)], level)
        if not hasattr(sender, "encode_image"):
            return sender.prepare(images.clone(), levels)
        encoded = self._once(choice, lambda: sender.encode_image(images.clone()))
        return sender.prepare(images.clone(), levels, encoded)

    def _request(
        self,
        combination: Combination,
        view: FeedbackView,
        seen: ReceiverView,
        samples: Sequence[Sample],
    ) -> Any:
        players = combination.players
        receiver, truth = self._players[players["receiver"]], samples if combination.oracle else ()
        return self._players[players["feedback"]].request(
            feedback_view(view, receiver, seen, truth)
        )
