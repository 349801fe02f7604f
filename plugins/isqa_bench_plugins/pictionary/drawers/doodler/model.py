"""The doodler's model, with its classifier and timing model, and best-of-N sampling from it."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import logsumexp
from torch import Tensor, nn

from isqa_bench.pictionary import Stroke
from isqa_bench_plugins.pictionary.datasets.quickdraw import canonical_word

from .data import BLANK, Line, Points, render, simplify
from .decoder import StrokeDecoder

_IMAGE_SIDE = 48
_CHANNELS = (32, 64, 64, 128, 128, 192)
_MIN_SECONDS, _MAX_SECONDS = 0.02, 15.0  # a recorded time outside these is a glitch or a break
_WRONG_GUESS_LOG_WEIGHT = np.log(10)  # a word that was guessed wrongly counts tenfold as a rival
_MIN_GAIN = 0.5  # the log-odds that an addition to a drawing must gain


class DoodlerModel(nn.Module):
    """Everything that the doodler learns. The attributes' names are keys of the stored weights.

    `hand` is the stroke decoder, `critic` the classifier and `tempo` the timing model. `seen` has
    the word index and the fingerprint of each training drawing in the metrics' reference half.
    """

    seen: Tensor

    def __init__(self, words: int, width: int, layers: int, seen: int) -> None:
        super().__init__()
        self.hand = StrokeDecoder(words, width, layers)
        self.critic = SketchClassifier(words)
        self.tempo = TimingModel()
        self.register_buffer("seen", torch.zeros(seen, 2, dtype=torch.int64))


class SketchClassifier(nn.Module):
    """A small CNN that names a finished drawing. An extra last class is for incoherent strokes."""

    def __init__(self, words: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise((1, *_CHANNELS)):
            kernel = 5 if inputs == 1 else 3
            stride = 1 if inputs == outputs else 2
            layers += [
                nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
                nn.BatchNorm2d(outputs),
                nn.ReLU(inplace=True),
            ]
        self.see = nn.Sequential(*layers)  # the backbone
        self.name = nn.Linear(_CHANNELS[-1], words + 1)  # the head

    def forward(self, drawings: Sequence[Points]) -> Tensor:
        """Return the log-probabilities [B,words+1]."""
        images = [np.asarray(render(points, 2 * _IMAGE_SIDE, 2).reduce(2)) for points in drawings]
        pixels = torch.as_tensor(np.stack(images))[..., None] / 255
        features = self.see(pixels.permute(0, 3, 1, 2).to(self.name.weight.device))
        return self.name(features.mean((2, 3))).float().log_softmax(-1)


class TimingModel(nn.Module):
    """A log-normal regression of how long people take over a stroke and the pause before it.

    Its inputs are a line's length, its corners and the pen's travel to it. Each drawing also has a
    random effect, its pace, since some people are faster than others.
    """

    weights: Tensor  # [2,4]: the coefficients for a stroke's duration, and for its pause
    spreads: Tensor  # [3]: the standard deviations of those two, and of the pace

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(2, 4, dtype=torch.float64))
        self.register_buffer("spreads", torch.zeros(3, dtype=torch.float64))

    def fit(self, drawings: Sequence[Sequence[Stroke]]) -> None:
        """Fit the model by least squares to drawings that have times."""
        simplified = ([simplify(stroke.points) for stroke in drawing] for drawing in drawings)
        features = np.concatenate([_timing_features(lines) for lines in simplified])
        strokes = [stroke for drawing in drawings for stroke in drawing]
        seconds = np.array([[np.asarray(stroke.times)[-1], stroke.pause] for stroke in strokes])
        valid = (seconds > _MIN_SECONDS) & (seconds < _MAX_SECONDS)
        residuals = np.zeros(seconds.shape)
        for column, rows in enumerate(valid.T):
            targets = np.log(seconds[rows, column])
            weights = np.linalg.lstsq(features[rows], targets, rcond=None)[0]
            residuals[rows, column] = targets - features[rows] @ weights
            self.weights[column] = torch.as_tensor(weights)

        # The pace's variance is the covariance of two residuals from the same drawing.
        drawing_ids = np.repeat(np.arange(len(drawings)), list(map(len, drawings)))
        sums, squares, counts = (
            np.bincount(drawing_ids, values.sum(1)) for values in (residuals, residuals**2, valid)
        )
        pace_variance = max(0, (sums**2 - squares).sum() / max(1, (counts * (counts - 1)).sum()))
        variances = (residuals**2).sum(0) / valid.sum(0).clip(1) - pace_variance
        self.spreads[:] = torch.tensor([*variances, pace_variance]).clamp(min=0).sqrt()

    def sample_pace(self, rng: np.random.Generator) -> float:
        """Sample one drawing's offset to its log-durations."""
        return rng.normal(0, float(self.spreads[2]))

    def sample_strokes(
        self, lines: Sequence[Line], pace: float, rng: np.random.Generator
    ) -> list[Stroke]:
        """Turn lines into strokes, with sampled durations and pauses."""
        noise = rng.normal(0, self.spreads[:2].cpu().numpy(), (len(lines), 2))
        log_seconds = _timing_features(lines) @ self.weights.cpu().numpy().T + noise + pace
        seconds, strokes = np.exp(log_seconds).clip(0, _MAX_SECONDS), []
        for line, (duration, pause) in zip(lines, seconds, strict=True):
            travelled = np.concatenate([[0], _segment_lengths(line).cumsum()])
            strokes.append(Stroke(line, duration * travelled / max(travelled[-1], 1), pause))
        return strokes


