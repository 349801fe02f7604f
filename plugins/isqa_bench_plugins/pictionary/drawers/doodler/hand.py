"""A transformer that gives the next point of a drawing of a word."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .points import LONGEST, Points

# The next move is one of a mixture: a step of the line, the start of a new stroke, or the end.
_STEPS, _STARTS = 20, 12
_MOVES = _STEPS + _STARTS
_OCTAVES, _HEAD = 6, 48
_FINEST = 0.004  # the least spread of a move, which is half a pixel

Memory = tuple[Tensor, Tensor]  # a layer's keys and values so far


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width, bias=False))
        self.merge = nn.Linear(width, width, bias=False)
        self.think = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 3 * width),
            nn.ReLU(inplace=True),
            nn.Linear(3 * width, width, bias=False),
        )

    def forward(self, tokens: Tensor, before: Memory | None) -> tuple[Tensor, Memory]:
        """After `before` comes only one token."""
        heads = self.mix(tokens).unflatten(-1, (3, -1, _HEAD))
        query, key, value = (each.transpose(1, 2) for each in heads.unbind(2))
        if before:
            key, value = torch.cat([before[0], key], 2), torch.cat([before[1], value], 2)
        # On a CPU, torch's fused attention takes three times as long over such short rows.
        later = query.new_full((query.shape[2],) * 2, -math.inf).triu(1)
        found = (query / _HEAD**0.5 @ key.transpose(2, 3) + later).softmax(-1) @ value
        tokens = tokens + self.merge(found.transpose(1, 2).flatten(2))
        return tokens + self.think(tokens), (key, value)


class Hand(nn.Module):
    """It sees where each point is, and not only how it moved, so parts land on one another."""

    def __init__(self, words: int, width: int, layers: int) -> None:
        super().__init__()
        self.word, self.place = nn.Embedding(words, width), nn.Embedding(LONGEST + 1, width)
        nn.init.normal_(self.word.weight, std=0.3)
        nn.init.normal_(self.place.weight, std=0.05)
        self.point = nn.Linear(4 * _OCTAVES + 11, width)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(layers))
        self.norm, self.move = nn.LayerNorm(width), nn.Linear(width, 6 * _MOVES + 1)

    def forward(self, words: Tensor, points: Tensor, lengths: Tensor) -> Tensor:
        """The log-likelihood [B,N+1] of each of padded points [B,N,3], and then of the end."""
        before, following = (
            functional.pad(points, (0, 0, 1, 0)),
            functional.pad(points, (0, 0, 0, 1)),
        )
        states, _ = self._read(words, _features(before), 0, None)
        logits, means, spreads, shears = self._mixture(states, before)
        x, y = ((following[..., None, :2] - means) / spreads).unbind(-1)
        fit = -(x**2 + (y - shears * x) ** 2) / 2 - spreads.prod(-1).log() - math.log(2 * math.pi)
        starts = torch.arange(_MOVES, device=points.device) >= _STEPS
        chances = logits.log_softmax(-1)
        moves = (chances[..., :-1] + fit).masked_fill(starts != following[..., 2:].bool(), -1e4)
        left = lengths[:, None] - torch.arange(before.shape[1], device=points.device)
        return torch.where(left > 0, moves.logsumexp(-1), chances[..., -1] * (left == 0))

    @torch.no_grad()
    def endings(
        self, word: int, drawn: Points, count: int, temperature: float, rng: np.random.Generator
    ) -> list[Points]:
        """Ways to go on from `drawn` with at least one more stroke. None if it is too long."""
        if len(drawn) + 2 > LONGEST:
            return []
        device = self.word.weight.device
        path = torch.zeros(count, LONGEST + 1, 3, device=device)
        path[:, 1 : len(drawn) + 1] = torch.tensor(drawn)
        words, rows = torch.tensor([word], device=device), torch.arange(count, device=device)
        states, memories = self._read(words, _features(path[:1, : len(drawn) + 1]), 0, None)
        states, kept = states[:, -1].expand(count, -1), torch.zeros_like(rows)
        endings = []
        for place in range(len(drawn), LONGEST):
            moves = self._sample(states, path[rows, place], place == len(drawn), temperature, rng)
            going = moves[:, 2] >= 0
            path[rows, place + 1] = moves
            endings += [*path[rows[~going], len(drawn) + 1 : place + 1].cpu().numpy()]
            if not len(rows := rows[going]):
                break
            if place == len(drawn) or not going.all():
                memories = [(key[kept[going]], value[kept[going]]) for key, value in memories]
            latest = _features(path[rows, : place + 2], last=True)
            states, memories = self._read(words, latest, place + 1, memories)
            states, kept = states[:, 0], torch.arange(len(rows), device=device)
        return [*endings, *path[rows, len(drawn) + 1 :].cpu().numpy()]

    def _read(
        self, words: Tensor, features: Tensor, first: int, before: Sequence[Memory] | None
    ) -> tuple[Tensor, list[Memory]]:
        places = self.place.weight[first : first + features.shape[1]]
        tokens, memories = self.point(features), []
        tokens = tokens + (self.word(words)[:, None] + places).to(tokens.dtype)
        for layer, block in enumerate(self.blocks):
            tokens, memory = block(tokens, before[layer] if before else None)
            memories.append(memory)
        return self.norm(tokens), memories

    def _mixture(self, states: Tensor, pen: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """A step is from the pen, and a new stroke may be anywhere."""
        found = self.move(states).float()
        logits, shapes = found[..., : _MOVES + 1], found[..., _MOVES + 1 :].unflatten(-1, (-1, 5))
        steps, starts = shapes[..., :2].split([_STEPS, _STARTS], -2)
        means = torch.cat([pen[..., None, :2] + steps / 4, starts / 2], -2)
        return logits, means, _FINEST + (shapes[..., 2:4] - 2.5).exp(), shapes[..., 4]

    def _sample(
        self, states: Tensor, pen: Tensor, lifted: bool, heat: float, rng: np.random.Generator
    ) -> Tensor:
        """A point for each row, whose third number is -1 at the end.

        Whether the pen steps, lifts or stops is left as people have it. A low `heat` only steadies
        where it goes.
        """
        logits, means, spreads, shears = self._mixture(states, pen)
        kinds = logits.split([_STEPS, _STARTS, 1], -1)
        logits = torch.cat(
            [(e / heat**0.5).log_softmax(-1) + e.logsumexp(-1, keepdim=True) for e in kinds], -1
        )
        if lifted:
            logits[:, :_STEPS] = logits[:, -1:] = -math.inf
        picked = (logits + logits.new_tensor(rng.gumbel(size=logits.shape))).argmax(-1)
        chosen = torch.arange(len(picked)), picked.clamp(max=_MOVES - 1)
        x, y = logits.new_tensor(heat * rng.normal(size=(2, len(picked))))
        places = means[chosen] + spreads[chosen] * torch.stack([x, y + shears[chosen] * x], -1)
        kind = torch.where(picked == _MOVES, -1, (picked >= _STEPS).long())
        return torch.column_stack([places.clamp(-0.99, 0.99), kind])


def _features(path: Tensor, last: bool = False) -> Tensor:
    """Of each point, or only the last: its place, its step, and the way to its stroke's start."""
    places, begins = path[..., :2], path[..., 2:]
    order = torch.arange(path.shape[1], device=path.device)[:, None]
    starts = places.gather(1, (begins.long() * order).cummax(1).values.expand(-1, -1, 2))
    parts = places, begins, places.diff(dim=1, prepend=places[:, :1]), starts - places
    places, begins, step, home = (each[:, -1:] if last else each for each in parts)
    waves = (places[..., None] * 2 ** torch.arange(_OCTAVES, device=path.device) * 1.5).flatten(-2)
    stride, distance = step.norm(dim=-1, keepdim=True), home.norm(dim=-1, keepdim=True)
    near = [(-8 * distance).exp(), step / (stride + 0.01), (stride + 0.01).log() / 2 + 1]
    return torch.cat([waves.sin(), waves.cos(), places, 2 * begins, 3 * step, 2 * home, *near], -1)
