"""The referential game's referee: a state machine for a batch of episodes that calls no agent."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import torch
from torch import Tensor

from isqa_bench.channel.batches import seeds_of, stack_images
from isqa_bench.channel.fouls import Foul, check_shape, point_of_play, refuse
from isqa_bench.channel.ink import deliver, to_levels
from isqa_bench.channel.messages import Drawing, Strokes
from isqa_bench.channel.rules import strokes_per_round
from isqa_bench.channel.screen import Screen
from isqa_bench.channel.transcript import sparse_ink
from isqa_bench.channel.transmission import (
    MESSAGE_TYPES,
    SenderMove,
    Terms,
    estimated_pixels,
    transmit,
)
from isqa_bench.channel.views import sender_view
from isqa_bench_registry.errors import IsqaError

from .dataset import PixelsByPicture
from .episode import Episode, Turn
from .galleries import Trial
from .roles import Pick, PickerView, StrokeView
from .rules import Rules

Role = Literal["sender", "picker"]


class Referee:
    """The referee of a batch of trials, whose pictures are in `pixels`.

    `reads` names which of "reads-colour" and "reads-text" the picker provides.

    While `turn` is not None, show `view()` to that seat's agent, and give its move to `step`. Views
    and moves cover every episode. One that has ended keeps its canvas, and its moves are ignored.

    A variant of the game overrides `sender_view`, `draw`, `deliver`, `picker_view` or `pick`. To
    refuse a move, `draw` and `pick` raise a `kit.Foul` before they change anything. These methods
    can read `self.rules`, `self.trials` and `self.round`, and get random seeds from `self.seeds`.

    Attributes:
        turn: The seat to move, or None once every episode has ended.
        round: The current round, counted from 1.
        scores: For each round so far, the picker's scores [B,K] and which episodes [B] were still
            playing. The scores' gradients reach the strokes.
        states: The state that each seat's last move carried.
    """

    def __init__(
        self,
        rules: Rules,
        trials: Sequence[Trial],
        pixels: PixelsByPicture,
        device: object = "cpu",
        seed: int = 0,
        reads: Collection[str] = (),
    ) -> None:
        self.rules, self.trials, self._seed, self._reads = rules, trials, seed, reads
        self._images = stack_images((pixels[trial.sample] for trial in trials), device)
        self._pictures, self._candidates = stack_candidates(trials, pixels, device)
        self._screen = Screen(self._images, reads)
        self._spent = self._candidates.new_zeros(len(trials))
        self._playing = torch.ones_like(self._spent, dtype=torch.bool)
        self.states: dict[Role, object] = {"sender": None, "picker": None}
        self._turns: list[list[Turn]] = [[] for _ in trials]
        self._picks: list[int | None] = [None] * len(trials)
        self.scores: list[tuple[Tensor, Tensor]] = []
        self.round = 1
        self.turn: Role | None = "sender"

    @property
    def canvas(self) -> Tensor:
        """Every episode's canvas, as its picker sees it."""
        return self._screen.canvas(self.deliver(self._screen.noisy))

    @property
    def sent(self) -> Tensor:
        """All the ink that each episode's sender has sent."""
        return self._screen.sent.clone()

    @property
    def playing(self) -> list[int]:
        """The rows of the episodes that have not ended."""
        return self._playing.nonzero()[:, 0].tolist()

    def view(self) -> StrokeView | PickerView:
        """Return the view of the seat to move. Its tensors are copies."""
        return self.sender_view() if self.turn == "sender" else self.picker_view()

    def step(self, move: SenderMove | Pick, name: str = "") -> None:
        """Apply a move. One that breaks a rule changes nothing, and raises an `IsqaError`.

        `name` is the agent's, for that error.
        """
        if (role := self.turn) is None:
            raise IsqaError("every episode is over.")
        try:
            if role == "sender" and isinstance(move, MESSAGE_TYPES):
                self.draw(move)
            elif role == "picker" and isinstance(move, Pick):
                self.pick(move)
            else:
                expected = "Strokes or Drawing" if role == "sender" else "Pick"
                raise Foul(f"returned {type(move).__name__}, not {expected}")
        except Foul as foul:
            agent = f"{role} {name}".strip()
            raise IsqaError(f"{agent} {foul} ({self.where(foul.row)}).") from foul
        if move.state is not None:
            self.states[role] = move.state

    def sender_view(self) -> StrokeView:
        """Return what the sender sees in this round."""
        rules, distractors = self.rules, None
        if rules.context:
            answers = self._spent.new_tensor([trial.answer for trial in self.trials])
            is_wrong = torch.arange(rules.candidates).to(answers) != answers[:, None]
            rows = self._candidates[is_wrong].view(len(answers), -1)
            distractors = partial(self._pictures.__getitem__, rows)
        level = float(rules.level(self.round, self._images[0, 0].numel()))
        view = replace(
            sender_view(self._images.clone(), 0),
            sent=self.sent,
            allowance=self._allowance(),
            level=self._images.new_full([len(self.trials)], level),
            round=self.round,
            rounds=rules.rounds,
            seed=self.seeds(f"sender/{self.round}"),
            state=self.states["sender"],
            strokes=rules.strokes,
            colour=self._screen.colour,
        )
        if rules.max_bits:
            pixels = estimated_pixels(view.allowance, [rules] * len(self.trials), view.sent)
            strokes = strokes_per_round(rules.max_bits, rules.rounds)
            view = replace(view, allowance=pixels, bits=view.allowance, strokes=strokes)
        return StrokeView(**vars(view), distractors=distractors)

    def draw(self, move: SenderMove) -> None:
        """Check the sender's message, charge for it, and put it on the canvas."""
        rules, old = self.rules, self._screen.sent
        terms = Terms(
            rules=[rules] * len(self.trials),
            allowance=self._allowance(),
            seeds=lambda: self.seeds(f"noise/{self.round}").tolist(),
            reads=self._reads,
            max_strokes=rules.strokes,
        )
        delivery, rows = transmit(move, old, terms), self._playing.nonzero()[:, 0].tolist()
        inked = delivery.ink > 0
        pixels = (inked if isinstance(move, Drawing) else inked & (old == 0)).flatten(1).sum(1)
        self._screen.add(delivery, rows, rows)
        self._spent = self._spent + (delivery.cost if rules.max_bits else pixels) * self._playing
        delivered = sparse_ink(to_levels(self.deliver(delivery.noisy.detach())))
        # Without these rules, a turn's other fields say all about pixels and strokes.
        is_plain = isinstance(move, Drawing | Strokes) and not (rules.max_bits or rules.noise)
        for row, count in zip(rows, pixels[rows].tolist(), strict=True):
            message = delivery.messages[row]
            turn = Turn(
                strokes=message.strokes if message else None,
                pixels=count,
                delivered=delivered[row],
                message=None if is_plain else message,
            )
            self._turns[row].append(turn)
        self.turn = "picker"

    def deliver(self, ink: Tensor) -> Tensor:
        """Return ink[B,1,H,W] as it reaches the picker, without modifying it in place.

        It is applied to each round's ink for the transcript, and to all the ink for the canvas. The
        two agree if it treats a pixel alike in every round, and keeps darker ink darker.
        """
        if not (self.rules.binary or self.rules.shift):
            return ink
        return deliver(ink, [self.rules] * len(ink), self.seeds("channel").tolist())

    def picker_view(self) -> PickerView:
        """Return what the picker sees in this round."""
        return PickerView(
            canvas=self.canvas,
            text=list(self._screen.texts),
            pictures=self._pictures.clone(),
            candidates=self._candidates.clone(),
            round=self.round,
            rounds=self.rules.rounds,
            seed=self.seeds(f"picker/{self.round}"),
            state=self.states["picker"],
        )

    def pick(self, move: Pick) -> None:
        """Check the picker's move, and end the episodes in which it does not wait."""
        scores, wait = check_pick(move, self._candidates)
        self.scores.append((scores, self._playing))
        best = scores.argmax(1).tolist()
        for row in (self._playing & ~wait).nonzero()[:, 0].tolist():
            self._picks[row] = best[row]
        self._playing = self._playing & wait
        if self.round < self.rules.rounds and self._playing.any():
            self.round, self.turn = self.round + 1, "sender"
        else:
            self.turn = None

    def episodes(self) -> list[Episode]:
        """Return every episode's transcript so far."""
        height, width = self._images.shape[-2:]
        size, discount = (height, width), self.rules.discount
        return [
            Episode(
                **vars(trial),
                max_bits=self.rules.max_bits,
                size=size,
                discount=discount,
                stroke_cost=self.rules.stroke_cost or 0,
                turns=tuple(turns),
                pick=pick,
            )
            for trial, turns, pick in zip(self.trials, self._turns, self._picks, strict=True)
        ]

    def seeds(self, purpose: str) -> Tensor:
        """Return a seed [B] for each episode, which does not depend on the rest of the batch."""
        names = (f"{purpose}/{self._seed}/{trial.sample.id}" for trial in self.trials)
        return seeds_of(names, self._spent.device)

    def where(self, row: int | None = None) -> str:
        """Name the round and the episode in one row, or the batch, for an error."""
        return point_of_play([trial.sample.id for trial in self.trials], self.round, row)

    def _allowance(self) -> Tensor:
        ceiling = self.rules.ceiling(self.round, self._images[0, 0].numel())
        return (ceiling - self._spent).clamp_min(0)


