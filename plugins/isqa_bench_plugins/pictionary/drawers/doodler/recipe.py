"""Training the drawer's hand, critic and tempo on Quick, Draw! files."""

import hashlib
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from mmengine import ConfigDict
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from isqa_bench import InputError
from isqa_bench.kit import Recipe, Trained, TrainingData
from isqa_bench_plugins.common.models import MINILM, MINILM_FILES

from .artist import Artist
from .copying import copied_share
from .lessons import read_lessons, read_timed
from .points import BLANK, Example, Points, fitted
from .skills import Skills

_DEV_SHARE, _DEV_MOST = 0.1, 10  # of each word's drawings
_ALIKE = 12  # a batch comes from this many batches' worth of drawings of like length
_MUDDLED = 0.08  # of the critic's drawings
_TAKES = 2  # drawings of each word, for the card
_CANDIDATES, _TEMPERATURE = 24, 0.25
_AT_PLAY = {
    "candidates": _CANDIDATES,
    "temperature": _TEMPERATURE,
    "warm": 0.35,
    "similarity": MINILM,
}


class DoodlerRecipe(Recipe):
    network: Skills

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if config.data is None:
            raise InputError("doodler learns from Quick, Draw! files: give --data FOLDER.")
        if not 2 <= config.least <= config.most:
            raise InputError("least must be from 2 up to most.")
        if config.width < 48 or config.width % 48 or config.layers < 1:
            raise InputError("width must be a multiple of 48, and layers at least 1.")
        lessons = read_lessons(Path(config.data), config.least, config.most)
        self.timed = read_timed(Path(config.times or config.data).expanduser())
        self.words, seen = [*lessons], []
        self.train: list[Example] = []
        self.dev: list[Example] = []
        for word, own in enumerate(lessons.values()):
            held = min(_DEV_MOST, max(1, int(_DEV_SHARE * len(own))))
            self.dev += [(word, each.points) for each in own[:held]]
            self.train += [(word, each.points) for each in own[held:]]
            seen += [(word, e.fingerprint) for e in own[held:] if e.fingerprint is not None]
        self.train.sort(key=lambda each: len(each[1]))
        drawings = (points.tobytes() for _, points in (*self.dev, *self.train))
        self.training_data = TrainingData(hashlib.sha256(b"".join(drawings)).hexdigest())
        self.network = Skills(len(self.words), config.width, config.layers, len(seen))
        self.network.seen[:] = torch.tensor(seen).reshape(-1, 2)
        self.network.tempo.fit([each.strokes for each in self.timed])

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        size, noise = self.config.batch_size, np.random.default_rng(rng.getrandbits(64))
        span = _ALIKE * size
        start = rng.randrange(1 - span, len(self.train))
        alike = rng.choices(self.train[max(start, 0) : start + span], k=size)
        judged = [
            (len(self.words), _muddled(points, noise))
            if rng.random() < _MUDDLED
            else (word, points)
            for word, points in rng.choices(self.train, k=max(2, size // 2))
        ]
        with self.autocast():
            fits = self._likelihoods([(word, _varied(each, noise)) for word, each in alike])
            named = self.network.critic([_varied(each, noise) for _, each in judged])
        words = torch.tensor([word for word, _ in judged], device=self.device)
        return {
            "strokes": -fits.sum() / sum(len(each) + 1 for _, each in alike),
            "words": functional.cross_entropy(named, words, label_smoothing=0.05) / 4,
        }

    def _likelihoods(self, examples: Sequence[Example]) -> Tensor:
        words, drawings = zip(*examples, strict=True)
        points = pad_sequence([*map(torch.as_tensor, drawings)], batch_first=True)
        given = torch.tensor(words), points, torch.tensor([*map(len, drawings)])
        return self.network.hand(*(each.to(self.device) for each in given))

    def evaluate(self) -> dict[str, float]:
        parts = [self.dev[start : start + 100] for start in range(0, len(self.dev), 100)]
        fit = sum(float(self._likelihoods(each).sum()) for each in parts)
        said = torch.cat([self.network.critic([e for _, e in part]).argmax(1) for part in parts])
        artist = Artist(self.network, self.words, _CANDIDATES, _TEMPERATURE)
        own = [
            (number, artist.ending(word, BLANK, (), number, take))
            for word, number in artist.words.items()
            for take in range(_TAKES)
        ]
        return {
            "Dev nats a point": -fit / sum(len(each) + 1 for _, each in self.dev),
            "Share of dev drawings that its critic names": float(
                np.mean(said.cpu().numpy() == [word for word, _ in self.dev])
            ),
            f"Share of {len(own)} of its drawings that are nearer a training drawing than the "
            "nearest 1% of dev drawings are": copied_share(own, self.dev, self.train),
        }

    def describe(self) -> Trained:
        config = self.config
        sizes = {"words": self.words, "width": config.width, "layers": config.layers}
        return Trained(
            kind="drawer",
            target=f"{__package__}.drawer:Doodler",
            summary="Draws with a generative model of people's strokes, and answers wrong guesses.",
            trained_on=f"{len(self.train):,} drawings of {len(self.words):,} words, and the pen "
            f"speeds of {len(self.timed):,} drawings, in the format of Quick, Draw!",
            params={**sizes, "seen": len(self.network.seen), **_AT_PLAY},
            settable=tuple(_AT_PLAY),
            downloads={"similarity": MINILM_FILES},
            limits="It composes a scene for any other word. Quick, Draw!'s drawings are by its "
            "players, and are published by Google Creative Lab under CC BY 4.0.",
        )


def _varied(points: Points, rng: np.random.Generator) -> Points:
    """A little stretched, turned and sheared."""
    change = np.eye(3, dtype=np.float32)
    change[:2, :2] += rng.uniform(-1, 1, (2, 2)) * [[0.15, 0.07], [0.07, 0.15]]
    varied = fitted(points @ change)
    varied[:, :2] = varied[:, :2] * rng.uniform(0.94, 1.04) + rng.uniform(-0.03, 0.03, 2)
    return varied


def _muddled(points: Points, rng: np.random.Generator) -> Points:
    """As a hand that loses its place would draw it."""
    slips = rng.normal(size=(len(points), 2)) * (0.05 + 0.3 * points[:, 2:])
    return points + np.pad(slips.cumsum(0), ((0, 0), (0, 1))).astype(np.float32)
