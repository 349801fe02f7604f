"""Training MCAN on real photos, from a frozen detector's regions, which are cached on disk."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mode

import torch
from mmengine import ConfigDict
from safetensors.torch import save
from torch import Tensor

from isqa_bench import InputError, Regions
from isqa_bench.kit import Trained
from isqa_bench_plugins.common.tensors import fingerprint
from isqa_bench_plugins.isqa.datasets.coco_objects.questions import ANSWERS
from isqa_bench_plugins.isqa.datasets.nouns import noun
from isqa_bench_plugins.isqa.datasets.scenes.batches import thinned
from isqa_bench_plugins.isqa.detectors.dino_rcnn.detector import DinoRCNN
from isqa_bench_plugins.isqa.detectors.dino_rcnn.recipe import TokenCache, dev_inputs
from isqa_bench_plugins.isqa.recipes.photo_cache import DrawingCache, read_tensors, seeded_by
from isqa_bench_plugins.isqa.recipes.photos import (
    Photo,
    PhotoDataset,
    PhotoQuestion,
    generate_questions,
    human_questions,
    load_object_photos,
    load_vqa_photos,
    most_common,
)
from isqa_bench_plugins.isqa.tokens import tokenize

from .glove import find_glove, read_glove
from .recipe import CanvasRegions, McanRecipe, stack_regions, unstack_regions

_QUESTION_DRAWS = 4  # each balances a photo's answers against other photos


class PhotoMcanRecipe(McanRecipe):
    """What the recipes on photos share: a file of regions for each of a photo's sketches."""

    def use_dataset(self, dataset: PhotoDataset) -> None:
        self.dataset, self.side, self.training_data = dataset, dataset.size, dataset.training_data

    def cache_regions(
        self,
        views: Sequence[tuple[Photo, int]],
        identity: object,
        detect: Callable[[list[int]], list[CanvasRegions]],
    ) -> None:
        """Fill `files`. A view is a photo and a number, and `detect` takes rows of `views`."""

        def make(rows: list[int]) -> list[bytes]:
            return [save({**row, "features": row["features"].half()}) for row in detect(rows)]

        names = [f"{photo.id}-{number}.safetensors" for photo, number in views]
        files = self.cached("regions", identity, names, make)
        self.files: dict[Photo, list[Path]] = {}
        for (photo, _), file in zip(views, files, strict=True):
            self.files.setdefault(photo, []).append(file)

    def load_regions(self, questions: Sequence[PhotoQuestion], rng: random.Random) -> Regions:
        """Load the regions of a random sketch of each question's photo."""
        files = [rng.choice(self.files[question.photo]) for question in questions]
        return stack_regions([read_tensors(file) for file in files], self.device)


class VqaMcanRecipe(PhotoMcanRecipe):
    """Trains on VQA v2. A photo has `views` sketches: its whole drawing, and thinned ones."""

    def __init__(self, config: ConfigDict) -> None:
        if not config.detector:
            raise InputError("name the trained detector: --set detector=NAME, with its --plugin.")
        super().__init__(config)
        glove = find_glove(config) if config.glove else None
        self.use_dataset(load_vqa_photos(config))
        self.questions = human_questions(self.dataset.train)
        words = _vocabulary(self.questions)
        vectors = read_glove(glove, words) if glove else {}
        self._detect_all(DrawingCache(self, self.dataset, self.rgb or bool(self.messages)))
        features = read_tensors(self.files[self.dataset.dev[0]][0])["features"].shape[-1]
        word_size = max(map(len, vectors.values()), default=config.width)
        answers = _frequent_answers(self.questions, config.answers)
        self.build(words, answers, features, word_size=word_size)
        for word, vector in vectors.items():
            self.network.embed.weight.data[self.network.ids[word]] = vector

    def _detect_all(self, drawings: DrawingCache) -> None:
        budgets, count = (
            self.config.budgets,
            1 if self.rgb and not self.messages else self.config.views,
        )
        views = [(photo, number) for photo in self.dataset.train for number in range(count)]
        views += [(photo, 0) for photo in self.dataset.dev]

        def sketch(photo: Photo, number: int) -> Tensor:
            canvas = drawings.load([photo])
            with seeded_by(f"{photo.id}/{number}") as rng:
                if self.messages:
                    return self.messages.sample(canvas, rng)
                return thinned(1 - canvas, [photo], rng, budgets) if number else canvas

        def detect(rows: list[int]) -> list[CanvasRegions]:
            return self.detect(torch.cat([sketch(*views[row]) for row in rows]))

        identity = [drawings.identity, budgets, self.params, fingerprint(self.detector)]
        identity += self.messages.identity
        self.cache_regions(views, identity, detect)

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        return self.batch_losses(*self.next_batch(len(self.questions), self._load))

    def _load(self, rows: list[int], rng: random.Random) -> tuple[list[PhotoQuestion], Regions]:
        questions = [self.questions[row] for row in rows]
        return questions, self.load_regions(questions, rng)

    def evaluate(self) -> dict[str, float]:
        regions = {photo: read_tensors(self.files[photo][0]) for photo in self.dataset.dev}
        questions = human_questions(self.dataset.dev)
        accuracy = self.accuracy([(regions[question.photo], question) for question in questions])
        return {f"Dev accuracy in %, {len(questions)} questions": accuracy}

    def describe(self) -> Trained:
        trained_on = f"{len(self.questions):,} questions on {self.dataset.description}"
        limits = f"It knows the words of its questions, and {len(self.answers):,} answers."
        return self.declare(trained_on, limits)


