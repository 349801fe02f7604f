"""Training in the referential game: the cross-entropy of every round's scores."""

import random
from itertools import cycle, islice

import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench.interfaces.learning import Lesson

from .dataset import Album
from .dealing import Deal
from .referee import Referee
from .rules import Rules


def losses(lesson: Lesson[Rules, Album], rng: random.Random) -> dict[str, Tensor]:
    """A round counts by its discount, and only for the games that were still playing."""
    rules, deals = lesson.rules, _new_deals(lesson, rng)
    pixels = lesson.data.hand({rules: deals}).pixels
    referee = Referee(rules, deals, pixels, lesson.config["device"], rng.getrandbits(31))
    while seat := referee.turn:
        referee.step(lesson.move(seat, referee.view()), lesson.team[seat].name)
    answers = torch.tensor([each.answer for each in deals], device=lesson.config["device"])
    scores, playing = (torch.stack(each, -1) for each in zip(*referee.scores, strict=True))
    weights = playing * rules.discount ** torch.arange(playing.shape[1], device=playing.device)
    each = functional.cross_entropy(scores, answers[:, None].expand_as(playing), reduction="none")
    return {"pick": (each * weights).sum() / weights.sum()}


def _new_deals(lesson: Lesson[Rules, Album], rng: random.Random) -> list[Deal]:
    """Galleries are dealt anew at each step, so that a picture meets ever other distractors."""
    dealer, count = lesson.data.training_dealer(lesson.rules, rng), lesson.config["batch_size"]
    shuffled = rng.sample(dealer.galleries, len(dealer.galleries))
    targets = islice(cycle(each for gallery in shuffled for each in gallery), count)
    return [dealer.deal(each, rng) for each in targets]
