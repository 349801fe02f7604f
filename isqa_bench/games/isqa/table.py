"""The loop that calls ISQA's agents. It plays a batch under many teams, and shares their work."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial

import torch
from cachetools import LRUCache
from torch import Tensor

from isqa_bench.channel.batches import images_to_tensor, seeds_of, select_rows
from isqa_bench.channel.fouls import Foul
from isqa_bench.channel.messages import Request
from isqa_bench.channel.rules import reads_of
from isqa_bench.channel.transmission import SenderMove, draw_within_bits
from isqa_bench.channel.views import SenderView
from isqa_bench.evaluation.accuracy import answer_accuracy
from isqa_bench.interfaces.blame import PluginCrash, blaming
from isqa_bench.interfaces.capabilities import supports
from isqa_bench.interfaces.team import Member, Team
from isqa_bench.interfaces.transcripts import MoveInPlay, making_move, record

from .dataset import ImageBatch, Sample
from .episode import Episode
from .referee import Game, Move
from .roles import (
    EncodingSender,
    Feedback,
    FeedbackView,
    PreparingSender,
    Reading,
    Receiver,
    ReceiverView,
    RescoringReceiver,
)
from .rules import Rules

# The runner plays a sender's teams in the order of their rules, so only recent work is reused.
_CACHED_LEVELS, _CACHED_FIRST_ROUNDS = 4, 2


class IsqaTable:
    """A batch of images, on which any number of teams can play.

    A sender's `encode_image` runs once for each image, and its `prepare` once for each image and
    level. The first drawing is made once for each image. It and its reading serve every feedback.
    """

    def __init__(self, image_ids: Sequence[str], images: Tensor, seed: int) -> None:
        self._rows = {image_id: row for row, image_id in enumerate(image_ids)}
        self._images, self._seed = images, seed
        self._encoded = LRUCache[Hashable, object](1)
        self._prepared = LRUCache[Hashable, object](_CACHED_LEVELS)
        self._first_rounds = LRUCache[Hashable, dict[Member, tuple[Move, MoveInPlay]]](
            _CACHED_FIRST_ROUNDS
        )

    @classmethod
    def load(cls, batch: ImageBatch, device: str, seed: int) -> "IsqaTable":
        """Return the table for a batch, with its images on the device."""
        return cls(batch.image_ids, images_to_tensor(batch.pixels, device), seed)

    def play(self, rules: Rules, team: Team, samples: Sequence[Sample], /) -> list[Episode]:
        """Play an episode for each sample.

        If an agent crashes, the samples are played one by one, so that the error names an episode.
        """
        try:
            return self._play(rules, team, samples)
        except PluginCrash:
            if len(samples) > 1:
                for sample in samples:
                    image = self._images[[self._rows[sample.image_id]]]
                    IsqaTable([sample.image_id], image, self._seed)._play(rules, team, [sample])
            raise

    @torch.no_grad()  # not inference_mode, under which a feedback could not turn gradients on
    def _play(self, rules: Rules, team: Team, samples: Sequence[Sample]) -> list[Episode]:
        images = self._images[[self._rows[sample.image_id] for sample in samples]]
        reads, pixels = reads_of(team["receiver"].component.provides), images[0, 0].numel()
        game = Game.start(rules, samples, images, self._seed, reads)
        budget = rules.level(1, pixels), rules.ceiling(1, pixels), rules.max_bits
        channel = rules.binary, rules.shift, rules.noise, reads
        first_round = team["sender"], rules.rounds, budget, channel
        key = first_round, tuple(sample.id for sample in samples)
        first_moves = self._first_rounds.setdefault(key, {})
        while role := game.turn:
            member, view = team[role], game.view()
            playing = [samples[row] for row in game.playing]
            act: Callable[[], Move]
            if role == "sender":
                act = partial(self._draw, member, rules, view, playing)
            elif role == "receiver":
                receiver_view = view
                act = partial(member.player.read, view)
            else:
                act = partial(_request, team, view, receiver_view, playing)
            if game.round > 1 or role == "feedback":
                move, _ = _call_agent(act, game, member, playing)
            elif member in first_moves:
                move, shared = first_moves[member]
                record(shared.entries)
            else:
                move, _ = first_moves[member] = _call_agent(act, game, member, playing)
            game.step(move, member.name)
        return game.episodes()

    def _draw(
        self, member: Member, rules: Rules, view: SenderView, samples: Sequence[Sample]
    ) -> SenderMove:
        draw = partial(draw_within_bits, member.player.draw, binary=rules.binary)
        rows = [self._rows[sample.image_id] for sample in samples]
        if supports(member.player, PreparingSender):
            level = float(rules.level(view.round, view.sent[0].numel()))
            prepared = select_rows(self._prepare(member, level), rows, len(self._images))
            view = replace(view, prepared=prepared)
        if view.round > 1:
            return draw(view)
        # No box has been requested yet, so the questions about one image get the same drawing.
        distinct = list(dict.fromkeys(rows))
        drawing = draw(select_rows(view, [rows.index(row) for row in distinct], len(rows)))
        return select_rows(drawing, [distinct.index(row) for row in rows], len(distinct))

    # `cachedmethod` would put the table in a reference cycle, which keeps its tensors in memory.
    def _prepare(self, member: Member, level: float) -> object:
        if (member, level) not in self._prepared:
            levels = self._images.new_full([len(self._images)], level)
            encoded = [self._encode(member)] if supports(member.player, EncodingSender) else []
            prepared = member.player.prepare(self._images.clone(), levels, *encoded)
            self._prepared[member, level] = prepared
        return self._prepared[member, level]

    def _encode(self, member: Member) -> object:
        if member not in self._encoded:
            self._encoded[member] = member.player.encode_image(self._images.clone())
        return self._encoded[member]


def feedback_view(
    view: FeedbackView, receiver: Receiver, seen: ReceiverView, truth: Sequence[Sample] = ()
) -> FeedbackView:
    """Complete the referee's view with `reread` and `rescore`, from the receiver that read `seen`.

    For an oracle, `truth` holds the samples whose true boxes it gets.
    """

    def reread(canvas: Tensor, question: Sequence[str] | None = None) -> Reading:
        copied = select_rows(seen, range(len(seen.seed)), len(seen.seed))
        if question is not None:  # the receiver's state belongs to the question that it had
            copied = replace(copied, question=list(question), state=None)
        return receiver.read(replace(copied, canvas=canvas))

    view = replace(view, reread=reread)
    if supports(rescorer := receiver, RescoringReceiver):
        view = replace(view, rescore=partial(rescorer.rescore, seen, view.reading))
    return replace(view, truth=_true_boxes(truth, view.canvas.device)) if truth else view


def score_receiver(
    receiver: Member, episodes: Sequence[Episode], canvas: Tensor, rounds: int
) -> Tensor:
    """Return the receiver's score [B] on each episode's question, given this final canvas."""
    samples = [episode.sample for episode in episodes]
    view = ReceiverView(
        canvas=canvas,
        question=[sample.question for sample in samples],
        text=[""] * len(samples),
        round=rounds,
        rounds=rounds,
        seed=seeds_of([sample.id for sample in samples], canvas.device),
    )
    with receiver.answering_for(f"the batch from episode {samples[0].id}"):
        answered = zip(receiver.player.read(view).answers, samples, strict=True)
        scores = [answer_accuracy(answer, sample) for answer, sample in answered]
    return torch.tensor(scores, dtype=torch.float64)


def _request(
    team: Team, view: FeedbackView, seen: ReceiverView, samples: Sequence[Sample]
) -> Request:
    feedback: Feedback = team["feedback"].player
    truth = samples if "truth" in team["feedback"].component.requires else ()
    return feedback.request(feedback_view(view, team["receiver"].player, seen, truth))


def _true_boxes(samples: Sequence[Sample], device: torch.device) -> Request:
    count = max(len(sample.relevant) for sample in samples)
    padded = [
        [*sample.relevant, *[(0, 0, 0, 0)] * (count - len(sample.relevant))] for sample in samples
    ]
    xyxy = torch.tensor(padded, dtype=torch.float32, device=device).view(len(samples), count, 4)
    return Request(xyxy=xyxy, weight=(xyxy[..., 2] > xyxy[..., 0]).float())


def _call_agent(
    act: Callable[[], Move], game: Game, member: Member, samples: Sequence[Sample]
) -> tuple[Move, MoveInPlay]:
    """Return the agent's move and what it attached, or raise an error that names it and when."""
    rows, by_image = [sample.id for sample in samples], dict[str, list[str]]()
    if game.turn == "sender" and game.round == 1:  # it draws once for each image
        for sample in samples:
            by_image.setdefault(sample.image_id, []).append(sample.id)
    attaching = making_move(str(game.turn), f"round {game.round}", [*by_image] or rows, by_image)
    with blaming(member.component, game.where), attaching as in_play:
        try:
            return act(), in_play
        except Foul as foul:  # what it returned cannot be split by episode
            cause = str(foul)
    raise game.blame(member.name, cause)
