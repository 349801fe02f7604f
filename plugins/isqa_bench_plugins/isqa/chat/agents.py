"""A language model as ISQA's receiver and as its feedback."""

import re
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from isqa_bench import FeedbackView, InputError, Reading, ReceiverView, Request
from isqa_bench.kit import read_answer, read_boxes, without_thoughts
from isqa_bench_plugins.common.chat.agent import ANSWER_LINE, GRID, ChatAgent, message_parts


class ChatReceiver(ChatAgent):
    """Asks the question. With `history`, an episode's rounds are one conversation."""

    default_prompt = (
        "This is a sparse line drawing of a picture. {question} Give your best guess if you are "
        f"unsure. {ANSWER_LINE} one word or a short phrase."
    )
    placeholder = "question"

    def __init__(self, history: bool, **settings: Any) -> None:
        super().__init__(**settings)
        self._history = history

    def read(self, view: ReceiverView) -> Reading:
        texts = view.text or [""] * len(view.question)
        prompts = [
            [*message_parts(canvas, text), self.prompt(question=question)]
            for canvas, text, question in zip(view.canvas, texts, view.question, strict=True)
        ]
        parsers = [partial(read_answer, question=question) for question in view.question]
        replies = self.model.ask(prompts, parsers, after=view.state)
        return Reading(
            answers=[reply.value or "" for reply in replies],
            raw_answers=[reply.text for reply in replies],
            state=replies if self._history else None,
        )


class ChatFeedback(ChatAgent):
    """Asks for up to `boxes` boxes of equal weight. The reply STOP ends the episode."""

    default_prompt = (
        "This is an unfinished sketch of a picture. The question about the picture is: {question} "
        "Your answer so far is: {answer}. If you are sure of it, reply STOP. Otherwise ask for "
        f"more detail in at most {{boxes}} boxes, the most useful first. {GRID} Reply with a JSON "
        "list of [left, top, right, bottom], such as [[10, 20, 45, 60]]."
    )
    placeholder = "question"

    def __init__(self, boxes: int, **settings: Any) -> None:
        if boxes < 1:
            raise InputError(f"feedback.boxes must be a whole number from 1, not {boxes}.")
        super().__init__(**settings)
        self._boxes = boxes

    def request(self, view: FeedbackView) -> Request:
        counts = view.max_boxes.clamp_max(self._boxes).tolist()
        messages = map(message_parts, view.canvas, view.text or [""] * len(counts))
        rows = zip(messages, view.question, view.reading.answers, counts, strict=True)
        prompts = [
            [*message, self.prompt(question=question, answer=answer or "none", boxes=count)]
            if count
            else None
            for message, question, answer, count in rows
        ]
        moves = [reply.value for reply in self.model.ask(prompts, _boxes_or_stop)]
        xyxy = view.canvas.new_zeros(len(moves), max(counts), 4)
        scale = np.tile(view.canvas.shape[:-3:-1], 2)
        for row, (boxes, count) in enumerate(zip(moves, counts, strict=True)):
            if isinstance(boxes, np.ndarray):
                pixels = (boxes[:count] * scale).round(6)
                whole = np.hstack([np.floor(pixels[:, :2]), np.ceil(pixels[:, 2:])])
                xyxy[row, : len(whole)] = xyxy.new_tensor(whole)
        stop = torch.tensor([move is True for move in moves], device=xyxy.device)
        has_area = (xyxy[..., 2:] > xyxy[..., :2]).all(-1)
        return Request(xyxy=xyxy, weight=has_area.float(), stop=stop)


def _boxes_or_stop(reply: str) -> NDArray[np.float64] | bool:
    text = without_thoughts(reply)
    says_stop = re.search(r"\bSTOP\b|^\W*[Ss]top\W*$", text, re.MULTILINE)
    return True if says_stop and "[" not in text else read_boxes(text)
