"""Train the doodler's decoder, classifier and timing model on Quick, Draw! files."""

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

from .data import (
    BLANK,
    Example,
    Points,
    normalise_points,
    read_timed_drawings,
    read_training_drawings,
)
from .decoder import HEAD_WIDTH
from .evaluation import copied_share
from .model import DoodlerModel, Sampler

_DEV_SHARE, _MAX_DEV = 0.1, 10  # of each word's drawings
_BUCKET_BATCHES = 12  # a batch comes from a bucket of similar lengths, this many batches large
_CORRUPTED_SHARE = 0.08  # of the classifier's inputs
_EVAL_BATCH_SIZE = 100
_EVAL_ATTEMPTS = 2  # drawings of each word that are generated for the model card
_CANDIDATES, _TEMPERATURE = 24, 0.25
_INFERENCE_PARAMS = {
    "candidates": _CANDIDATES,
    "temperature": _TEMPERATURE,
    "warm": 0.35,
    "similarity": MINILM,
}


class DoodlerRecipe(Recipe):
    """Fits the timing model at once, and trains the decoder and the classifier side by side."""

    network: DoodlerModel

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        _check_config(config)
        by_word = read_training_drawings(Path(config.data), config.least, config.most)
        self.timed = read_timed_drawings(Path(config.times or config.data).expanduser())
        self.words, seen = list(by_word), []
        self.train: list[Example] = []
        self.dev: list[Example] = []
        for word_id, drawings in enumerate(by_word.values()):
            dev_size = min(_MAX_DEV, max(1, int(_DEV_SHARE * len(drawings))))
            self.dev += [(word_id, drawing.points) for drawing in drawings[:dev_size]]
            for drawing in drawings[dev_size:]:
                self.train.append((word_id, drawing.points))
                if drawing.fingerprint is not None:
                    seen.append((word_id, drawing.fingerprint))
        self.train.sort(key=lambda example: len(example[1]))
        content = b"".join(points.tobytes() for _, points in (*self.dev, *self.train))
        self.training_data = TrainingData(hashlib.sha256(content).hexdigest())
        self.network = DoodlerModel(len(self.words), config.width, config.layers, len(seen))
        self.network.seen[:] = torch.tensor(seen).reshape(-1, 2)
        self.network.tempo.fit([drawing.strokes for drawing in self.timed])

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        batch_size, noise = self.config.batch_size, np.random.default_rng(rng.getrandbits(64))
        bucket_size = _BUCKET_BATCHES * batch_size
        start = rng.randrange(1 - bucket_size, len(self.train))
        decoder_batch = rng.choices(self.train[max(start, 0) : start + bucket_size], k=batch_size)
        classifier_batch = []
        for word_id, points in rng.choices(self.train, k=max(2, batch_size // 2)):
            if rng.random() < _CORRUPTED_SHARE:
                word_id, points = len(self.words), _corrupt(points, noise)
            classifier_batch.append((word_id, points))

        with self.autocast():
            augmented = [(word_id, _augment(points, noise)) for word_id, points in decoder_batch]
            log_likelihoods = self._log_likelihoods(augmented)
            logits = self.network.critic(
                [_augment(points, noise) for _, points in classifier_batch]
            )
        labels = torch.tensor([word_id for word_id, _ in classifier_batch], device=self.device)
        return {
            "strokes": -log_likelihoods.sum() / _token_count(decoder_batch),
            "words": functional.cross_entropy(logits, labels, label_smoothing=0.05) / 4,
        }

    def _log_likelihoods(self, examples: Sequence[Example]) -> Tensor:
        word_ids, drawings = zip(*examples, strict=True)
        points = pad_sequence(list(map(torch.as_tensor, drawings)), batch_first=True)
        inputs = torch.tensor(word_ids), points, torch.tensor(list(map(len, drawings)))
        return self.network.hand(*(tensor.to(self.device) for tensor in inputs))

    def evaluate(self) -> dict[str, float]:
        log_likelihood, correct = 0.0, 0
        for start in range(0, len(self.dev), _EVAL_BATCH_SIZE):
            batch = self.dev[start : start + _EVAL_BATCH_SIZE]
            word_ids, drawings = zip(*batch, strict=True)
            log_likelihood += float(self._log_likelihoods(batch).sum())
            correct += int(
                (self.network.critic(drawings).argmax(1).cpu().numpy() == word_ids).sum()
            )
        sampler = Sampler(self.network, self.words, _CANDIDATES, _TEMPERATURE)
        generated = [
            (word_id, sampler.best_continuation(word, BLANK, (), (word_id, attempt)))
            for word, word_id in sampler.word_ids.items()
            for attempt in range(_EVAL_ATTEMPTS)
        ]
        return {
            "Dev negative log-likelihood, in nats a point": -log_likelihood
            / _token_count(self.dev),
            "Dev accuracy of its classifier": correct / len(self.dev),
            f"Share of {len(generated)} of its drawings that are nearer a training drawing than "
            "the nearest 1% of dev drawings are": copied_share(generated, self.dev, self.train),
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
            params={**sizes, "seen": len(self.network.seen), **_INFERENCE_PARAMS},
            settable=tuple(_INFERENCE_PARAMS),
            downloads={"similarity": MINILM_FILES},
            limits="It composes a scene for any other word. Quick, Draw!'s drawings are by its "
            "players, and are published by Google Creative Lab under CC BY 4.0.",
        )


def _check_config(config: ConfigDict) -> None:
    if config.data is None:
        raise InputError("doodler learns from Quick, Draw! files: give --data FOLDER.")
    if not 2 <= config.least <= config.most:
        raise InputError("least must be from 2 up to most.")
    if config.width < HEAD_WIDTH or config.width % HEAD_WIDTH or config.layers < 1:
        raise InputError(f"width must be a multiple of {HEAD_WIDTH}, and layers at least 1.")


def _token_count(examples: Sequence[Example]) -> int:
    """Count the decoder's predictions: each point, and each drawing's end."""
    return sum(len(points) + 1 for _, points in examples)


def _augment(points: Points, rng: np.random.Generator) -> Points:
    """Apply a small random affine transformation."""
    transform = np.eye(3, dtype=np.float32)
    transform[:2, :2] += rng.uniform(-1, 1, (2, 2)) * [[0.15, 0.07], [0.07, 0.15]]
    result = normalise_points(points @ transform)
    result[:, :2] = result[:, :2] * rng.uniform(0.94, 1.04) + rng.uniform(-0.03, 0.03, 2)
    return result


def _corrupt(points: Points, rng: np.random.Generator) -> Points:
    """Add a random walk that jumps between strokes, like a decoder that has lost its place."""
    steps = rng.normal(size=(len(points), 2)) * (0.05 + 0.3 * points[:, 2:])
    return points + np.pad(steps.cumsum(0), ((0, 0), (0, 1))).astype(np.float32)
