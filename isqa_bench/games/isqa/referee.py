"""ISQA's referee: a state machine that applies the rules to a batch, and calls no agent."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal, Self

import torch
from torch import Tensor

from isqa_bench.channel.batches import select_rows
from isqa_bench.channel.boxes import deliver_boxes, request_map, send_boxes
from isqa_bench.channel.fouls import Foul, check_shape, point_of_play, refuse
from isqa_bench.channel.ink import deliver, to_levels
from isqa_bench.channel.messages import Drawing, Request
from isqa_bench.channel.rules import strokes_per_round
from isqa_bench.channel.screen import Screen
from isqa_bench.channel.transcript import LEVELS, sparse_ink
from isqa_bench.channel.transmission import (
    MESSAGE_TYPES,
    Delivery,
    SenderMove,
    Terms,
    estimated_pixels,
    transmit,
)
from isqa_bench.channel.views import SenderView, View
from isqa_bench.interfaces.seeds import derive_seed
from isqa_bench_registry.errors import IsqaError

from .dataset import Sample
from .episode import Episode, Turn
from .roles import FeedbackView, Reading, ReceiverView
from .rules import FREE_BOXES, Rules

Role = Literal["sender", "receiver", "feedback"]
Move = SenderMove | Reading | Request
_MOVE_TYPES = {"sender": MESSAGE_TYPES, "receiver": (Reading,), "feedback": (Request,)}


class Game:
    """The referee of a batch of episodes.

    Begin with `Game.start`. While `turn` is not None, show `view()` to that seat's agent, and give
    its move to `step`. Each round goes sender, receiver, feedback, and the last has no feedback.
    Gradients pass from `canvas` back to the ink.

    Attributes:
        turn: The seat to move, or None once every episode has ended.
        round: The current round, counted from 1.
        playing: The batch's rows that have not stopped. Views and moves cover only these episodes.
    """

    def __init__(
        self,
        rules: Sequence[Rules],
        samples: Sequence[Sample],
        images: Tensor,
        seed: int,
        reads: Collection[str] = (),
    ) -> None:
        kinds = {
            (each.rounds, each.unit, each.free_boxes, each.only_in_boxes, each.same_level)
            for each in rules
        }
        if not len(rules) == len(samples) == len(images) or len(kinds) != 1:
            raise ValueError(
                "each sample needs an image and rules, all of the same rounds, unit and preset"
            )
        self._rules, self._samples, self._images, self._seed = rules, samples, images, seed
        self._rounds, self._max_bits, self._reads = rules[0].rounds, rules[0].max_bits, reads
        self._size = images.shape[2], images.shape[3]
        self._box_cost = rules[0].box_cost(self._size)
        schedules = {unique: _schedule(unique, images[0, 0].numel()) for unique in set(rules)}
        self._alters_ink = any(
            unique.binary or unique.shift or unique.noise for unique in schedules
        )
        self._alters_boxes = any(unique.jitter or unique.equal_weights for unique in schedules)
        levels, ceilings = zip(*map(schedules.__getitem__, rules), strict=True)
        self._levels = images.new_tensor(levels)
        self._ceilings = torch.tensor(ceilings, device=images.device)
        self._screen = Screen(images, reads)
        self._spent = torch.zeros(len(images), dtype=torch.long, device=images.device)
        self._requests = Request(
            xyxy=self._spent.new_zeros(len(images), 0, 4), weight=images.new_zeros(len(images), 0)
        )
        self._reading = Reading(answers=[])
        self._delivery: Delivery | None = None
        self._states: dict[str, object] = dict.fromkeys(_MOVE_TYPES)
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
        reads: Collection[str] = (),
    ) -> Self:
        """Start an episode for each sample and its image in images[B,3,H,W].

        Give one set of rules for all the episodes, or one for each. `reads` names which of
        "reads-colour" and "reads-text" the receiver provides.
        """
        rules_by_row = [rules] * len(samples) if isinstance(rules, Rules) else rules
        return cls(rules_by_row, samples, images, seed, reads)

    @property
    def canvas(self) -> Tensor:
        """Every episode's canvas, as its receiver sees it."""
        return self._screen.canvas(self._deliver(self._screen.noisy, range(len(self._samples))))

    @property
    def spent(self) -> list[int]:
        """What each episode has cost so far, in pixels, or under `max_bits` in bits."""
        return self._spent.tolist()

    def view(self) -> Any:
        """Return the `SenderView`, `ReceiverView` or `FeedbackView` of the agent to move.

        Its tensors are copies, so an agent that writes to them changes nothing.
        """
        role = self._role()
        samples = [self._samples[row] for row in self.playing]
        # The sender must not learn the question from its seed.
        names = [sample.image_id if role == "sender" else sample.id for sample in samples]
        seeds = [derive_seed(role, self._seed, name, self.round) for name in names]
        seed, state = self._spent.new_tensor(seeds), self._states[role]
        common = vars(View(round=self.round, rounds=self._rounds, seed=seed, state=state))
        if role == "sender":
            return self._sender_view(common)
        canvas, questions = self.canvas, [sample.question for sample in samples]
        if len(samples) < len(self._samples):
            canvas = self._playing_rows(canvas)
        texts = [self._screen.texts[row] for row in self.playing]
        if role == "receiver":
            return ReceiverView(canvas=canvas, question=questions, text=texts, **common)
        return FeedbackView(
            canvas=canvas,
            question=questions,
            text=texts,
            reading=self._reading,
            max_boxes=self._max_boxes(),
            **common,
        )

    def step(
        self,
        move: Move,
        name: str = "",
        max_boxes: Tensor | None = None,
        allowance: Tensor | None = None,
    ) -> None:
        """Apply a move. One that breaks a rule changes nothing, and raises an `IsqaError`.

        `name` is the agent's, for that error. `max_boxes` lowers the limit on a request, for a
        feedback that has only a part of the budget, and `allowance` replaces that of a message.
        """
        role, size = self._role(), len(self.playing)
        try:
            if not isinstance(move, _MOVE_TYPES[role]):
                raise Foul(f"returned {type(move).__name__}, not {_MOVE_TYPES[role][0].__name__}")
            state = self._states[role] if move.state is None else move.state
            state = select_rows(state, range(size), size)  # a checked copy
            if isinstance(move, Reading):
                self._read(move)
            elif isinstance(move, Request):
                self._request(move, max_boxes)
            else:
                self._draw(move, self._allowance(self.round) if allowance is None else allowance)
        except Foul as foul:
            raise self.blame(name, str(foul), foul.row) from foul
        self._states[role] = state
        if role == "feedback":
            self._drop_stopped()

    def where(self, row: int | None = None) -> str:
        """Name the round and the episode in one row of the view, or the batch, for an error."""
        return point_of_play([self._samples[index].id for index in self.playing], self.round, row)

    def blame(self, name: str, cause: str, row: int | None = None) -> IsqaError:
        """Return the error for a foul by the agent to move, in one row of its view or in all."""
        agent = f"{self.turn} {name}".strip()
        return IsqaError(f"{agent} {cause} ({self.where(row)}).")

    def episodes(self) -> list[Episode]:
        """Return every episode's transcript, up to the last round that the receiver answered."""
        return [
            Episode(sample=sample, size=self._size, turns=tuple(turns), max_bits=rules.max_bits)
            for sample, turns, rules in zip(self._samples, self._turns, self._rules, strict=True)
        ]

    def _role(self) -> Role:
        if self.turn is None:
            raise IsqaError("every episode is over.")
        return self.turn

    def _playing_rows(self, values: Tensor) -> Tensor:
        """Return a copy of the rows of the episodes that have not stopped."""
        return values.index_select(0, self._spent.new_tensor(self.playing))

    def _allowance(self, round: int) -> Tensor:
        used = self._spent
        if self._rules[0].same_level and round > 1:  # What earlier rounds left is lost.
            used = self._ceilings[:, round - 2] + self._box_cost * self._boxes_before(round)
        return self._playing_rows(self._ceilings[:, round - 1] - used)

    def _boxes_before(self, round: int) -> Tensor:
        """Return how many boxes each episode has requested for a round."""
        previous = (turns[round - 2 : round - 1] for turns in self._turns)
        return self._spent.new_tensor([len(turn[0].boxes) if turn else 0 for turn in previous])

    def _max_boxes(self) -> Tensor:
        """Return how many boxes the next round's allowance can pay for."""
        allowance = self._allowance(self.round + 1)
        return allowance // self._box_cost if self._box_cost else allowance.sign() * FREE_BOXES

    def _deliver(self, ink: Tensor, rows: Sequence[int]) -> Tensor:
        if not self._alters_ink:
            return ink
        secrets = [derive_seed("channel", self._seed, self._samples[row].image_id) for row in rows]
        return deliver(ink, [self._rules[row] for row in rows], secrets)

    def _sender_view(self, common: Mapping[str, Any]) -> SenderView:
        view = SenderView(
            image=self._playing_rows(self._images),
            sent=self._playing_rows(self._screen.sent),
            requests=self._requests,
            allowance=self._allowance(self.round),
            level=self._playing_rows(self._levels[:, self.round - 1]),
            colour=self._screen.colour,
            **common,
        )
        if self._max_bits is None:
            return view
        pixels = estimated_pixels(
            view.allowance, [self._rules[row] for row in self.playing], view.sent
        )
        strokes = strokes_per_round(self._max_bits, self._rounds)
        return replace(view, allowance=pixels, bits=view.allowance, strokes=strokes)

    def _draw(self, move: SenderMove, allowance: Tensor) -> None:
        def noise_seeds() -> list[int]:
            # A seed is the image's, so that the receivers of one canvas all get the same noise.
            ids = (self._samples[row].image_id for row in self.playing)
            return [derive_seed("noise", self._seed, id, self.round) for id in ids]

        rules = [self._rules[row] for row in self.playing]
        if rules[0].only_in_boxes and self.round > 1:
            move = self._within_boxes(move)
        terms = Terms(rules=rules, allowance=allowance, seeds=noise_seeds, reads=self._reads)
        self._delivery = transmit(move, self._screen.sent[: len(rules)], terms)
        self._screen.add(self._delivery, self.playing)
        self._spent[self.playing] += self._delivery.cost
        self.turn = "receiver"

    def _within_boxes(self, move: SenderMove) -> Drawing:
        if not isinstance(move, Drawing):
            raise Foul(f"sent {type(move).__name__}, and rules.only_in_boxes needs a Drawing")
        requested = request_map(self._requests, *self._size) > 0
        check_shape("ink", move.ink, *requested.shape)
        return replace(move, ink=move.ink * requested.to(move.ink.device))

    def _read(self, reading: Reading) -> None:
        size, delivery = len(self.playing), self._delivery
        self._reading = reading = select_rows(check_reading(reading, size), range(size), size)
        assert delivery and reading.raw_answers is not None  # `check_reading` has filled them in
        sent, altered = sparse_ink(to_levels(delivery.ink)), None
        if self._alters_ink:
            altered = sparse_ink(to_levels(self._deliver(delivery.noisy.detach(), self.playing)))
        for index, row in enumerate(self.playing):
            turn = Turn(
                pixels=sent[index].pixels,
                ink=sent[index].levels,
                altered=altered[index] if altered else None,
                message=delivery.messages[index],
                answer=reading.answers[index],
                raw_answer=reading.raw_answers[index],
            )
            self._turns[row].append(turn)
        self.turn = "feedback" if self.round < self._rounds else None

    def _request(self, request: Request, limit: Tensor | None) -> None:
        height, width = self._size
        max_boxes = self._max_boxes() if limit is None else self._max_boxes().minimum(limit)
        self._requests, count = send_boxes(request, height, width, max_boxes)
        if self._alters_boxes:
            rules = [self._rules[row] for row in self.playing]
            ids = (self._samples[row].id for row in self.playing)
            secrets = [derive_seed("boxes", self._seed, id, self.round) for id in ids]
            self._requests = deliver_boxes(self._requests, rules, secrets, height, width)
        self._spent[self.playing] += self._box_cost * count
        weights = (self._requests.weight * LEVELS).round().long()
        boxes = torch.cat([self._requests.xyxy, weights[..., None]], -1).tolist()
        for row, requested in zip(self.playing, boxes, strict=True):
            used = tuple(tuple(box) for box in requested if box[-1])
            self._turns[row][-1] = replace(self._turns[row][-1], boxes=used)

    def _drop_stopped(self) -> None:
        """End the episodes that the feedback stopped, and begin the next round of the others."""
        size, stop = len(self.playing), self._requests.stop
        assert stop is not None  # `send_boxes` has filled it in
        kept = (~stop).nonzero()[:, 0].tolist()
        self._states = select_rows(self._states, kept, size)
        self._requests = select_rows(replace(self._requests, stop=None), kept, size)
        self.playing = [self.playing[row] for row in kept]
        if kept:
            self.round += 1
        self.turn = "sender" if kept else None


def check_reading(reading: Reading, size: int) -> Reading:
    """Check a reading of `size` episodes, and return it with its (raw) answers as lists."""
    raw_answers = reading.answers if reading.raw_answers is None else reading.raw_answers
    for answers in (reading.answers, raw_answers):
        if not isinstance(answers, list | tuple) or len(answers) != size:
            raise Foul(f"did not give a list of {size} answers, one for each episode")
        for row, answer in enumerate(answers):
            if not isinstance(answer, str):
                raise Foul(f"answered {answer!r}, which is not a string", row)
    tensors = {"logits": reading.logits, "attention": reading.attention}
    if reading.regions:
        tensors |= vars(reading.regions)
    for name, values in tensors.items():
        if values is not None:
            refuse(torch.as_tensor(values).isnan(), f"returned NaN {name}")
    return replace(reading, answers=list(reading.answers), raw_answers=list(raw_answers))


@lru_cache(maxsize=256)
def _schedule(rules: Rules, pixels: int) -> tuple[list[float], list[int]]:
    """Return, up to each round, the budget as a share of the pixels and the most to be spent."""
    return rules.levels(pixels), [
        rules.ceiling(round, pixels) for round in range(1, rules.rounds + 1)
    ]
