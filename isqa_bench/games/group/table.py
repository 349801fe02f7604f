"""The loop that calls the group game's agents.

The game has no referee of its own. Each receiver has an ISQA referee, which checks its readings and
requests. One more, the sender's, is given all their boxes, and so enforces the shared budget.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from isqa_bench.channel.batches import select_rows, stack_images
from isqa_bench.channel.fouls import point_of_play
from isqa_bench.channel.messages import Request
from isqa_bench.channel.rules import reads_of
from isqa_bench.channel.transcript import WeightedBox
from isqa_bench.channel.transmission import draw_within_bits
from isqa_bench.interfaces.team import Member, Team
from isqa_bench.interfaces.transcripts import making_move

from ..isqa.dataset import Sample
from ..isqa.episode import Episode as IsqaEpisode
from ..isqa.referee import Game
from ..isqa.roles import Reading, ReceiverView
from ..isqa.table import feedback_view
from .dataset import Picture, QuestionBatch
from .episode import Episode
from .rules import Rules, assign_agents


@dataclass(frozen=True)
class GroupTable:
    """A batch of pictures, on which any number of teams can play."""

    batch: QuestionBatch
    device: str
    seed: int

    @torch.no_grad()
    def play(self, rules: Rules, team: Team, pictures: Sequence[Picture], /) -> list[Episode]:
        """Play an episode for each picture."""
        images = stack_images((self.batch.images[picture.id] for picture in pictures), self.device)
        by_picture = (self.batch.questions[rules][picture.id] for picture in pictures)
        by_receiver = zip(*by_picture, strict=True)
        canvas_rules = rules.for_one_canvas()
        listeners = []
        for agents, samples in zip(assign_agents(rules, team), by_receiver, strict=True):
            reads = reads_of(agents[0].component.provides)
            referee = Game.start(canvas_rules, samples, images, self.seed, reads)
            listeners.append(_Listener(*agents, samples, referee))
        # The receivers' referees alter the boxes, so the sender's must not do so again.
        sender_rules = replace(canvas_rules, jitter=0, equal_weights=False)
        audiences = [[listener] for listener in listeners] if rules.private else [listeners]
        for audience in audiences:
            readers = (reads_of(listener.receiver.component.provides) for listener in audience)
            all_read = frozenset.intersection(*readers)
            referee = Game.start(sender_rules, audience[0].samples, images, self.seed, all_read)
            _play_canvas(team["sender"], referee, audience, rules.binary)
        transcripts = zip(*(listener.referee.episodes() for listener in listeners), strict=True)
        return [
            Episode(sample=picture, games=games, private=rules.private)
            for picture, games in zip(pictures, transcripts, strict=True)
        ]


@dataclass
class _Listener:
    """One receiver of the group, with its feedback, its questions and its referee."""

    receiver: Member
    feedback: Member | None  # None if it may not ask
    samples: Sequence[Sample]
    referee: Game

    def read(self) -> ReceiverView:
        """Have the receiver answer, and return what it saw."""
        view: ReceiverView = self.referee.view()
        with self.receiver.answering_for(self.referee.where()), _move(self.referee, self.samples):
            reading = self.receiver.player.read(view)
        self.referee.step(reading, self.receiver.name)
        return view

    def ask(self, seen: ReceiverView, quota: Tensor) -> None:
        """Have the feedback request at most quota[B] boxes, where B counts stopped episodes too."""
        rows = self.referee.playing
        if self.feedback is None:
            self.referee.step(_as_request([[] for _ in rows], quota.device))
            return
        is_oracle = "truth" in self.feedback.component.requires
        truth = [self.samples[row] for row in rows] if is_oracle else []
        view = replace(self.referee.view(), max_boxes=quota[rows])
        view = feedback_view(view, self.receiver.player, seen, truth)
        with self.feedback.answering_for(self.referee.where()), _move(self.referee, self.samples):
            request = self.feedback.player.request(view)
        self.referee.step(request, self.feedback.name, max_boxes=quota[rows])


def _play_canvas(
    sender: Member, referee: Game, audience: Sequence[_Listener], binary: bool
) -> None:
    """Play every round on one canvas, which all of the audience see. `referee` is the sender's."""
    askers = sum(listener.feedback is not None for listener in audience)
    image_ids = [sample.image_id for sample in audience[0].samples]
    while referee.turn:
        rows, view = referee.playing, referee.view()
        allowance = (view.allowance if view.bits is None else view.bits).clone()
        where = point_of_play([image_ids[row] for row in rows], referee.round)
        with sender.answering_for(where), _move(referee, audience[0].samples):
            drawing = draw_within_bits(sender.player.draw, view, binary)
        referee.step(drawing, sender.name)
        referee.step(Reading(answers=[""] * len(rows)))  # its answers are never used
        active = [listener for listener in audience if listener.referee.turn]
        for listener in active:
            listener_rows = [rows.index(row) for row in listener.referee.playing]
            relayed = select_rows(replace(drawing, state=None), listener_rows, len(rows))
            listener.referee.step(relayed, sender.name, allowance=allowance[listener_rows])
        views = [listener.read() for listener in active]
        if referee.turn:
            shares = referee.view().max_boxes // max(askers, 1)
            quota = shares.new_zeros(len(image_ids)).index_copy(0, shares.new_tensor(rows), shares)
            for listener, seen in zip(active, views, strict=True):
                listener.ask(seen, quota)
            referee.step(_joint_request(active, rows, referee.round, quota.device))


def _move(referee: Game, samples: Sequence[Sample]) -> AbstractContextManager[object]:
    """Return the context of the next move. An episode's id is that of its picture."""
    pictures = [samples[row].image_id for row in referee.playing]
    return making_move(str(referee.turn), f"round {referee.round}", pictures)


def _joint_request(
    listeners: Sequence[_Listener], rows: Sequence[int], round: int, device: torch.device
) -> Request:
    """Return everyone's boxes of this round. An episode stops when all its receivers have."""
    by_row = list(zip(*(listener.referee.episodes() for listener in listeners), strict=True))
    request = _as_request([_pooled_boxes(by_row[row], round) for row in rows], device)
    continuing = {row for listener in listeners for row in listener.referee.playing}
    return replace(request, stop=torch.tensor([row not in continuing for row in rows]))


def _pooled_boxes(games: Sequence[IsqaEpisode], round: int) -> list[WeightedBox]:
    """Pool one episode's boxes. Those of several receivers are sorted, to hide whose they are."""
    requests = [game.turns[-1].boxes for game in games if len(game.turns) == round]
    boxes = [box for request in requests for box in request]
    return sorted(boxes) if sum(map(bool, requests)) > 1 else boxes


def _as_request(boxes_by_row: Sequence[Sequence[WeightedBox]], device: torch.device) -> Request:
    rows = [
        torch.tensor(boxes, dtype=torch.float32, device=device).view(-1, 5)
        for boxes in boxes_by_row
    ]
    padded = nn.utils.rnn.pad_sequence(rows, batch_first=True)
    return Request(xyxy=padded[..., :4], weight=padded[..., 4])
