"""The photos that a recipe learns from, each with its boxes or its questions."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import InputError, Sample
from isqa_bench.kit import TrainingData, load_image, photo_fingerprints, stack_images
from isqa_bench_plugins.isqa.datasets.vqa.coco import (
    BoxOptions,
    find_instances,
    read_coco,
    read_instances,
)
from isqa_bench_plugins.isqa.datasets.vqa.colours import mentions_colour
from isqa_bench_plugins.isqa.datasets.vqa.files import (
    has_split,
    image_file,
    read_image_ids,
    read_samples,
)
from isqa_bench_plugins.isqa.datasets.vqa.genome import is_genome, read_genome
from isqa_bench_plugins.isqa.datasets.vqa.objects import Annotated, Thing
from isqa_bench_plugins.isqa.datasets.vqa.sources import present

log = logging.getLogger(__name__)

_SCORED_SPLIT = "val2014"
_NAMED = 20


@dataclass(frozen=True, eq=False)
class Photo:
    """`id` is the digest of its file, and its boxes are in the canvas's pixels."""

    id: str
    file: Path
    things: tuple[Thing, ...]
    samples: Sequence[Sample]
    crowds: frozenset[str] = frozenset()
    coco_id: str | None = None  # of a photo that Visual Genome took from COCO

    def mirrored(self, side: int) -> "Photo":
        """Its boxes as in a mirror, and no question, since that may speak of left and right."""
        things = (
            replace(t, box=(side - t.box[2], t.box[1], side - t.box[0], t.box[3]))
            for t in self.things
        )
        return replace(self, things=tuple(things), samples=())


class Album:
    """`dev` is set aside for the model card, by the photos' content, and `train` is the rest."""

    def __init__(
        self,
        config: ConfigDict,
        boxes: Mapping[Path, Annotated],
        samples: Mapping[Path, Sequence[Sample]],
        in_genome: bool = False,
    ) -> None:
        self.size, files = config.size, list(samples or boxes)

        def opened(file: Path) -> Photo | str:
            try:
                load_image(file, 1)
            except InputError as error:
                return str(error)
            things = boxes[file].on_canvas(self.size) if file in boxes else ()
            with file.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").hexdigest()[:32]
            crowds = boxes[file].crowds if file in boxes else frozenset()
            coco_id = boxes[file].coco_id if in_genome else None
            return Photo(digest, file, things, samples.get(file, ()), crowds, coco_id)

        with ThreadPoolExecutor() as threads:
            found = list(threads.map(opened, files))
        distinct = {each.id: each for each in reversed(found) if isinstance(each, Photo)}
        photos = sorted(distinct.values(), key=lambda photo: photo.id)
        if faults := [each for each in found if isinstance(each, str)]:
            cause = f"{len(faults):,} photo(s) cannot be read"
            if not config.skip_unreadable:
                raise InputError(
                    f"{cause}. Mend them, or leave them out with --set skip_unreadable=true. "
                    + " ".join(faults[:_NAMED] + ["And more."] * (len(faults) > _NAMED))
                )
            log.warning("%s, and are left out.", cause)
        if len(photos) < 2:
            raise InputError(f"{config.data}: a training needs two or more annotated photos.")
        held = max(1, min(config.dev_photos, len(photos) // 5))
        self.dev, self.train = photos[:held], photos[held:]
        self._source = "/".join(Path(config.data).parts[-2:])

    @property
    def name(self) -> str:
        return f"{len(self.train):,} photos of {self._source}"

    @property
    def training_data(self) -> TrainingData:
        digest = hashlib.sha256()
        for photo in (*self.dev, *self.train):
            asked = [(each.question, each.answers) for each in photo.samples]
            digest.update(repr((photo.id, photo.things, sorted(photo.crowds), asked)).encode())
        seen = (photo_fingerprints(bytes.fromhex(e.id), e.file.name, e.coco_id) for e in self.train)
        return TrainingData(digest.hexdigest(), set().union(*seen))

    def pictures(self, photos: Sequence[Photo]) -> Tensor:
        return stack_images(load_image(each.file, self.size) for each in photos)


def with_boxes(config: ConfigDict) -> Album:
    """From Visual Genome or from COCO, as `boxes` says or else as the folder shows."""
    folder = _folder(config)
    if config.boxes not in (None, "coco", "visual-genome"):
        raise InputError(f"boxes={config.boxes}: give coco or visual-genome.")
    if genome := config.boxes == "visual-genome" or (config.boxes is None and is_genome(folder)):
        photos, notes = read_genome(folder, bool(config.attributes))
        scored = read_image_ids(Path(config.held_out or folder).expanduser(), _SCORED_SPLIT)
        kept = [each for each in photos if each.coco_id not in scored]
        notes.append(f"Left out {len(photos) - len(kept):,} photos that are in {_SCORED_SPLIT}.")
    else:
        kept, notes = read_coco(folder, config.split, _box_options(config))
    for note in notes:
        log.info("%s", note)
    return Album(config, {each.file: each for each in kept if each.things}, {}, genome)


def with_questions(config: ConfigDict, boxes: bool = False) -> Album:
    """From VQA v2 without its colour questions, and with COCO's boxes if asked."""
    folder = _folder(config)
    samples = _human_questions(folder, config.split)
    present(folder / config.split)
    annotated = read_coco(folder, config.split, _box_options(config))[0] if boxes else []
    return Album(config, {each.file: each for each in annotated}, samples)


def with_objects(config: ConfigDict) -> Album:
    """From any file in COCO's format, with VQA v2's questions if they lie beside its photos."""
    if not config.data:
        raise InputError("this recipe trains on photos with COCO's boxes: give them with --data.")
    file, split = find_instances(data := Path(config.data), config.split, training=True)
    photos, notes = read_instances(file, _box_options(config))
    for note in notes:
        log.info("%s", note)
    asked = _human_questions(data, split) if split and has_split(data, split) else {}
    boxes = {each.file: each for each in photos}
    return Album(config, boxes, {file: asked.get(file, ()) for file in boxes})


def _box_options(config: ConfigDict) -> BoxOptions:
    return BoxOptions(config.box_frame, config.unlabelled)


def _human_questions(folder: Path, split: str) -> Mapping[Path, Sequence[Sample]]:
    samples = defaultdict(list)
    for sample in read_samples(folder, split):
        if not mentions_colour(sample.question):
            samples[image_file(folder, split, sample.image_id)].append(sample)
    return samples


def commonest(words: Iterable[str], count: int) -> list[str]:
    """In alphabetical order. Ties do not depend on the order of the data."""
    counts = Counter(words)
    return sorted(sorted(counts, key=lambda word: (-counts[word], word))[:count])


def true_boxes(things: Sequence[Thing], places: Mapping[str, int]) -> tuple[Tensor, Tensor]:
    """xyxy[N,4] and the place of each kind, of those things whose kind has one."""
    known = [each for each in things if each.kind in places]
    labels = torch.tensor([places[each.kind] for each in known], dtype=torch.long)
    return torch.tensor([each.box for each in known], dtype=torch.float32).view(-1, 4), labels


def _folder(config: ConfigDict) -> Path:
    if not config.data or not Path(config.data).is_dir():
        raise InputError("this recipe trains on real photos: give their folder with --data.")
    return Path(config.data)
