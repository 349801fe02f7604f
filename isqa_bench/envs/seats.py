"""Each seat's observation and action spaces, and their translation from views and into moves.

Every action in a space is a legal move: whatever the budget cannot pay for is left out.
"""

import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
import torch
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Space
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from torch.nn import functional

from ..channel.boxes import request_map
from ..channel.messages import Drawing, Request, Strokes
from ..channel.selection import select_pixels, select_strokes
from ..channel.views import SenderView, View
from ..games.isqa.roles import FeedbackView, Reading, ReceiverView
from ..games.referential.roles import Outcome, Pick, PickerView, StrokeView

Array = NDArray[np.generic]
Observation = dict[str, Array]
Size = tuple[int, int]  # the height and the width
ViewT = TypeVar("ViewT", bound=View)

_WORDS, _VOCABULARY = 24, 4096  # of a question, each of whose words is hashed to a number from 1
_ATTENTION_CELLS = 8  # on a side of the map of attention, where the actions have no grid
_MOST_IDS = 1000


class SeatSpaces(ABC, Generic[ViewT]):
    """A seat's `observation_space` and `action_space`.

    It also turns a trained policy into an agent:

        def request(self, view):
            return self.spaces.move(self.policy(self.spaces.observe(view)), view)
    """

    def __init__(self, observations: dict[str, Space[Array]], actions: Space[object]) -> None:
        self.observation_space = Dict({**observations, "progress": _shares(1)})
        self.action_space = actions

    def observe(self, view: ViewT) -> Observation:
        """Return a view as a batch of observations. `progress` is the round over the rounds."""
        progress = torch.full([len(view.seed), 1], view.round / view.rounds)
        tensors = {**self._tensors(view), "progress": progress}
        return {
            key: _as_array(tensors[key], space) for key, space in self.observation_space.items()
        }

    def blank(self, count: int) -> Observation:
        """Return a batch of observations that are all zeros."""
        spaces = self.observation_space.items()
        return {key: np.zeros((count, *(space.shape or ())), space.dtype) for key, space in spaces}

    def move(self, actions: ArrayLike | Tensor, view: ViewT) -> object:
        """Return the move that a batch of actions stands for."""
        return self._move(torch.as_tensor(actions, device=view.seed.device), view)

    @abstractmethod
    def _tensors(self, view: ViewT) -> dict[str, Tensor]: ...

    @abstractmethod
    def _move(self, actions: Tensor, view: ViewT) -> object: ...


class InkSpaces(SeatSpaces[SenderView]):
    """A sender of pixels gives ink for the whole canvas, of which the best pixels are sent."""

    def __init__(self, size: Size, extra: dict[str, Space[Array]]) -> None:
        observations = {**_sender_spaces(size), "requested": _shares(1, *size), **extra}
        super().__init__(observations, _signed(1, *size))

    def _tensors(self, view: SenderView) -> dict[str, Tensor]:
        requested = request_map(view.requests, *view.sent.shape[-2:])
        requested = requested / requested.amax((1, 2, 3), keepdim=True).clamp_min(1e-12)
        return {**_sender_tensors(view), "requested": requested}

    def _move(self, actions: Tensor, view: SenderView) -> Drawing:
        ink = actions.float().clamp_min(0)
        return Drawing(ink=select_pixels(ink, view.allowance, view.sent, view.requests))


class StrokeSpaces(SeatSpaces[StrokeView]):
    """A sender of strokes gives each line's two ends, and a last number above 0 to draw it."""

    def __init__(self, size: Size, strokes: int, extra: dict[str, Space[Array]]) -> None:
        super().__init__({**_sender_spaces(size), **extra}, _signed(strokes, 5))

    def _tensors(self, view: StrokeView) -> dict[str, Tensor]:
        return _sender_tensors(view)

    def _move(self, actions: Tensor, view: StrokeView) -> Strokes:
        points = (actions[..., :4].float().unflatten(-1, (2, 2)) + 1) / 2
        return select_strokes(Strokes(points=points, used=actions[..., 4] > 0), view)


class AnswerSpaces(SeatSpaces[ReceiverView]):
    """A receiver gives the index of one of `answers`."""

    def __init__(self, size: Size, answers: Sequence[str]) -> None:
        super().__init__(_reader_spaces(size), Discrete(len(answers)))
        self.answers = tuple(answers)

    def _tensors(self, view: ReceiverView) -> dict[str, Tensor]:
        return _reader_tensors(view)

    def _move(self, actions: Tensor, view: ReceiverView) -> Reading:
        return Reading(answers=[self.answers[index] for index in actions.tolist()])


