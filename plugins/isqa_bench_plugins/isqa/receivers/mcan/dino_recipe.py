"""Training MCAN over a DINOv2 detector's regions, on generated and human questions."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mode

import torch
from mmengine import ConfigDict
from safetensors.torch import save
from torch import Tensor

from isqa_bench import InputError, Regions
from isqa_bench.kit import Trained, answer_loss
from isqa_bench_plugins.isqa.credits import ISQA_AUTHORS, ISQA_PAPER
from isqa_bench_plugins.isqa.datasets.coco_objects.questions import ANSWERS
from isqa_bench_plugins.isqa.datasets.vqa.nouns import noun
from isqa_bench_plugins.isqa.detectors.dino_rcnn.detector import DinoRCNN
from isqa_bench_plugins.isqa.detectors.dino_rcnn.dev import DEV_BUDGETS, dev_sketches
from isqa_bench_plugins.isqa.detectors.dino_rcnn.views import Views
from isqa_bench_plugins.isqa.recipes.photos.album import Photo, commonest, with_objects
from isqa_bench_plugins.isqa.recipes.photos.cache import read_tensors
from isqa_bench_plugins.isqa.recipes.photos.questions import Asked, generated, human
from isqa_bench_plugins.isqa.tokens import tokenize

from .recipe import McanRecipe, hint_loss, stack_regions

_DEALS = 4  # of generated questions, each of which balances its answers with other photos


class DinoMcanRecipe(McanRecipe):
    def __init__(self, config: ConfigDict) -> None:
        super().__init__(config)
        if not isinstance(self.detector, DinoRCNN):
            raise InputError(f"detector={config.detector}: give one from `train dino-rcnn`.")
        self.album = album = with_objects(config)
        self.training_data = self.album.training_data
        self.files = self._find_regions()
        self.asked = self._deal(random.Random(config.seed))
        said = (mode(sorted(each.answers)) for each in human(album.train))
        answers = sorted({*ANSWERS, *commonest(said, config.answers)})
        texts = {each.text for some in self.asked for each in some}
        classifier = self.detector.rcnn.roi_head.bbox_head.fc_cls
        self.build(
            sorted({word for text in texts for word in tokenize(text)}),
            answers,
            classifier.in_features,
            names=_names(self.detector.classes),
            feature_dropout=config.feature_dropout,
        )
        assert self.network.grounding
        self.network.grounding.classifier.load_state_dict(classifier.state_dict())

    def _find_regions(self) -> dict[Photo, list[Path]]:
        config, album, detector = self.config, self.album, self.detector
        views = Views(self, album, detector.backbone, range(config.views))

        @torch.no_grad()
        def make(rows: list[int]) -> list[bytes]:
            tokens = views.tokens([views.all[row] for row in rows]).to(self.device)
            frames = tokens.new_empty(len(rows), 0, album.size, album.size)
            found = vars(detector.regions(detector.from_tokens(tokens), frames))
            found = {**found, "features": found["features"].half()}
            return [save({k: e[n].cpu() for k, e in found.items()}) for n in range(len(rows))]

        names, files = [each.name for each in views.all], defaultdict(list)
        for view, file in zip(
            views.all, self.cached("regions", views.identity, names, make), strict=True
        ):
            files[view.photo].append(file)
        return files

    def _deal(self, rng: random.Random) -> list[list[Asked]]:
        """The questions of each kind, and then any human ones."""
        kinds: dict[str, list[Asked]] = defaultdict(list)
        for _ in range(_DEALS):
            for kind, asked in generated([*self.files], self.album.size, rng).items():
                kinds[kind] += asked
        if not kinds:
            raise InputError(f"{self.config.data}: its boxes allow no balanced question.")
        return [*kinds.values(), *filter(None, [human(self.album.train)])]

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        asked, regions = self.next_batch(1, self._load)
        with self.autocast():
            size = self.album.size, self.album.size
            logits, attention = self.network([each.text for each in asked], regions, size)
        boxes = [[thing.box for thing in each.relevant] for each in asked]
        return {
            "answer": answer_loss(logits, self.params["answers"], [e.answers for e in asked]),
            "hint": self.config.hint_weight * hint_loss(attention, regions, boxes),
        }

    def _load(self, rows: list[int], rng: random.Random) -> tuple[list[Asked], Regions]:
        """Each kind of question has an equal share, and so have the human ones together."""
        asked = [rng.choice(rng.choice(self.asked)) for _ in rows]
        found = [read_tensors(rng.choice(self.files[each.photo])) for each in asked]
        return asked, stack_regions(found, self.device)

    def evaluate(self) -> dict[str, float]:
        album, figures = self.album, {}
        kinds = {**generated(album.dev, album.size, random.Random(0)), "human": human(album.dev)}
        for budget in DEV_BUDGETS:
            found = (e for some in dev_sketches(album, budget) for e in self.detect(some))
            seen = dict(zip(album.dev, found, strict=True))
            for kind, asked in kinds.items():
                if games := [(seen[each.photo], each.text, each.answers) for each in asked]:
                    label = f"Dev accuracy in %, {len(games)} {kind} questions, `edges` at {budget}"
                    figures[label] = self.accuracy(games, album.size)
        return figures

    def describe(self) -> Trained:
        asked = len(human(self.album.train))
        questions = "generated questions" + f" and {asked:,} human ones" * bool(asked)
        limits = (
            f"It knows the {len(self.detector.classes)} classes of its detector, and "
            f"{len(self.params['answers']):,} answers. It learned from thinned line drawings, and "
            "from no trained sender."
        )
        trained = self.declare(f"{questions} on {self.album.name}", limits)
        return replace(
            trained,
            summary="Finds the objects in a photo's sketch with a detector on DINOv2, and answers "
            "by attending to them and to the question (MCAN).",
            authors=ISQA_AUTHORS,
            paper=ISQA_PAPER,
            params={"detector_params": {}, **trained.params},
            settable=("detector_params",),
        )


def _names(classes: Sequence[str]) -> dict[str, int]:
    return {
        name: place
        for place, kind in enumerate(classes)
        for name in (noun(kind).many, noun(kind).one, kind)
    }