def _segment_lengths(line: Line) -> NDArray[np.float64]:
    return np.hypot(*np.diff(line, axis=0).T)


def _timing_features(lines: Sequence[Line]) -> NDArray[np.float64]:
    pen_positions = [lines[0][0], *(line[-1] for line in lines[:-1])]
    sizes = [
        [_segment_lengths(line).sum(), len(line), np.hypot(*(line[0] - pen))]
        for line, pen in zip(lines, pen_positions, strict=True)
    ]
    return np.column_stack([np.ones(len(lines)), np.log1p(sizes)])


class Sampler:
    """Samples `candidates` continuations of a drawing, and keeps the one the classifier prefers."""

    def __init__(
        self, model: DoodlerModel, words: Sequence[str], candidates: int, temperature: float
    ) -> None:
        self.model, self._candidates, self._temperature = model, candidates, temperature
        self.word_ids = {word: index for index, word in enumerate(words)}
        # The episodes of a sweep ask for many of the same drawings.
        self._cached_candidates = lru_cache(maxsize=2048)(self._sample_candidates)

    def best_continuation(
        self, word: str, prefix: Points, wrong_guesses: Iterable[str], seed: tuple[int, ...]
    ) -> Points:
        """Return the strokes that best separate the word from the others, above all wrong guesses.

        The result is empty if no continuation is clearly better than the prefix alone.
        """
        word_id = self.word_ids[word]
        continuations, log_probs = self._cached_candidates(word_id, prefix.tobytes(), seed)
        wrong_ids = {self.word_ids.get(canonical_word(guess), word_id) for guess in wrong_guesses}
        scores = _log_odds(log_probs, word_id, wrong_ids)
        scores[0] += _MIN_GAIN if len(prefix) else -np.inf
        return continuations[scores.argmax()]

    @torch.no_grad()
    def _sample_candidates(
        self, word_id: int, prefix_bytes: bytes, seed: tuple[int, ...]
    ) -> tuple[list[Points], NDArray[np.float32]]:
        """Return continuations, the first of them empty, and the classifier's output for each."""
        prefix = np.frombuffer(prefix_bytes, np.float32).reshape(-1, 3)
        rng = np.random.default_rng(seed)
        samples = self.model.hand.sample(word_id, prefix, self._candidates, self._temperature, rng)
        drawings = [np.vstack([prefix, sample]) for sample in samples]
        # A blank canvas cannot be classified, so a placeholder stands in for it.
        unchanged = prefix if len(prefix) else samples[0]
        return [BLANK, *samples], self.model.critic([unchanged, *drawings]).cpu().numpy()


def _log_odds(
    log_probs: NDArray[np.float32], word_id: int, wrong_ids: Collection[int]
) -> NDArray[np.float32]:
    """Return each drawing's log-odds of the word against the others, wrong guesses weighted up."""
    is_wrong = np.isin(np.arange(log_probs.shape[1]), list(wrong_ids))
    rivals = log_probs + _WRONG_GUESS_LOG_WEIGHT * is_wrong
    return np.asarray(log_probs[:, word_id] - logsumexp(np.delete(rivals, word_id, 1), axis=1))