class DinoMcanRecipe(PhotoMcanRecipe):
    """Trains over `dino-rcnn`, on questions generated from the boxes and on any human ones."""

    detector: DinoRCNN

    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if not isinstance(self.detector, DinoRCNN):
            raise InputError(f"detector={config.detector}: give one from `train dino-rcnn`.")
        self.use_dataset(load_object_photos(config))
        backbone = self.detector.backbone
        self._detect_all(TokenCache(self, self.dataset, backbone, self.messages, self.rgb))
        self.human = human_questions(self.dataset.train)
        self.pools = self._generate_pools(random.Random(config.seed))
        if self.human:
            self.pools.append(self.human)
        classifier = self.detector.rcnn.roi_head.bbox_head.fc_cls
        self.build(
            _vocabulary([question for pool in self.pools for question in pool]),
            sorted({*ANSWERS, *_frequent_answers(self.human, config.answers)}),
            classifier.in_features,
            names=_class_names(self.detector.classes),
            feature_dropout=config.feature_dropout,
        )
        assert self.network.grounding
        self.network.grounding.classifier.load_state_dict(classifier.state_dict())

    def _detect_all(self, tokens: TokenCache) -> None:
        @torch.no_grad()
        def detect(rows: list[int]) -> list[CanvasRegions]:
            features = self.detector.from_tokens(tokens.load(rows).to(self.device))
            no_pixels = features[0].new_empty(len(rows), 0, self.side, self.side)  # only its shape
            return unstack_regions(self.detector.regions(features, no_pixels))

        views = [(view.photo, view.number) for view in tokens.views]
        self.cache_regions(views, tokens.identity, detect)

    def _generate_pools(self, rng: random.Random) -> list[list[PhotoQuestion]]:
        """Return a pool of generated questions for each kind of question."""
        pools: dict[str, list[PhotoQuestion]] = defaultdict(list)
        for _ in range(_QUESTION_DRAWS):
            for kind, questions in generate_questions([*self.files], self.side, rng).items():
                pools[kind] += questions
        if not pools:
            raise InputError(f"{self.config.data}: its boxes allow no balanced question.")
        return list(pools.values())

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        questions, regions = self.next_batch(1, self._load)
        hints = [[thing.box for thing in question.relevant] for question in questions]
        return self.batch_losses(questions, regions, hints)

    def _load(self, rows: list[int], rng: random.Random) -> tuple[list[PhotoQuestion], Regions]:
        """Sample a batch in which every pool of questions has an equal share."""
        questions = [rng.choice(rng.choice(self.pools)) for _ in rows]
        return questions, self.load_regions(questions, rng)

    def evaluate(self) -> dict[str, float]:
        dev, figures = self.dataset.dev, {}
        by_kind = generate_questions(dev, self.side, random.Random(0))
        if human := human_questions(dev):
            by_kind["human"] = human
        for name, batches in dev_inputs(self.dataset, self.messages, self.rgb):
            rows = (row for batch in batches for row in self.detect(batch))
            regions, inputs = dict(zip(dev, rows, strict=True)), name.replace("budget ", "")
            for kind, questions in by_kind.items():
                examples = [(regions[question.photo], question) for question in questions]
                label = f"Dev accuracy in %, {len(examples)} {kind} questions, {inputs}"
                figures[label] = self.accuracy(examples)
        return figures

    def describe(self) -> Trained:
        human = f" and {len(self.human):,} human ones" if self.human else ""
        sketches = " It learned from thinned line drawings, and from no trained sender."
        sketches = "" if self.messages or self.rgb else sketches
        trained = self.declare(
            f"generated questions{human} on {self.dataset.description}",
            f"It knows the {len(self.detector.classes)} classes of its detector, and "
            f"{len(self.answers):,} answers.{sketches}",
        )
        return replace(
            trained,
            summary="Finds the objects in a photo's sketch with a detector on DINOv2, and answers "
            "by attending to them and to the question (MCAN).",
            params={"detector_params": {}, **trained.params},
            settable=("detector_params",),
        )


def _vocabulary(questions: Sequence[PhotoQuestion]) -> list[str]:
    return sorted({word for question in questions for word in tokenize(question.text)})


def _frequent_answers(questions: Sequence[PhotoQuestion], count: int) -> list[str]:
    """Return the `count` answers that are most often the annotators' majority answer."""
    return most_common((mode(sorted(question.answers)) for question in questions), count)


def _class_names(classes: Sequence[str]) -> dict[str, int]:
    """Map each class's name, in the plural and the singular, to its label."""
    return {
        name: label
        for label, kind in enumerate(classes)
        for name in (noun(kind).many, noun(kind).one, kind)
    }
