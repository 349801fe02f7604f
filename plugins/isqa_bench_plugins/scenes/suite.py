"""The `scenes` suite: as many generated questions as are asked for."""

import hashlib
import random
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, islice
from pathlib import Path

from PIL.Image import Image

from isqa_bench import InputError, Sample, Source

from .questions import ANSWERS, ask
from .world import Box, lay_out, render, scene_id

_SPLITS = ("train", "dev", "test")
_QUESTIONS_PER_SCENE = 2
_PROBES = 8


class Scenes:
    choices = ANSWERS  # `mcan` picks among these, so a person sees them too
    binds = {"receiver": ("scene-questions",)}

    def __init__(self, source: Source) -> None:
        if source.data is not None:
            raise InputError(
                "the scenes suite is generated, and takes no --data. For photos add --suite custom "
                "or --suite vqa-v2."
            )
        self.split = source.split or "test"
        if self.split not in _SPLITS:
            raise InputError(f"scenes has no split {self.split!r}. Known: {', '.join(_SPLITS)}.")
        self._seed = source.seed

    @cached_property
    def digest(self) -> str:
        """Of the first scenes' questions and pixels, so a Pillow that draws otherwise shows."""
        digest = hashlib.sha256()
        for sample in self.samples(_PROBES * _QUESTIONS_PER_SCENE):
            digest.update(f"{sample.id}\n{sample.question}\n{sample.answers}\n".encode())
            digest.update(self.image(sample.image_id).tobytes())
        return digest.hexdigest()

    @property
    def offers(self) -> dict[str, list[str]]:
        """For the parameters of a receiver that trains on it."""
        from .vocabulary import vocabulary

        return {"answers": list(ANSWERS), "words": vocabulary(random.Random(0))}

    def samples(self, limit: int | None) -> list[Sample]:
        if limit is None:
            raise InputError("the scenes suite has no end: give --limit.")
        return list(islice(self._generate(), limit))

    def image(self, image_id: str) -> Image:
        return render(lay_out(image_id))

    def objects(
        self, image_ids: Sequence[str], path: Path | None
    ) -> dict[str, list[tuple[str, Box]]]:
        if path:
            raise InputError("the scenes suite has its own boxes, and takes no --boxes.")
        return {id: [(each.kind, each.box) for each in lay_out(id).things] for id in image_ids}

    def _generate(self) -> Iterator[Sample]:
        for index in count():
            scene = lay_out(scene_id(self.split, self._seed, index))
            rng = random.Random(f"questions/{scene.id}")
            asked: set[str] = set()
            while len(asked) < _QUESTIONS_PER_SCENE:
                question = ask(scene, rng)
                if question.text not in asked:
                    asked.add(question.text)
                    yield Sample(
                        id=f"{scene.id}/{len(asked)}",
                        image_id=scene.id,
                        question=question.text,
                        answers=(question.answer,),
                        answer_type=question.answer_type,
                        relevant=tuple(thing.box for thing in question.relevant),
                    )