def stack_candidates(
    trials: Sequence[Trial], pixels: PixelsByPicture, device: object
) -> tuple[Tensor, Tensor]:
    """Return a `PickerView`'s `pictures` and `candidates`.

    The pictures are ordered by a hash, so that their order says nothing about the targets.
    """
    shown = {picture for trial in trials for picture in trial.candidates}
    ordered = sorted(shown, key=lambda picture: hashlib.sha256(ascii(picture.id).encode()).digest())
    rows = {picture: row for row, picture in enumerate(ordered)}
    pictures = stack_images((pixels[picture] for picture in ordered), device)
    candidates = [[rows[picture] for picture in trial.candidates] for trial in trials]
    return pictures, torch.tensor(candidates, device=pictures.device)


def check_pick(move: Pick, candidates: Tensor) -> tuple[Tensor, Tensor]:
    """Check a picker's move, and return its scores [B,K] and where it waits [B]."""
    check_shape("scores", move.scores, *candidates.shape)
    refuse(move.scores.isnan(), "returned a NaN score")
    wait = torch.zeros(len(candidates)) if move.wait is None else move.wait
    check_shape("`wait`", wait, len(candidates))
    refuse(~wait.isfinite(), "returned a NaN in `wait`")
    return move.scores.to(candidates.device, torch.float32), wait.to(candidates.device, torch.bool)
