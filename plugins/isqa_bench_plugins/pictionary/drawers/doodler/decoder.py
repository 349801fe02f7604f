"""The stroke decoder: a causal transformer that predicts the next point of a drawing of a word.

Its output is a mixture density. A component is a step that continues the stroke, the start of a new
stroke, or the end of the drawing.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .data import MAX_POINTS, Points

HEAD_WIDTH = 48

_STEPS, _STARTS = 20, 12  # mixture components of each kind
_COMPONENTS = _STEPS + _STARTS
_OCTAVES = 6  # of a point's Fourier features
_MIN_STD = 0.004  # half a pixel

KeysValues = tuple[Tensor, Tensor]  # one layer's attention cache


class _Mixture(NamedTuple):
    """Sheared 2D Gaussians. `logits` has one more entry than they do, for the drawing's end."""

    logits: Tensor
    means: Tensor
    stds: Tensor
    shears: Tensor


class _Block(nn.Module):
    """A pre-norm transformer block. The attributes' names are keys of the stored weights."""

    def __init__(self, width: int) -> None:
        super().__init__()
        # The query, key and value projection, the output projection, and the MLP.
        self.mix = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width, bias=False))
        self.merge = nn.Linear(width, width, bias=False)
        self.think = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 3 * width),
            nn.ReLU(inplace=True),
            nn.Linear(3 * width, width, bias=False),
        )

    def forward(self, tokens: Tensor, cache: KeysValues | None) -> tuple[Tensor, KeysValues]:
        """Return the new tokens and the extended cache. With a cache, give only one token."""
        heads = self.mix(tokens).unflatten(-1, (3, -1, HEAD_WIDTH))
        query, key, value = (part.transpose(1, 2) for part in heads.unbind(2))
        if cache:
            key, value = torch.cat([cache[0], key], 2), torch.cat([cache[1], value], 2)
        # On a CPU, torch's fused attention takes three times as long over such short sequences.
        mask = query.new_full((query.shape[2],) * 2, -math.inf).triu(1)
        attended = (query / HEAD_WIDTH**0.5 @ key.transpose(2, 3) + mask).softmax(-1) @ value
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        return tokens + self.think(tokens), (key, value)


