"""Playing one batch of questions under many teams, sharing the work that they have in common."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor

from isqa_bench.channel.ink import Foul
from isqa_bench.channel.messages import Drawing, Request
from isqa_bench.channel.views import SenderView
from isqa_bench.interfaces.capabilities import able
from isqa_bench.interfaces.team import Member, Team
from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.errors import IsqaError, is_out_of_memory

from .batching import take
from .dataset import Pixels, as_images
from .episode import Episode
from .feedback_view import feedback_view
from .referee import Game
from .roles import EncodingSender, Feedback, PreparingSender, Sender
from .rules import Rules
from .samples import Sample
from .views import FeedbackView, ReceiverView

# The runner plays a sender's teams in the order of their rules, so only the latest work recurs.
_KEPT_LEVELS, _KEPT_OPENINGS = 4, 2


class Crash(IsqaError):
    """A player raised an exception that it did not mean to."""


class _Latest:
    """The results for the most recently used keys."""

    def __init__(self, most: int) -> None:
        self._most, self._results = most, OrderedDict[Hashable, Any]()

    def __call__(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self._results:
            self._results[key] = compute()
        self._results.move_to_end(key)
        while len(self._results) > self._most:
            self._results.popitem(last=False)
        return self._results[key]


class Batch:
    """Some images, on which any team can play.

    A sender's `encode_image` runs once for each image, and its `prepare` once for each level too.
    The first drawing is made once for each image, and it and its reading serve every feedback.
    """

    def __init__(self, image_ids: Sequence[str], images: Tensor, seed: int) -> None:
        self._rows = {image_id: row for row, image_id in enumerate(image_ids)}
        self._images, self._seed = images, seed
        self._encoded, self._prepared = _Latest(1), _Latest(_KEPT_LEVELS)
        self._openings = _Latest(_KEPT_OPENINGS)

    @classmethod
    def of(cls, content: Pixels, device: str, seed: int) -> Self:
        return cls(content[0], as_images(content[1], device), seed)

    def play(self, rules: Rules, team: Team, samples: Sequence[Sample], /) -> list[Episode]:
        """A player's exception is traced to the first episode that raises one alone."""
        try:
            return self._play(rules, team, samples)
        except Crash:
            for sample in samples if len(samples) > 1 else ():
                image = self._images[[self._rows[sample.image_id]]]
                Batch([sample.image_id], image, self._seed)._play(rules, team, [sample])
            raise

    @torch.no_grad()  # not inference_mode, under which feedback could not turn gradients on
    def _play(self, rules: Rules, team: Team, samples: Sequence[Sample]) -> list[Episode]:
        images = self._images[[self._rows[sample.image_id] for sample in samples]]
        game = Game.start(rules, samples, images, self._seed)
        terms = rules.level(1), rules.rounds, rules.binary, rules.shift
        first_moves = self._openings((team["sender"], terms, *(e.id for e in samples)), dict)
        while role := game.turn:
            view, playing = game.view(), [samples[row] for row in game.playing]
            move: Callable[[], Any]
            if role == "sender":
                move = partial(
                    self._draw, team[role], float(rules.level(game.round)), view, playing
                )
            elif role == "receiver":
                seen = view
                move = partial(team[role].player.read, view)
            else:
                move = partial(_request, team, view, seen, playing)
            if game.round > 1 or role == "feedback":
                made = _made(move, game, team[role])
            elif (made := first_moves.get(team[role])) is None:
                made = first_moves[team[role]] = _made(move, game, team[role])
            game.step(made, team[role].name)
        return game.episodes()

    def _draw(
        self, member: Member, level: float, view: SenderView, samples: Sequence[Sample]
    ) -> Drawing:
        sender: Sender = member.player
        rows = [self._rows[sample.image_id] for sample in samples]
        if able(member.player, PreparingSender):
            prepared = self._prepared((member, level), partial(self._prepare, member, level))
            view = replace(view, prepared=take(prepared, rows, len(self._images)))
        if view.round > 1:
            return sender.draw(view)
        different = list(dict.fromkeys(rows))
        drawing = sender.draw(take(view, [rows.index(row) for row in different], len(rows)))
        return take(drawing, [different.index(row) for row in rows], len(different))

    def _prepare(self, member: Member, level: float) -> object:
        sender, images = member.player, self._images
        levels = images.new_full([len(images)], level)
        if not able(member.player, EncodingSender):
            return sender.prepare(images.clone(), levels)
        encoded = self._encoded(member, lambda: sender.encode_image(images.clone()))
        return sender.prepare(images.clone(), levels, encoded)


def _request(
    team: Team, view: FeedbackView, seen: ReceiverView, samples: Sequence[Sample]
) -> Request:
    feedback: Feedback = team["feedback"].player
    truth = samples if "truth" in team["feedback"].component.requires else ()
    return feedback.request(feedback_view(view, team["receiver"].player, seen, truth))


def _made(move: Callable[[], Any], game: Game, member: Member) -> Any:
    """The move, or the error that names the player, the episode and the round."""
    try:
        return move()
    except Foul as foul:
        raise game.blame(member.name, str(foul)) from None
    except (Exception, SystemExit) as error:
        if is_out_of_memory(error):
            raise
        cause = describe_at(error, member.component)
        if isinstance(error, IsqaError):
            raise game.blame(member.name, f"failed: {cause}") from error
        raise Crash(*game.blame(member.name, f"raised {cause}").args) from error
