"""The loop that calls a group's players.

ISQA's referee does the checking. Each receiver has a game of its own, which takes its readings and
its requests. One more game, the sender's, is sent all their boxes, and so holds the one budget.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from isqa_bench.channel.batches import stack_images
from isqa_bench.channel.messages import Drawing, Request
from isqa_bench.interfaces.team import Member

from ..isqa.episode import Episode
from ..isqa.feedback_view import feedback_view
from ..isqa.moves import Reading
from ..isqa.referee import Game
from ..isqa.samples import Sample
from ..isqa.views import ReceiverView
from .dataset import Agenda, Picture
from .episode import Meeting
from .rules import Rules
from .seating import seated


@dataclass
class _Listener:
    """One receiver of the group, with its question in each of the batch's games."""

    receiver: Member
    feedback: Member | None  # None if it may not ask
    samples: Sequence[Sample]
    game: Game

    def read(self) -> ReceiverView:
        seen: ReceiverView = self.game.view()
        with self.receiver.answering_for(self._where):
            reading = self.receiver.player.read(seen)
        self.game.step(reading, self.receiver.name)
        return seen

    def ask(self, seen: ReceiverView, quota: Tensor) -> None:
        """`quota` is for each game of the batch."""
        view, rows = self.game.view(), self.game.playing
        if self.feedback is None:
            self.game.step(_union([[]] * len(rows), quota.device))
            return
        oracle = "truth" in self.feedback.component.requires
        truth = [self.samples[row] for row in rows if oracle]
        view = feedback_view(
            replace(view, max_boxes=quota[rows]), self.receiver.player, seen, truth
        )
        with self.feedback.answering_for(self._where):
            request = self.feedback.player.request(view)
        self.game.step(request, self.feedback.name, max_boxes=quota[rows])

    @property
    def _where(self) -> str:
        first = self.samples[self.game.playing[0]].id
        return f"the batch from episode {first}, round {self.game.round}"


class Batch:
    def __init__(self, agenda: Agenda, device: str, seed: int) -> None:
        self._agenda, self._device, self._seed = agenda, device, seed

    @torch.no_grad()
    def play(
        self, rules: Rules, team: Mapping[str, Member], items: Sequence[Picture], /
    ) -> list[Meeting]:
        images = stack_images((self._agenda.images[each.id] for each in items), self._device)
        asked = zip(*(self._agenda.questions[rules][each.id] for each in items), strict=True)
        terms = rules.of_a_canvas()
        listeners = [
            _Listener(receiver, feedback, samples, Game.start(terms, samples, images, self._seed))
            for (receiver, feedback), samples in zip(seated(rules, team), asked, strict=True)
        ]
        # The receivers' games alter the boxes, so the sender's must not do so again.
        plain = replace(terms, jitter=0, equal_weights=False)
        for party in [[each] for each in listeners] if rules.private else [listeners]:
            _meet(team["sender"], party, Game.start(plain, party[0].samples, images, self._seed))
        games = zip(*(each.game.episodes() for each in listeners), strict=True)
        return [
            Meeting(sample=item, games=own, private=rules.private)
            for item, own in zip(items, games, strict=True)
        ]


def _meet(sender: Member, party: Sequence[_Listener], canvas: Game) -> None:
    """Play out the games of one canvas."""
    askers, size = sum(each.feedback is not None for each in party), len(canvas.playing)
    while canvas.turn:
        rows, round = canvas.playing, canvas.round
        first = party[0].samples[rows[0]].image_id
        with sender.answering_for(f"the batch from episode {first}, round {round}"):
            drawing = sender.player.draw(canvas.view())
        canvas.step(drawing, sender.name)
        canvas.step(Reading(answers=[""] * len(rows)))
        present = [each for each in party if each.game.turn]
        for each in present:
            each.game.step(Drawing(ink=drawing.ink[[*map(rows.index, each.game.playing)]]))
        seen = [each.read() for each in present]
        if canvas.turn:
            shares = canvas.view().max_boxes // max(askers, 1)
            quota = shares.new_zeros(size).index_copy(0, shares.new_tensor(rows), shares)
            for each, own in zip(present, seen, strict=True):
                each.ask(own, quota)
            games = zip(*(each.game.episodes() for each in present), strict=True)
            boxes = [_boxes_of(own, round) for own in games]
            going = {row for each in present for row in each.game.playing}
            request = _union([boxes[row] for row in rows], shares.device)
            canvas.step(replace(request, stop=torch.tensor([row not in going for row in rows])))


def _boxes_of(games: Sequence[Episode], round: int) -> list[tuple[int, ...]]:
    """Those of several receivers are sorted, so that their order names no one."""
    asked = [each.turns[-1].boxes for each in games if len(each.turns) == round]
    boxes = [box for own in asked for box in own]
    return sorted(boxes) if sum(map(bool, asked)) > 1 else boxes


def _union(boxes: Sequence[Sequence[Sequence[int]]], device: torch.device) -> Request:
    rows = [torch.tensor(own, dtype=torch.float32, device=device).view(-1, 5) for own in boxes]
    padded = nn.utils.rnn.pad_sequence(rows, batch_first=True)
    return Request(xyxy=padded[..., :4], weight=padded[..., 4])