class BoxSpaces(SeatSpaces[FeedbackView]):
    """A feedback gives each box as a cell in reading order, where the index after the last is none.

    Without a grid, a box is its centre, its width and height, and a weight that counts above 0.
    """

    def __init__(self, size: Size, grid: int | None, boxes: int) -> None:
        self._size, self._grid, self._cells = size, grid, grid or _ATTENTION_CELLS
        attention = _shares(self._cells, self._cells)
        observations = {**_reader_spaces(size), "attention": attention, "confidence": _shares(1)}
        actions = MultiDiscrete([grid**2 + 1] * boxes) if grid else _signed(boxes, 5)
        super().__init__(observations, actions)

    def _tensors(self, view: FeedbackView) -> dict[str, Tensor]:
        reading, count = view.reading, len(view.seed)
        attention, confidence = torch.zeros(count, self._cells, self._cells), torch.zeros(count, 1)
        if reading.regions is not None and reading.attention is not None:
            attention = self._by_cell(reading.regions.xyxy, reading.attention)
        if reading.logits is not None:
            confidence = reading.logits.softmax(1).amax(1, keepdim=True)
        return {**_reader_tensors(view), "attention": attention, "confidence": confidence}

    def _by_cell(self, xyxy: Tensor, attention: Tensor) -> Tensor:
        """Spread each region's attention over the cells that it overlaps."""
        extent = xyxy.new_tensor(self._size[::-1]).repeat(2)
        low, high = (xyxy * self._cells / extent)[..., None].chunk(2, -2)
        edges = torch.arange(self._cells, device=xyxy.device)
        overlap = (high.minimum(edges + 1) - low.maximum(edges)).clamp_min(0)
        columns, rows = (overlap / (high - low).clamp_min(1e-6)).unbind(-2)
        return (rows * attention[..., None]).mT @ columns

    def _move(self, actions: Tensor, view: FeedbackView) -> Request:
        extent = actions.new_tensor(self._size[::-1]).float()
        if grid := self._grid:
            corner = torch.stack([actions % grid, actions // grid], -1)
            low, high = corner * extent / grid, (corner + 1) * extent / grid
            weight = (actions < grid**2).float()
        else:
            centre, side = ((actions[..., :4].float() + 1) / 2).chunk(2, -1)
            low, high = (centre - side / 2) * extent, (centre + side / 2) * extent
            weight = actions[..., 4].float().clamp_min(0)
        low = low.clamp_min(0).minimum(extent - 1)
        xyxy = torch.cat([low, high.maximum(low + 1).minimum(extent)], -1)
        is_affordable = (weight > 0).cumsum(1) <= view.max_boxes[:, None]
        return Request(xyxy=xyxy, weight=weight * is_affordable)


class PickSpaces(SeatSpaces[PickerView]):
    """A picker gives a candidate's index or, if there are several rounds, the next one to wait."""

    def __init__(self, size: Size, candidates: int, rounds: int, is_series: bool) -> None:
        observations = {"canvas": _pixels(1, *size), "candidates": _pixels(candidates, 3, *size)}
        series = _series_spaces(candidates) if is_series else {}
        super().__init__({**observations, **series}, Discrete(candidates + (rounds > 1)))

    def _tensors(self, view: PickerView) -> dict[str, Tensor]:
        candidates = _to_bytes(view.pictures)[view.candidates]
        tensors = {"canvas": view.canvas, "candidates": candidates}
        if view.candidate_ids is not None:
            tensors |= _series_tensors(view.candidate_ids, view.history)
        return tensors

    def _move(self, actions: Tensor, view: PickerView) -> Pick:
        count = view.candidates.shape[1]
        scores = functional.one_hot(actions.long(), count + 1)[:, :count].float()
        return Pick(scores=scores, wait=actions == count)


def context_spaces(size: Size, candidates: int, is_series: bool) -> dict[str, Space[Array]]:
    """Return what a sender also observes if it sees the distractors."""
    series = _series_spaces(candidates) if is_series else {}
    return {"distractors": _pixels(candidates - 1, 3, *size), **series}


def _sender_spaces(size: Size) -> dict[str, Space[Array]]:
    return {"image": _pixels(3, *size), "canvas": _pixels(1, *size), "allowance": _shares(1)}


def _sender_tensors(view: SenderView) -> dict[str, Tensor]:
    allowance = view.allowance[:, None] / view.sent[0].numel()
    tensors = {"image": view.image, "canvas": 1 - view.sent, "allowance": allowance}
    if isinstance(view, StrokeView) and view.distractors is not None:
        tensors["distractors"] = view.distractors
        if view.target_id is not None and view.distractor_ids is not None:
            ids = torch.cat([view.target_id[:, None], view.distractor_ids], 1)
            tensors |= _series_tensors(ids, view.history)
    return tensors


def _reader_spaces(size: Size) -> dict[str, Space[Array]]:
    return {"canvas": _pixels(1, *size), "question": Box(0, _VOCABULARY, (_WORDS,), np.int64)}


def _reader_tensors(view: ReceiverView | FeedbackView) -> dict[str, Tensor]:
    words = np.zeros((len(view.question), _WORDS), np.int64)
    for row, question in zip(words, view.question, strict=True):
        hashes = [zlib.crc32(word.encode()) for word in re.findall(r"\w+", question.lower())]
        row[: len(hashes)] = [1 + value % _VOCABULARY for value in hashes[:_WORDS]]
    canvas = view.canvas if view.canvas.shape[1] == 1 else view.canvas.mean(1, keepdim=True)
    return {"canvas": canvas, "question": torch.from_numpy(words)}


def _series_spaces(candidates: int) -> dict[str, Space[Array]]:
    counts = {"ids": candidates, "outcome": 2}
    return {key: Box(-1, _MOST_IDS, (count,), np.int64) for key, count in counts.items()}


def _series_tensors(ids: Tensor, history: Sequence[Outcome]) -> dict[str, Tensor]:
    """Return the pictures' numbers, and the last trial's target and pick, or -1 for none."""
    last = [history[-1].target_id, history[-1].picked_id] if history else [ids[:, 0] * 0 - 1] * 2
    return {"ids": ids, "outcome": torch.stack(last, 1)}


def _pixels(*shape: int) -> Box:
    return Box(0, 255, shape, np.uint8)


def _shares(*shape: int) -> Box:
    return Box(0, 1, shape, np.float32)


def _signed(*shape: int) -> Box:
    return Box(-1, 1, shape, np.float32)


def _to_bytes(image: Tensor) -> Tensor:
    return image.mul(255).add_(0.5).byte()


def _as_array(values: Tensor, space: Space[Array]) -> Array:
    if values.is_floating_point():
        values = _to_bytes(values) if space.dtype == np.uint8 else values.float().clamp(0, 1)
    return values.detach().cpu().numpy()
