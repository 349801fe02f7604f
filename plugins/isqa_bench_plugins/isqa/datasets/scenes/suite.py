"""The base class of the generated suites, and the suite `scenes`."""

import hashlib
import random
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, count, islice
from pathlib import Path

from PIL.Image import Image

from isqa_bench import InputError, Sample, Source

from .generator import SCENES, Generator
from .questions import Question, ask
from .world import Box, Scene, scene_id

_SPLITS = ("train", "dev", "test")
_SCENES_IN_DIGEST = 8


class Generated(ABC):
    """An endless suite of generated scenes, with `per_scene` questions about each."""

    generator: Generator
    per_scene: int

    def __init__(self, source: Source) -> None:
        name = self.generator.name
        if source.data is not None:
            raise InputError(
                f"the {name} suite is generated, and takes no --data. For photos add --suite "
                "custom or --suite vqa-v2."
            )
        self.split = source.split or "test"
        if self.split not in _SPLITS:
            raise InputError(f"{name} has no split {self.split!r}. Known: {', '.join(_SPLITS)}.")
        self._seed = source.seed
        self.choices = self.generator.answers  # MCAN picks among these, so people see them too
        self.binds = {"receiver": (self.generator.capability,)}

    @abstractmethod
    def questions(self, scene: Scene, rng: random.Random) -> Iterator[Question]:
        """Yield questions about a scene without end. They may repeat."""

    @cached_property
    def digest(self) -> str:
        """A hash of the first questions and pixels, which changes if Pillow draws differently."""
        digest = hashlib.sha256()
        for sample in self.samples(_SCENES_IN_DIGEST * self.per_scene):
            digest.update(f"{sample.id}\n{sample.question}\n{sample.answers}\n".encode())
            digest.update(self.image(sample.image_id).tobytes())
        return digest.hexdigest()

    @property
    def offers(self) -> dict[str, list[str]]:
        """The vocabularies that fill the parameters of an agent that trains on this suite."""
        return {"answers": list(self.choices), "words": list(_vocabulary(self.generator))}

    def samples(self, limit: int | None) -> list[Sample]:
        if limit is None:
            raise InputError(f"the {self.generator.name} suite has no end: give --limit.")
        by_scene = (self.samples_of(scene, self.per_scene) for scene in self.scenes())
        return list(islice(chain.from_iterable(by_scene), limit))

    def scenes(self) -> Iterator[Scene]:
        """Yield the scenes of this split and seed, without end."""
        return (self.generator.lay_out(scene_id(self.split, self._seed, n)) for n in count())

    def samples_of(self, scene: Scene, count: int) -> list[Sample]:
        """Return a scene's first distinct questions, as samples."""
        asked: dict[str, Question] = {}
        stream = self.questions(scene, random.Random(f"questions/{scene.id}"))
        while len(asked) < count:
            question = next(stream)
            asked.setdefault(question.text, question)
        return [
            as_sample(scene, number, question) for number, question in enumerate(asked.values(), 1)
        ]

    def image(self, image_id: str) -> Image:
        return self.generator.render(self.generator.lay_out(image_id))

    def objects(
        self, image_ids: Sequence[str], path: Path | None
    ) -> dict[str, list[tuple[str, Box]]]:
        if path:
            name = self.generator.name
            raise InputError(f"the {name} suite has its own boxes, and takes no --boxes.")
        scenes = map(self.generator.lay_out, image_ids)
        return {scene.id: [(thing.kind, thing.box) for thing in scene.things] for scene in scenes}


class Scenes(Generated):
    """Clip art on clutter, with two questions about each picture."""

    generator, per_scene = SCENES, 2

    def questions(self, scene: Scene, rng: random.Random) -> Iterator[Question]:
        return (ask(scene, rng) for _ in count())


def as_sample(scene: Scene, number: int, question: Question) -> Sample:
    """Return the sample for a scene's question, whose `number` counts from 1."""
    return Sample(
        id=f"{scene.id}/{number}",
        image_id=scene.id,
        question=question.text,
        answers=question.answers,
        answer_type=question.answer_type,
        relevant=tuple(thing.box for thing in question.relevant),
    )


@cache
def _vocabulary(generator: Generator) -> list[str]:
    return generator.vocabulary(random.Random(0))
