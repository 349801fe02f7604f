"""The Modular Co-Attention Network of Yu et al. (2019), as an encoder and a decoder.

It has two forms. `paper` is the published one: it projects a region's raw features, and normalises
after each sub-layer. `scaled` normalises before each, and first scales the features to unit RMS.
That makes a region's gradient orthogonal to its own features, which hides it from Grad-CAM (Eq. 7).
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from isqa_bench import InputError, Regions
from isqa_bench_plugins.isqa.tokens import tokenize

from .grounding import Grounding

_PAD, _UNKNOWN = 0, 1
_FORMS = ("paper", "scaled")
_INITIAL_BIAS = 6.0
_OCTAVES = 4
_BOX_CODE = 6 * (1 + 2 * _OCTAVES) + 1


class EncodedQuestions(NamedTuple):
    """Each question's word states, which of them are not padding, and the classes that it names."""

    states: Tensor
    valid: Tensor
    classes: Tensor


class _Attention(nn.Module):
    """Multi-head attention with a residual connection and layer normalisation."""

    def __init__(self, width: int, heads: int, dropout: float, paper: bool) -> None:
        super().__init__()
        self.heads, self.drop, self.paper = heads, nn.Dropout(dropout), paper
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.out, self.norm = nn.Linear(width, width), nn.LayerNorm(width)

    def forward(
        self, states: Tensor, context: Tensor | None, valid: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        """Attend to the valid rows of `context`, or to `states` themselves."""
        normed = states if self.paper else self.norm(states)
        key, value = self.key_value(normed if context is None else context).chunk(2, -1)
        query, key, value = (
            projection.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for projection in (self.query(normed), key, value)
        )
        scores = query @ key.mT / math.sqrt(query.shape[-1])
        scores = scores if bias is None else scores + bias
        mixed = self.drop(masked_softmax(scores, valid[:, None, None])) @ value
        states = states + self.drop(self.out(mixed.transpose(1, 2).flatten(2)))
        return self.norm(states) if self.paper else states


def masked_softmax(scores: Tensor, valid: Tensor) -> Tensor:
    """Return the softmax over the valid scores, which is all zeros and not NaN if none is."""
    return scores.masked_fill(~valid, -1e4).softmax(-1) * valid


def _mlp(inputs: int, hidden: int, outputs: int, paper: bool) -> nn.Sequential:
    first = nn.Identity() if paper else nn.LayerNorm(inputs)
    return nn.Sequential(first, nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class _Layer(nn.Module):
    """Self-attention, then for regions attention guided by the question, then a feed-forward."""

    def __init__(
        self, width: int, heads: int, feed: int, dropout: float, paper: bool, guided: bool
    ) -> None:
        super().__init__()
        self.own = _Attention(width, heads, dropout, paper)
        self.guided = _Attention(width, heads, dropout, paper) if guided else None
        self.feed, self.drop = _mlp(width, feed * width, width, paper), nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width) if paper else nn.Identity()

    def forward(
        self, states: Tensor, valid: Tensor, *question: Tensor, bias: Tensor | None = None
    ) -> Tensor:
        states = self.own(states, None, valid, bias)
        if self.guided is not None:
            states = self.guided(states, *question)
        return self.norm(states + self.drop(self.feed(states)))


class _AttentionPool(nn.Module):
    """Reduces a sequence to one vector by learned attention, and returns the logits too."""

    def __init__(self, width: int, paper: bool) -> None:
        super().__init__()
        self.score, self.merge = _mlp(width, width, 1, paper), nn.Linear(width, 2 * width)

    def forward(self, states: Tensor, valid: Tensor) -> tuple[Tensor, Tensor]:
        scores = self.score(states)[..., 0]
        return self.merge((masked_softmax(scores, valid)[..., None] * states).sum(1)), scores


class _RelativePositionBias(nn.Module):
    """Biases each head of the regions' self-attention towards one spatial offset.

    The offsets start evenly spread on a circle. They and the bias's strength are learned.
    """

    def __init__(self, heads: int, reach: float) -> None:
        super().__init__()
        angles = torch.arange(heads) * 2 * math.pi / heads
        self.reach = reach
        self.offsets = nn.Parameter(torch.stack([angles.cos(), angles.sin()], 1))
        self.pull = nn.Parameter(torch.full([heads, 1, 1], _INITIAL_BIAS))

    def forward(self, centres: Tensor) -> Tensor:
        """Return the bias [B,heads,R,R] on the scores, from centres[B,R,2] in image widths."""
        offsets = (centres[:, None, None] - centres[:, None, :, None]) / self.reach
        distances = (offsets - self.offsets[:, None, None]).square().sum(-1)
        return self.pull * (-2 * distances).exp()


class Mcan(nn.Module):
    """Predicts an answer from a question and a sketch's regions.

    The feed-forward layers are `feed` times `width` wide, and word vectors are `word_size` wide, by
    default `width`. `reach` adds a relative position bias to the regions' first layer. With
    `names`, each region is told whether it is what the question names: see `Grounding`.
    """

    def __init__(
        self,
        words: Sequence[str],
        answers: int,
        features: int,
        width: int,
        heads: int,
        layers: int,
        feed: int = 2,
        dropout: float = 0,
        word_size: int | None = None,
        form: str = "scaled",
        reach: float | None = None,
        names: Mapping[str, int] | None = None,
        feature_dropout: float = 0,
    ) -> None:
        super().__init__()
        if form not in _FORMS:
            raise InputError(f"form={form}: give {' or '.join(_FORMS)}.")
        self.paper = paper = form == "paper"
        layer = partial(_Layer, width, heads, feed, dropout, paper)
        self.ids = {word: index for index, word in enumerate(words, start=_UNKNOWN + 1)}
        self.embed = nn.Embedding(len(words) + 2, word_size or width)
        nn.init.zeros_(self.embed.weight[_UNKNOWN])
        self.lstm = nn.LSTM(word_size or width, width, batch_first=True)
        self.encoder = nn.ModuleList(layer(guided=False) for _ in range(layers))
        self.question_norm = nn.Identity() if paper else nn.LayerNorm(width)
        self.project, self.place = nn.Linear(features, width), nn.Linear(_BOX_CODE, width)
        self.decoder = nn.ModuleList(layer(guided=True) for _ in range(layers))
        self.neighbours = _RelativePositionBias(heads, reach) if reach else None
        self.grounding = Grounding(names, features, width) if names else None
        self.forget = nn.Dropout(feature_dropout)
        self.pool_question = _AttentionPool(width, paper)
        self.pool_regions = _AttentionPool(width, paper)
        self.classify = (
            nn.Sequential(nn.LayerNorm(2 * width), nn.Linear(2 * width, answers))
            if paper
            else _mlp(2 * width, 2 * width, answers, paper)
        )
        nn.init.constant_(self.classify[-1].get_parameter("bias"), -math.log(answers))

    def encode(self, questions: Sequence[str]) -> EncodedQuestions:
        """Encode the questions with an LSTM and self-attention (Eq. 6a)."""
        unique = {question: row for row, question in enumerate(dict.fromkeys(questions))}
        rows = [[self.ids.get(word, _UNKNOWN) for word in tokenize(text)] for text in unique]
        length = max(1, *map(len, rows))
        padded = [row + [_PAD] * (length - len(row)) for row in rows]
        ids = torch.tensor(padded, device=self.embed.weight.device)
        words = self.embed(ids)
        # cuDNN's LSTM has no backward pass in eval mode, and only training needs one here.
        with torch.set_grad_enabled(self.training and torch.is_grad_enabled()):
            states, valid = self.lstm(words)[0], ids != _PAD
        if words.shape == states.shape:
            states = words + states
        for layer in self.encoder:
            states = layer(states, valid)
        index = [unique[question] for question in questions]
        classes = ids.new_tensor(
            [self.grounding.named_classes(text) if self.grounding else [] for text in unique]
        )
        return EncodedQuestions(self.question_norm(states)[index], valid[index], classes[index])

    def forward(
        self, questions: Sequence[str] | EncodedQuestions, regions: Regions, size: Sequence[int]
    ) -> tuple[Tensor, Tensor]:
        """Fuse the question and the regions by co-attention (Eq. 6c).

        Return the answers' logits [B,A], and the logits [B,R] of the attention over the regions.
        """
        if not isinstance(questions, EncodedQuestions):
            questions = self.encode(questions)
        question = questions.states, questions.valid
        features = regions.features
        if not self.paper:
            features = functional.rms_norm(features, features.shape[-1:], eps=1e-6)
        states = self.project(self.forget(features)) + self.place(_box_code(regions, size))
        if self.grounding:
            states = states + self.grounding(questions.classes, regions, size)
        centres = (regions.xyxy[..., :2] + regions.xyxy[..., 2:]) / (2 * size[1])
        bias = self.neighbours(centres) if self.neighbours else None
        for layer in self.decoder:
            states, bias = layer(states, regions.valid, *question, bias=bias), None
        pooled_regions, attention = self.pool_regions(states, regions.valid)
        pooled_question, _ = self.pool_question(*question)
        return self.classify(pooled_regions + pooled_question).float(), attention.float()


def _box_code(regions: Regions, size: Sequence[int]) -> Tensor:
    """Encode each region's position, size and confidence, which the published MCAN does not get."""
    height, width = size
    corners = regions.xyxy / regions.xyxy.new_tensor([width, height, width, height])
    sides = corners[..., 2:] - corners[..., :2]
    centre = corners[..., 2:] + corners[..., :2] - 1
    summary = torch.stack([sides.amax(-1), sides.prod(-1).clamp_min(0).sqrt()], -1)
    plain = torch.cat([centre, 4 * torch.cat([sides, summary], -1) - 1], -1)
    octaves = 2 ** torch.arange(_OCTAVES, device=plain.device)
    angles = (plain[..., None] * octaves * math.pi / 2).flatten(-2)
    return torch.cat([3 * plain, angles.sin(), angles.cos(), regions.confidence[..., None]], -1)