class StrokeDecoder(nn.Module):
    """One decoder for all words. It sees absolute positions, so that a drawing's parts meet."""

    def __init__(self, words: int, width: int, layers: int) -> None:
        super().__init__()
        self.word, self.place = nn.Embedding(words, width), nn.Embedding(MAX_POINTS + 1, width)
        nn.init.normal_(self.word.weight, std=0.3)
        nn.init.normal_(self.place.weight, std=0.05)
        self.point = nn.Linear(4 * _OCTAVES + 11, width)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(layers))
        self.norm, self.move = nn.LayerNorm(width), nn.Linear(width, 6 * _COMPONENTS + 1)

    def forward(self, words: Tensor, points: Tensor, lengths: Tensor) -> Tensor:
        """Return the log-likelihoods [B,N+1] of padded points [B,N,3] and of each drawing's end."""
        inputs, targets = functional.pad(points, (0, 0, 1, 0)), functional.pad(points, (0, 0, 0, 1))
        states, _ = self._encode(words, _point_features(inputs), 0, None)
        logits, means, stds, shears = self._mixture(states, inputs)
        x, y = ((targets[..., None, :2] - means) / stds).unbind(-1)
        log_densities = (
            -(x**2 + (y - shears * x) ** 2) / 2 - stds.prod(-1).log() - math.log(2 * math.pi)
        )
        is_start = torch.arange(_COMPONENTS, device=points.device) >= _STEPS
        log_weights = logits.log_softmax(-1)
        joint = log_weights[..., :-1] + log_densities
        joint = joint.masked_fill(is_start != targets[..., 2:].bool(), -1e4)
        left = lengths[:, None] - torch.arange(inputs.shape[1], device=points.device)
        return torch.where(left > 0, joint.logsumexp(-1), log_weights[..., -1] * (left == 0))

    @torch.no_grad()
    def sample(
        self, word: int, prefix: Points, count: int, temperature: float, rng: np.random.Generator
    ) -> list[Points]:
        """Sample continuations that add at least one stroke. A prefix that is too long has none."""
        start = len(prefix)
        if start + 2 > MAX_POINTS:
            return []
        device = self.word.weight.device
        paths = torch.zeros(count, MAX_POINTS + 1, 3, device=device)
        paths[:, 1 : start + 1] = torch.tensor(prefix)
        words, active = torch.tensor([word], device=device), torch.arange(count, device=device)
        # All the samples share the prefix, so it is encoded once.
        states, caches = self._encode(words, _point_features(paths[:1, : start + 1]), 0, None)
        states, cache_rows = states[:, -1].expand(count, -1), torch.zeros_like(active)
        finished: list[Points] = []
        for step in range(start, MAX_POINTS):
            points = self._sample_point(
                states, paths[active, step], step == start, temperature, rng
            )
            goes_on = points[:, 2] >= 0
            paths[active, step + 1] = points
            finished.extend(paths[active[~goes_on], start + 1 : step + 1].cpu().numpy())
            active = active[goes_on]
            if not len(active):
                break
            if step == start or not goes_on.all():
                kept = cache_rows[goes_on]
                caches = [(key[kept], value[kept]) for key, value in caches]
            features = _point_features(paths[active, : step + 2], last_only=True)
            states, caches = self._encode(words, features, step + 1, caches)
            states, cache_rows = states[:, 0], torch.arange(len(active), device=device)
        return [*finished, *paths[active, start + 1 :].cpu().numpy()]

    def _encode(
        self, words: Tensor, features: Tensor, offset: int, caches: Sequence[KeysValues] | None
    ) -> tuple[Tensor, list[KeysValues]]:
        """Return the hidden states of points from position `offset`, and each layer's cache."""
        positions = self.place.weight[offset : offset + features.shape[1]]
        tokens, new_caches = self.point(features), []
        tokens = tokens + (self.word(words)[:, None] + positions).to(tokens.dtype)
        for layer, block in enumerate(self.blocks):
            tokens, cache = block(tokens, caches[layer] if caches else None)
            new_caches.append(cache)
        return self.norm(tokens), new_caches

    def _mixture(self, states: Tensor, pen: Tensor) -> _Mixture:
        """Predict the next point. A step is relative to the pen, and a stroke's start is not."""
        outputs = self.move(states).float()
        logits = outputs[..., : _COMPONENTS + 1]
        params = outputs[..., _COMPONENTS + 1 :].unflatten(-1, (-1, 5))
        steps, starts = params[..., :2].split([_STEPS, _STARTS], -2)
        means = torch.cat([pen[..., None, :2] + steps / 4, starts / 2], -2)
        return _Mixture(logits, means, _MIN_STD + (params[..., 2:4] - 2.5).exp(), params[..., 4])

    def _sample_point(
        self,
        states: Tensor,
        pen: Tensor,
        must_start: bool,
        temperature: float,
        rng: np.random.Generator,
    ) -> Tensor:
        """Sample the next points [B,3]. The third value is -1 where a drawing ends.

        The temperature affects only where the pen goes, and not whether it steps, lifts or stops.
        """
        logits, means, stds, shears = self._mixture(states, pen)
        tempered = [
            (group / temperature**0.5).log_softmax(-1) + group.logsumexp(-1, keepdim=True)
            for group in logits.split([_STEPS, _STARTS, 1], -1)
        ]
        logits = torch.cat(tempered, -1)
        if must_start:
            logits[:, :_STEPS] = logits[:, -1:] = -math.inf
        component = (logits + logits.new_tensor(rng.gumbel(size=logits.shape))).argmax(-1)
        chosen = torch.arange(len(component)), component.clamp(max=_COMPONENTS - 1)
        x, y = logits.new_tensor(temperature * rng.normal(size=(2, len(component))))
        positions = means[chosen] + stds[chosen] * torch.stack([x, y + shears[chosen] * x], -1)
        kind = torch.where(component == _COMPONENTS, -1, (component >= _STEPS).long())
        return torch.column_stack([positions.clamp(-0.99, 0.99), kind])


def _point_features(path: Tensor, last_only: bool = False) -> Tensor:
    """Encode each point's position, its last step, and its offset to its stroke's start."""
    xy, begins = path[..., :2], path[..., 2:]
    indices = torch.arange(path.shape[1], device=path.device)[:, None]
    stroke_starts = xy.gather(1, (begins.long() * indices).cummax(1).values.expand(-1, -1, 2))
    parts = xy, begins, xy.diff(dim=1, prepend=xy[:, :1]), stroke_starts - xy
    xy, begins, step, to_start = (part[:, -1:] if last_only else part for part in parts)
    phases = (xy[..., None] * 2 ** torch.arange(_OCTAVES, device=path.device) * 1.5).flatten(-2)
    step_length, distance = step.norm(dim=-1, keepdim=True), to_start.norm(dim=-1, keepdim=True)
    features = [
        phases.sin(),
        phases.cos(),
        xy,
        2 * begins,
        3 * step,
        2 * to_start,
        (-8 * distance).exp(),
        step / (step_length + 0.01),
        (step_length + 0.01).log() / 2 + 1,
    ]
    return torch.cat(features, -1)
