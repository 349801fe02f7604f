"""The referee: a state machine for a batch of games, which calls no player."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from isqa_bench.channel.batches import seeds_of, stack_images
from isqa_bench.channel.ink import Foul, deliver, send_ink, straight_through
from isqa_bench.channel.messages import Drawing
from isqa_bench.channel.views import sender_view
from isqa_bench_registry.errors import IsqaError

from .channel import check_pick, send_strokes
from .dealing import Deal
from .episode import LEVELS, Episode, Turn
from .moves import Pick, Strokes
from .pictures import Picture
from .rules import Rules
from .views import PickerView, StrokeView

Seat = Literal["sender", "picker"]


class Referee:
    """While `turn` is not None, `step` takes that seat's move for its view.

    A view has all the games. One that is over keeps its canvas, and its moves count for nothing.
    `scores` has each round's, with which games were still playing. Their gradients reach the
    strokes.
    """

    def __init__(
        self,
        rules: Rules,
        deals: Sequence[Deal],
        pixels: Mapping[Picture, NDArray[np.uint8]],
        device: object = "cpu",
        seed: int = 0,
    ) -> None:
        self._rules, self._deals, self._seed = rules, deals, seed
        self._images = stack_images((pixels[each.sample] for each in deals), device)
        self._pictures, self._candidates = laid_out(deals, pixels, device)
        self._sent = torch.zeros_like(self._images[:, :1])
        self._spent = self._candidates.new_zeros(len(deals))
        self._playing = torch.ones_like(self._spent, dtype=torch.bool)
        self._states: dict[Seat, object] = {"sender": None, "picker": None}
        self._turns: list[list[Turn]] = [[] for _ in deals]
        self._picks: list[int | None] = [None] * len(deals)
        self.scores: list[tuple[Tensor, Tensor]] = []
        self.round = 1
        self.turn: Seat | None = "sender"

    @property
    def canvas(self) -> Tensor:
        """Every game's canvas [B,1,H,W], as its picker sees it."""
        return 1 - self._delivered(self._sent)

    def view(self) -> StrokeView | PickerView:
        """That of the seat to move, made of copies."""
        return self._sender_view() if self.turn == "sender" else self._picker_view()

    def _sender_view(self) -> StrokeView:
        rules, distractors = self._rules, None
        if rules.context:
            answers = self._spent.new_tensor([each.answer for each in self._deals])
            wrong = torch.arange(rules.candidates).to(answers) != answers[:, None]
            rows = self._candidates[wrong].view(len(answers), -1)
            distractors = partial(self._pictures.__getitem__, rows)
        plain = replace(
            sender_view(self._images.clone(), 0),
            sent=self._sent.clone(),
            allowance=self._allowance(),
            level=self._images.new_full([len(self._deals)], float(rules.level(self.round))),
            round=self.round,
            rounds=rules.rounds,
            seed=self._seeds(f"sender/{self.round}"),
            state=self._states["sender"],
        )
        return StrokeView(**vars(plain), strokes=rules.strokes, distractors=distractors)

    def _picker_view(self) -> PickerView:
        return PickerView(
            canvas=self.canvas,
            pictures=self._pictures.clone(),
            candidates=self._candidates.clone(),
            round=self.round,
            rounds=self._rules.rounds,
            seed=self._seeds(f"picker/{self.round}"),
            state=self._states["picker"],
        )

    def step(self, move: Strokes | Drawing | Pick, player: str = "") -> None:
        """Take a move. One that breaks a rule changes nothing, and the error names `player`."""
        if (seat := self.turn) is None:
            raise IsqaError("the game is over.")
        try:
            if seat == "sender" and isinstance(move, Strokes | Drawing):
                self._draw(move)
            elif seat == "picker" and isinstance(move, Pick):
                self._pick(move)
            else:
                wanted = "Strokes or Drawing" if seat == "sender" else "Pick"
                raise Foul(f"returned {type(move).__name__}, not {wanted}")
        except Foul as foul:
            who = f"{seat} {player}".strip()
            raise IsqaError(f"{who} {foul} ({self.where(foul.row)}).") from foul
        if move.state is not None:
            self._states[seat] = move.state

    def where(self, row: int | None = None) -> str:
        """For a message about one game, or about all."""
        batch = "the batch from " * (row is None and len(self._deals) > 1)
        return f"{batch}episode {self._deals[row or 0].sample.id}, round {self.round}"

    def episodes(self) -> list[Episode]:
        height, width = self._sent.shape[-2:]
        size, discount = (height, width), self._rules.discount
        return [
            Episode(**vars(deal), size=size, discount=discount, turns=tuple(turns), pick=pick)
            for deal, turns, pick in zip(self._deals, self._turns, self._picks, strict=True)
        ]

    def _seeds(self, purpose: str) -> Tensor:
        names = (f"{purpose}/{self._seed}/{each.sample.id}" for each in self._deals)
        return seeds_of(names, self._spent.device)

    def _allowance(self) -> Tensor:
        ceiling = self._rules.ceiling(self.round, self._sent[0].numel())
        return (ceiling - self._spent).clamp_min(0)

    def _delivered(self, ink: Tensor) -> Tensor:
        if not (self._rules.binary or self._rules.shift):
            return ink
        return deliver(ink, [self._rules] * len(ink), self._seeds("channel").tolist())

    def _draw(self, move: Strokes | Drawing) -> None:
        old = self._sent
        drawn: list[NDArray[np.uint8] | None] = [None] * len(old)
        if isinstance(move, Strokes):
            points, used, new = send_strokes(move, old, self._rules.strokes)
            pixels = ((new > 0) & (old == 0)).flatten(1).sum(1)
            drawn = [
                own[kept] for own, kept in zip(_levels(points), used.cpu().numpy(), strict=True)
            ]
        else:
            new, pixels = send_ink(move.ink, old, self._allowance())
        new = new * self._playing[:, None, None, None]
        # The darker stays. Both get the whole gradient, which `maximum` would halve on white.
        self._sent = straight_through(torch.maximum(old, new).detach(), old, new)
        self._spent = self._spent + pixels * self._playing
        arrived, counts = _levels(self._delivered(new.detach()).flatten(1)), pixels.tolist()
        for row in self._playing.nonzero()[:, 0].tolist():
            places = np.flatnonzero(arrived[row]).astype(np.int32)
            ink = places, arrived[row, places]
            self._turns[row].append(Turn(strokes=drawn[row], pixels=counts[row], delivered=ink))
        self.turn = "picker"

    def _pick(self, move: Pick) -> None:
        scores, wait = check_pick(move, self._candidates)
        self.scores.append((scores, self._playing))
        best = scores.argmax(1).tolist()
        for row in (self._playing & ~wait).nonzero()[:, 0].tolist():
            self._picks[row] = best[row]
        self._playing = self._playing & wait
        goes_on = self.round < self._rules.rounds and bool(self._playing.any())
        self.round += goes_on
        self.turn = "sender" if goes_on else None


def laid_out(
    deals: Sequence[Deal], pixels: Mapping[Picture, NDArray[np.uint8]], device: object
) -> tuple[Tensor, Tensor]:
    """A picker's `pictures` and `candidates`. The pictures' order says nothing of the targets'."""
    shown = {each for deal in deals for each in deal.candidates}
    ordered = sorted(shown, key=lambda each: hashlib.sha256(ascii(each.id).encode()).digest())
    rows = {picture: row for row, picture in enumerate(ordered)}
    pictures = stack_images(map(pixels.__getitem__, ordered), device)
    candidates = [[rows[each] for each in deal.candidates] for deal in deals]
    return pictures, torch.tensor(candidates, device=pictures.device)


def _levels(values: Tensor) -> NDArray[np.uint8]:
    return (values.detach() * LEVELS).round().byte().cpu().numpy()
