"""Training a team in the referential game, by the cross-entropy of every round's scores."""

import random
from itertools import chain, cycle, islice
from statistics import fmean

import torch
from torch import Tensor
from torch.nn import functional

from isqa_bench.channel.rules import reads_of
from isqa_bench.interfaces.learning import Lesson

from .dataset import ReferentialDataset
from .galleries import Trial
from .referee import Referee
from .rules import Rules


def losses(
    referee_class: type[Referee], lesson: Lesson[Rules, ReferentialDataset], rng: random.Random
) -> dict[str, Tensor]:
    """Play one batch, and return the loss `pick`.

    Each round is weighted by its discount, and counts only for the episodes still playing.
    """
    rules, device, trials = lesson.rules, lesson.config["device"], _sample_trials(lesson, rng)
    pixels = lesson.data.load_pixels(trials)
    reads = reads_of(lesson.team["picker"].component.provides)
    referee = referee_class(rules, trials, pixels, device, rng.getrandbits(31), reads)
    while role := referee.turn:
        referee.step(lesson.move(role, referee.view()), lesson.team[role].name)
    scores, playing = (torch.stack(rounds, -1) for rounds in zip(*referee.scores, strict=True))
    answers = torch.tensor([trial.answer for trial in trials], device=device)
    loss = functional.cross_entropy(scores, answers[:, None].expand_as(playing), reduction="none")
    weights = playing * rules.discount ** torch.arange(playing.shape[1], device=playing.device)
    lesson.log("reward", fmean(episode.reward for episode in referee.episodes()))
    return {"pick": (loss * weights).sum() / weights.sum()}


def _sample_trials(lesson: Lesson[Rules, ReferentialDataset], rng: random.Random) -> list[Trial]:
    """Sample a batch from new galleries, so that a picture meets other distractors at each step."""
    sampler = lesson.data.training_sampler(lesson.rules, rng)
    galleries = rng.sample(sampler.galleries, len(sampler.galleries))
    targets = islice(cycle(chain.from_iterable(galleries)), lesson.config["batch_size"])
    return [sampler.sample(target, rng) for target in targets]
