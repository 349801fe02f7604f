"""Training MCAN on VQA, from a frozen detector's regions, which are found once and kept."""

import random
from collections.abc import Sequence
from pathlib import Path
from statistics import mode

import torch
from mmengine import ConfigDict
from safetensors.torch import save
from torch import Tensor

from isqa_bench import InputError, Regions, Sample
from isqa_bench.kit import Trained, answer_loss
from isqa_bench_plugins.common.tensors import fingerprint
from isqa_bench_plugins.isqa.datasets.scenes.batches import thinned
from isqa_bench_plugins.isqa.recipes.photos.album import Photo, commonest, with_questions
from isqa_bench_plugins.isqa.recipes.photos.cache import read_tensors
from isqa_bench_plugins.isqa.recipes.photos.drawings import Drawings
from isqa_bench_plugins.isqa.tokens import tokenize

from .glove import find_glove, read_glove
from .recipe import McanRecipe, stack_regions


class PhotoReceiverRecipe(McanRecipe):
    """A photo is seen in `views` ways: its whole drawing, and the rest thinned to some budget."""

    def __init__(self, config: ConfigDict) -> None:
        if not config.detector:
            raise InputError("name the trained detector: --set detector=NAME, with its --plugin.")
        super().__init__(config)
        glove = find_glove(config) if config.glove else None
        self.album = with_questions(config)
        self.training_data = self.album.training_data
        self.asked = [(photo, sample) for photo in self.album.train for sample in photo.samples]
        samples = [sample for _, sample in self.asked]
        self.answers = commonest((mode(sorted(each.answers)) for each in samples), config.answers)
        words = sorted({word for each in samples for word in tokenize(each.question)})
        vectors = read_glove(glove, words) if glove else {}
        self.files = self._find_regions(Drawings(self, self.album, self.rgb))
        features = read_tensors(self.files[self.album.dev[0]][0])["features"].shape[-1]
        word_size = max(map(len, vectors.values()), default=config.width)
        self.build(words, self.answers, features, word_size=word_size)
        for word, vector in vectors.items():
            self.network.embed.weight.data[self.network.ids[word]] = vector

    def _find_regions(self, drawings: Drawings) -> dict[Photo, list[Path]]:
        config, count = self.config, 1 if self.rgb else self.config.views
        views = [(photo, view) for photo in self.album.train for view in range(count)]
        views += [(photo, 0) for photo in self.album.dev]

        def seen(photo: Photo, view: int) -> Tensor:
            """The same whichever others are made with it, so that a cache resumes exactly."""
            canvas, rng = drawings.of([photo]), random.Random(f"{photo.id}/{view}")
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(rng.getrandbits(32))
                return thinned(1 - canvas, [photo], rng, config.budgets) if view else canvas

        def make(rows: list[int]) -> list[bytes]:
            found = self.detect(torch.cat([seen(*views[row]) for row in rows]))
            return [save({**each, "features": each["features"].half()}) for each in found]

        identity = [drawings.identity, config.budgets, self.params, fingerprint(self.detector)]
        names = [f"{photo.id}-{view}.safetensors" for photo, view in views]
        files: dict[Photo, list[Path]] = {}
        for (photo, _), file in zip(
            views, self.cached("regions", identity, names, make), strict=True
        ):
            files.setdefault(photo, []).append(file)
        return files

    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        samples, regions = self.next_batch(len(self.asked), self._load)
        with self.autocast():
            size = self.album.size, self.album.size
            logits, _ = self.network([each.question for each in samples], regions, size)
        return {"answer": answer_loss(logits, self.answers, [each.answers for each in samples])}

    def _load(self, rows: list[int], rng: random.Random) -> tuple[Sequence[Sample], Regions]:
        photos, samples = zip(*(self.asked[row] for row in rows), strict=True)
        found = [read_tensors(rng.choice(self.files[photo])) for photo in photos]
        return samples, stack_regions(found, self.device)

    def evaluate(self) -> dict[str, float]:
        found = {photo: read_tensors(self.files[photo][0]) for photo in self.album.dev}
        games = [(found[p], each.question, each.answers) for p in found for each in p.samples]
        return {f"Dev accuracy in %, {len(games)} questions": self.accuracy(games, self.album.size)}

    def describe(self) -> Trained:
        limits = f"It knows the words of its questions, and {len(self.answers):,} answers."
        return self.declare(f"{len(self.asked):,} questions on {self.album.name}", limits)
