"""The judge `chat-recognition`, which asks a model which picture a sketch shows."""

import random
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from PIL.Image import Image

from isqa_bench import InputError, Unavailable
from isqa_bench.kit import SketchEpisode, making_move, read_choice, require_sketches

from .agent import ANSWER_LINE, ChatAgent, Parts, numbered


class ChatRecognition(ChatAgent):
    """The share of sketches for which the model picks the right one of `lineup` pictures.

    It is in percent, and chance is 100 / `lineup`. An invalid reply counts as a wrong pick.
    """

    default_prompt = (
        "Which of the {count} pictures does the sketch show? Guess if you are unsure. "
        f"{ANSWER_LINE} the picture's number."
    )
    bounds, tallies = (0, 100), ("invalid",)

    def __init__(self, lineup: int, subsample: int | None, **settings: Any) -> None:
        if lineup < 2 or (subsample is not None and subsample < 1):
            raise InputError(
                "chat-recognition needs a lineup from 2, and a subsample from 1 or null."
            )
        super().__init__(owner="chat-recognition", **settings)
        self._lineup, self.subsample = lineup, subsample

    def measure(self, episodes: Sequence[SketchEpisode]) -> list[dict[str, object]]:
        require_sketches(episodes)
        prompts, answers = zip(*map(self._question, episodes), strict=True)
        with making_move("judge", "", [episode.sample.id for episode in episodes]):
            replies = self.model.ask(prompts, partial(read_choice, count=self._lineup))
        return [
            {"value": 100 * (reply.value == answer), "invalid": bool(reply.invalid)}
            | {"unit": _picture_of(episode)}
            for episode, reply, answer in zip(episodes, replies, answers, strict=True)
        ]

    def _question(self, episode: SketchEpisode) -> tuple[Parts, int]:
        """Return the prompt and its right answer. All sketches of a picture get the same lineup."""
        target, rng = episode.image(), random.Random(_picture_of(episode))
        others: dict[bytes, Image] = {
            image.tobytes(): image for image in episode.lineup(max(3, self._lineup))
        }
        others.pop(target.tobytes(), None)
        if len(others) < self._lineup - 1:
            raise Unavailable(f"it needs a suite of at least {self._lineup} pictures")
        pictures = rng.sample([*others.values()], self._lineup - 1)
        pictures.insert(answer := rng.randrange(self._lineup), target)
        sketch = torch.as_tensor(episode.canvas())[None]
        return ["The sketch:", sketch, *numbered(pictures), self.prompt(count=self._lineup)], answer


def _picture_of(episode: SketchEpisode) -> str:
    return str(getattr(episode.sample, "unit", episode.sample.id))
