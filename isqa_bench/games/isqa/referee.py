"""The referee: a state machine for a batch of games, which calls no player."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor

from isqa_bench.channel.ink import INK_LEVELS, Foul, deliver, send_ink, straight_through
from isqa_bench.channel.messages import Drawing, Request
from isqa_bench.channel.views import SenderView
from isqa_bench.interfaces.seeds import derive_seed
from isqa_bench_registry.errors import IsqaError

from .batching import take
from .channel import check_reading, deliver_boxes, send_boxes
from .episode import Episode, SparseInk, Turn
from .moves import Reading
from .rules import BOX_COST, Rules
from .samples import Sample
from .views import FeedbackView, ReceiverView

Role = Literal["sender", "receiver", "feedback"]
_MOVES = {"sender": Drawing, "receiver": Reading, "feedback": Request}


class Game:
    """Begin with `Game.start`, then while `turn` is not None: `step(player's move for view())`.

    Each round goes sender, receiver, feedback; the last has no feedback. Views and moves cover
    `playing`, the games that feedback has not stopped. Gradients pass from `canvas` to the ink.
    """

    def __init__(
        self, rules: Sequence[Rules], samples: Sequence[Sample], images: Tensor, seed: int
    ) -> None:
        if not len(rules) == len(samples) == len(images) or len({r.rounds for r in rules}) != 1:
            raise ValueError("each sample needs an image and rules, all of the same rounds")
        self._rules, self._samples, self._images, self._seed = rules, samples, images, seed
        self._rounds = rules[0].rounds
        self._altering = any(each.binary or each.shift for each in rules)
        terms = {each: _terms(each, images[0, 0].numel()) for each in set(rules)}
        levels, ceilings = zip(*(terms[each] for each in rules), strict=True)
        self._levels = images.new_tensor(levels)
        self._ceilings = torch.tensor(ceilings, device=images.device)
        self._sent = images.new_zeros(len(images), 1, *images.shape[-2:])
        self._spent = torch.zeros(len(images), dtype=torch.long, device=images.device)
        self._requests = Request(
            xyxy=self._spent.new_zeros(len(images), 0, 4), weight=images.new_zeros(len(images), 0)
        )
        self._reading = Reading(answers=[])
        self._added = self._sent
        self._states: dict[str, Any] = dict.fromkeys(_MOVES)
        self._turns: list[list[Turn]] = [[] for _ in samples]
        self.playing = list(range(len(samples)))
        self.round = 1
        self.turn: Role | None = "sender"

    @classmethod
    def start(
        cls,
        rules: Rules | Sequence[Rules],
        samples: Sequence[Sample],
        images: Tensor,
        seed: int = 0,
    ) -> Self:
        """A game for each sample and its image in images[B,3,H,W], under shared or own rules."""
        return cls(
            [rules] * len(samples) if isinstance(rules, Rules) else rules, samples, images, seed
        )

    @property
    def canvas(self) -> Tensor:
        """Every game's canvas [B,1,H,W], as its receiver sees it."""
        return 1 - self._deliver(self._sent, range(len(self._samples)))

    @property
    def spent(self) -> list[int]:
        """What each game has cost so far, in pixels."""
        return self._spent.tolist()

    def view(self) -> Any:
        """The SenderView, ReceiverView or FeedbackView of the player to move, made of copies."""
        rows, role = self.playing, self._role()
        samples = [self._samples[row] for row in rows]
        # The sender must not learn the question from its seed.
        names = [sample.image_id if role == "sender" else sample.id for sample in samples]
        seeds = [derive_seed(role, self._seed, name, self.round) for name in names]
        shared: dict[str, Any] = {
            "round": self.round,
            "rounds": self._rounds,
            "seed": self._spent.new_tensor(seeds),
            "state": self._states[role],
        }
        if role == "sender":
            return SenderView(
                image=self._of_playing(self._images),
                sent=self._of_playing(self._sent),
                requests=self._requests,
                allowance=self._left(self.round),
                level=self._of_playing(self._levels[:, self.round - 1]),
                **shared,
            )
        canvas = self.canvas if len(rows) == len(self._samples) else self._of_playing(self.canvas)
        shared.update(canvas=canvas, question=[each.question for each in samples])
        if role == "receiver":
            return ReceiverView(**shared)
        return FeedbackView(reading=self._reading, max_boxes=self._max_boxes(), **shared)

    def step(
        self, move: Drawing | Reading | Request, player: str = "", max_boxes: Tensor | None = None
    ) -> None:
        """Take a move. One that breaks a rule changes nothing, and the error names `player`.

        `max_boxes` lowers a request's limit, for a player that has only a part of the budget.
        """
        role, size = self._role(), len(self.playing)
        try:
            if not isinstance(move, _MOVES[role]):
                raise Foul(f"returned {type(move).__name__}, not {_MOVES[role].__name__}")
            state = self._states[role] if move.state is None else move.state
            state = take(state, range(size), size)
            if isinstance(move, Drawing):
                self._draw(move)
            elif isinstance(move, Reading):
                self._read(move)
            else:
                self._request(move, max_boxes)
        except Foul as foul:
            raise self.blame(player, str(foul), foul.row) from foul
        self._states[role] = state
        if role == "feedback":
            self._drop_stopped()

    def blame(self, player: str, cause: str, row: int | None = None) -> IsqaError:
        """The error for a fault of the player to move, in one row of its view or in all."""
        episode = self._samples[self.playing[row or 0]].id
        several = row is None and len(self.playing) > 1
        where = f"the batch from episode {episode}" if several else f"episode {episode}"
        who = f"{self.turn} {player}".strip()
        return IsqaError(f"{who} {cause} ({where}, round {self.round}).")

    def episodes(self) -> list[Episode]:
        """The transcripts of the rounds read so far."""
        height, width = self._sent.shape[-2:]
        return [
            Episode(sample=sample, size=(height, width), turns=tuple(turns))
            for sample, turns in zip(self._samples, self._turns, strict=True)
        ]

    def _role(self) -> Role:
        if self.turn is None:
            raise IsqaError("the game is over.")
        return self.turn

    def _left(self, round: int) -> Tensor:
        return self._of_playing(self._ceilings[:, round - 1] - self._spent)

    def _of_playing(self, values: Tensor) -> Tensor:
        """A copy."""
        return values.index_select(0, self._spent.new_tensor(self.playing))

    def _deliver(self, ink: Tensor, rows: Sequence[int]) -> Tensor:
        if not self._altering:
            return ink
        secrets = [derive_seed("channel", self._seed, self._samples[row].image_id) for row in rows]
        return deliver(ink, [self._rules[row] for row in rows], secrets)

    def _max_boxes(self) -> Tensor:
        return self._left(self.round + 1) // BOX_COST

    def _draw(self, drawing: Drawing) -> None:
        old = self._of_playing(self._sent)
        new, pixels = send_ink(drawing.ink, old, self._left(self.round))
        # The darker stays. Both get the whole gradient, which `maximum` would halve on white.
        merged = straight_through(torch.maximum(old, new).detach(), old, new)
        self._sent = self._sent.index_copy(0, self._spent.new_tensor(self.playing), merged)
        self._spent[self.playing] += pixels
        self._added = new.detach()
        self.turn = "receiver"

    def _read(self, reading: Reading) -> None:
        size = len(self.playing)
        self._reading = reading = take(check_reading(reading, size), range(size), size)
        sent = _sparse(self._added)
        arrived = self._deliver(self._added, self.playing)
        delivered = [None] * size if arrived is self._added else _sparse(arrived)
        raw_answers = reading.raw_answers or ()
        rounds = zip(self.playing, sent, delivered, reading.answers, raw_answers, strict=True)
        for row, (pixels, ink), altered, answer, raw in rounds:
            self._turns[row].append(
                Turn(pixels=pixels, ink=ink, altered=altered, answer=answer, raw_answer=raw)
            )
        self.turn = "feedback" if self.round < self._rounds else None

    def _request(self, request: Request, limit: Tensor | None) -> None:
        height, width = self._sent.shape[-2:]
        most = self._max_boxes() if limit is None else self._max_boxes().minimum(limit)
        self._requests, count = send_boxes(request, height, width, most)
        rules = [self._rules[row] for row in self.playing]
        if any(each.jitter or each.equal_weights for each in rules):
            ids = (self._samples[row].id for row in self.playing)
            secrets = [derive_seed("boxes", self._seed, id, self.round) for id in ids]
            self._requests = deliver_boxes(self._requests, rules, secrets, height, width)
        self._spent[self.playing] += BOX_COST * count
        weights = (self._requests.weight * INK_LEVELS).round().long()
        boxes = torch.cat([self._requests.xyxy, weights[..., None]], -1).tolist()
        for row, requested in zip(self.playing, boxes, strict=True):
            used = tuple(tuple(box) for box in requested if box[-1])
            self._turns[row][-1] = replace(self._turns[row][-1], boxes=used)

    def _drop_stopped(self) -> None:
        size, stop = len(self.playing), self._requests.stop
        assert stop is not None  # the channel has filled it in
        keep = (~stop).nonzero()[:, 0].tolist()
        self._states = take(self._states, keep, size)
        self._requests = take(replace(self._requests, stop=None), keep, size)
        self.playing = [self.playing[row] for row in keep]
        self.round += bool(keep)
        self.turn = "sender" if keep else None


def _sparse(ink: Tensor) -> list[SparseInk]:
    levels = (ink * INK_LEVELS).round_().byte().flatten(1).cpu().numpy()
    places, size = np.flatnonzero(levels > 0), levels.shape[1]
    ends = np.searchsorted(places, size * np.arange(1, len(levels)))
    pixels, inks = (places % size).astype(np.int32), levels.ravel()[places]
    return list(zip(np.split(pixels, ends), np.split(inks, ends), strict=True))


@lru_cache(maxsize=256)
def _terms(rules: Rules, pixels: int) -> tuple[list[float], list[int]]:
    """Each round's level and ceiling."""
    return rules.levels(), [rules.ceiling(each + 1, pixels) for each in range(rules.rounds)]
