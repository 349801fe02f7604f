"""The senders `chat` and `vlm`, which ask a model for strokes, an SVG document or a caption."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
import torch
from PIL import ImageDraw
from torch.nn.utils.rnn import pad_sequence

from isqa_bench import SenderView, Strokes, Svg, Text
from isqa_bench.kit import as_image, read_svg, select_strokes, without_thoughts

from .agent import REMEMBERED, ChatAgent, Parts, require_choice
from .media import FORMATS, Points, points_along, read_curves

_DRAW = (
    "Sketch this picture, so that someone who sees only your sketch can tell what is in it and "
    "where. Do not write letters. Draw the most important lines first. You may draw {allowance}. "
)
_DESCRIBE = (
    "Describe this picture, so that someone who reads only your text can tell what is in it and "
    "where. You may write {allowance}. Reply with the description alone."
)
_MOST_STROKES = 1000  # in one message
_LINE_WIDTH = 0.055  # the width of the band that a stroke inks, as a share of the canvas
_PIECE = 0.04  # Strokes that are paid for by the pixel are cut to this length, to be trimmed.


class ChatSender(ChatAgent):
    """Asks for each round's message. What exceeds the allowance is trimmed from its end."""

    def __init__(self, medium: str, **settings: Any) -> None:
        self._medium = require_choice("sender.medium", medium, (*FORMATS, "text"))
        self.default_prompt = _DRAW + FORMATS[medium] if medium in FORMATS else _DESCRIBE
        super().__init__(**settings)

    def draw(self, view: SenderView) -> Strokes | Svg | Text:
        prompts = [self._prompt_for(view, row) for row in range(len(view.image))]
        if self._medium == "text":
            return self._describe(view, prompts)
        if self._medium == "svg" and view.strokes is not None:
            documents = [reply.value for reply in self.model.ask(prompts, read_svg)]
            return select_strokes(Svg(documents), view)
        replies = self.model.ask(prompts, partial(read_curves, medium=self._medium))
        drawings = [
            np.zeros((0, 2, 2)) if reply.value is None else reply.value for reply in replies
        ]
        if view.strokes is None:
            drawings = list(map(_in_pieces, drawings))
        return select_strokes(_batched(drawings, view.image.device), view)

    def _describe(self, view: SenderView, prompts: Sequence[Parts | None]) -> Text:
        texts = [reply.value for reply in self.model.ask(prompts, without_thoughts)]
        earlier = view.state or [""] * len(texts)
        return Text(texts, state=[text or last for text, last in zip(texts, earlier, strict=True)])

    def _prompt_for(self, view: SenderView, row: int) -> Parts | None:
        """Return one episode's prompt, or None if its allowance pays for nothing."""
        count, unit = self._allowance(view, row)
        if not count:
            return None
        parts: Parts = [view.image[row], self.prompt(allowance=unit.format(count))]
        if getattr(view, "target_id", None) is not None:
            parts[1:1] = _series_parts(view, row)
        if view.round == 1:
            return parts
        height, width = view.sent.shape[-2:]
        boxes = view.requests.xyxy[row][view.requests.weight[row] > 0].tolist()
        if self._medium == "text":
            parts.append(f"Your new text replaces your earlier one, which was: {view.state[row]}")
        else:
            sketch = as_image(1 - view.sent[row])
            for left, top, right, bottom in boxes:
                ImageDraw.Draw(sketch).rectangle((left, top, right - 1, bottom - 1), outline="red")
            parts += ["This is your sketch so far. Reply with only the lines to add.", sketch]
        if boxes:
            on_grid = (np.array(boxes) * 100 / [width, height, width, height]).round().astype(int)
            parts.append(
                "Your partner asks for more in these boxes, given as [left, top, right, bottom] "
                f"from 0 to 100: {on_grid.tolist()}"
            )
        return parts

    def _allowance(self, view: SenderView, row: int) -> tuple[int, str]:
        """Return how much an episode may send, and the words for that with a slot for it."""
        if self._medium == "text":
            return (8 if view.bits is None else int(view.bits[row])) // 8, "at most {} characters"
        unit = "at most {} segments" if self._medium == "svg" else "at most {} straight lines"
        if view.bits is not None:
            return int(view.bits[row]) // (64 if self._medium == "svg" else 32), unit
        if view.strokes is not None:
            return view.strokes, unit
        length = 100 * int(view.allowance[row]) / (view.sent[row].numel() * _LINE_WIDTH)
        return int(length), "lines with a total length of {}, where the picture is 100 wide"


def _series_parts(view: Any, row: int) -> Parts:
    """Return what a sender knows in repeated reference: the distractors, and its last sketches."""
    parts: Parts = ["Your partner must tell the picture above from these:", *view.distractors[row]]
    earlier = [each for each in view.history if each.target_id[row] == view.target_id[row]]
    for outcome in earlier[-REMEMBERED:]:
        result = "recognised" if outcome.right[row] else "did not recognise"
        parts += [f"Your partner {result} this earlier sketch of it:", outcome.canvas[row]]
    return [*parts, "Each stroke costs a little, so use no more than your partner needs."]


def _in_pieces(curves: Points) -> Points:
    """Return curves [S,P,2] as short straight lines [N,2,2], in the same order."""
    lengths = np.linalg.norm(np.diff(curves, axis=1), axis=2).sum(1)
    counts = (2 + math.floor(length / _PIECE) for length in lengths)
    pieces = (pair for line in map(points_along, curves, counts) for pair in pairwise(line))
    return np.array([*islice(pieces, _MOST_STROKES)]).reshape(-1, 2, 2)


def _batched(drawings: Sequence[Points], device: torch.device) -> Strokes:
    """Return each episode's lines [S,2,2] as one move."""
    rows = [torch.tensor(drawing[:_MOST_STROKES], dtype=torch.float32) for drawing in drawings]
    points = pad_sequence(rows, batch_first=True).to(device)
    counts = torch.tensor([len(row) for row in rows], device=device)
    return Strokes(
        points=points, used=torch.arange(points.shape[1], device=device) < counts[:, None]
    )
