"""The real photos that recipes train on, with their boxes and their questions."""

import hashlib
import logging
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Protocol

import torch
from mmengine import ConfigDict
from torch import Tensor

from isqa_bench import InputError, Sample
from isqa_bench.kit import (
    TrainingData,
    content_digests,
    load_image,
    photo_files,
    photo_fingerprints,
    stack_images,
)

from ..datasets.coco_objects.questions import Scene, question_sets
from ..datasets.formats import require_download
from ..datasets.formats.boxes import AnnotatedPhoto, Box, Thing
from ..datasets.formats.coco import BoxOptions, find_instances, read_coco, read_instances
from ..datasets.formats.genome import is_genome, read_genome
from ..datasets.formats.vqa import has_split, image_file, read_image_ids, read_samples
from ..datasets.photo_base import mentions_colour
from ..datasets.scenes.batches import plain_sketches
from ..datasets.scenes.generator import Generator
from ..datasets.scenes.world import SIZE

log = logging.getLogger(__name__)

OBJECTS_DEV_BUDGETS = (0.03, 0.1)  # at which the models of coco-objects are evaluated
_DEV_BATCH = 16
_SCORED_SPLIT = "val2014"
_MAX_ERRORS_SHOWN = 20
_PLAYED_SIZE = 224  # of photos in a run


@dataclass(frozen=True, eq=False)
class Photo:
    """An annotated photo. `id` is the digest of its file, and its boxes are in canvas pixels."""

    id: str
    file: Path
    things: tuple[Thing, ...]
    samples: Sequence[Sample]
    crowds: frozenset[str] = frozenset()
    coco_id: str | None = None  # of a photo that Visual Genome took from COCO

    def mirrored(self, side: int) -> "Photo":
        """Flip the boxes horizontally, and drop the questions, which may mention left or right."""
        things = []
        for thing in self.things:
            left, top, right, bottom = thing.box
            things.append(replace(thing, box=(side - right, top, side - left, bottom)))
        return replace(self, things=tuple(things), samples=())

    def labelled_boxes(self, class_ids: Mapping[str, int]) -> tuple[Tensor, Tensor]:
        """Return the boxes [N,4] and labels [N] of the objects whose class is in `class_ids`."""
        known = [thing for thing in self.things if thing.kind in class_ids]
        boxes = torch.tensor([thing.box for thing in known], dtype=torch.float32).view(-1, 4)
        return boxes, torch.tensor([class_ids[thing.kind] for thing in known], dtype=torch.long)


class HasBox(Protocol):
    """An object in a photo or in a generated scene."""

    @property
    def box(self) -> Box: ...


class TrainingQuestion(Protocol):
    """A question about a photo or a generated scene, with the objects its answer depends on."""

    @property
    def text(self) -> str: ...

    @property
    def answers(self) -> tuple[str, ...]: ...

    @property
    def relevant(self) -> Sequence[HasBox]: ...


@dataclass(frozen=True)
class PhotoQuestion:
    """A question about a photo. `relevant` holds the objects that its answer depends on."""

    photo: Photo
    text: str
    answers: tuple[str, ...]
    relevant: tuple[Thing, ...] = ()


class PhotoDataset:
    """Unique photos, split by their content into `train` and `dev`, which the model card uses."""

    def __init__(
        self,
        config: ConfigDict,
        boxes: Mapping[Path, AnnotatedPhoto],
        samples: Mapping[Path, Sequence[Sample]],
        from_genome: bool = False,
    ) -> None:
        self.size = config.size

        def open_photo(file: Path) -> Photo | InputError:
            try:
                load_image(file, 1)
            except InputError as error:
                return error
            with file.open("rb") as content:
                digest = hashlib.file_digest(content, "sha256").hexdigest()[:32]
            things = boxes[file].on_canvas(self.size) if file in boxes else ()
            crowds = boxes[file].crowds if file in boxes else frozenset()
            coco_id = boxes[file].coco_id if from_genome else None
            return Photo(digest, file, things, samples.get(file, ()), crowds, coco_id)

        with ThreadPoolExecutor() as threads:
            opened = list(threads.map(open_photo, samples or boxes))
        if errors := [str(error) for error in opened if isinstance(error, InputError)]:
            _report_unreadable(errors, config.skip_unreadable)
        unique = {photo.id: photo for photo in reversed(opened) if isinstance(photo, Photo)}
        photos = sorted(unique.values(), key=lambda photo: photo.id)
        if len(photos) < 2:
            raise InputError(f"{config.data}: a training needs two or more annotated photos.")
        held_out = max(1, min(config.dev_photos, len(photos) // 5))
        self.dev, self.train = photos[:held_out], photos[held_out:]
        self._source = _short_path(config.data)

    @property
    def description(self) -> str:
        """The number and source of the training photos, for a model card."""
        return f"{len(self.train):,} photos of {self._source}"

    @property
    def training_data(self) -> TrainingData:
        """The digest of all photos and annotations, and the training photos' fingerprints."""
        digest = hashlib.sha256()
        for photo in (*self.dev, *self.train):
            questions = [(sample.question, sample.answers) for sample in photo.samples]
            digest.update(repr((photo.id, photo.things, sorted(photo.crowds), questions)).encode())
        fingerprints = (
            photo_fingerprints(bytes.fromhex(photo.id), photo.file.name, photo.coco_id)
            for photo in self.train
        )
        return TrainingData(digest.hexdigest(), set().union(*fingerprints))

    def images(self, photos: Sequence[Photo]) -> Tensor:
        """Load photos as a batch [B,3,size,size]."""
        return stack_images(load_image(photo.file, self.size) for photo in photos)

    def dev_sketches(self, budget: float) -> Iterator[Tensor]:
        """Yield, in batches, what the sender `edges` draws of the dev photos at a budget."""
        for start in range(0, len(self.dev), _DEV_BATCH):
            yield plain_sketches(self.images(self.dev[start : start + _DEV_BATCH]), budget)


class PhotoCrops:
    """Crops of any photos, mixed with generated scenes so that a sender draws more than clip art.

    Each batch gets `count` crops of the photos in `folder`, or none if there is no folder.
    """

    def __init__(self, folder: str | None, count: int, generator: Generator) -> None:
        self.count = count if folder else 0
        self.files = photo_files(Path(folder)) if folder else []
        if folder and not self.files:
            raise InputError(f"{folder}: holds no photos.")
        contents = content_digests(self.files) if count else {}
        fingerprints = (
            photo_fingerprints(content, file.name) for file, content in contents.items()
        )
        digest = hashlib.sha256(b"".join(contents.values())).hexdigest()
        self.training_data = TrainingData(digest, set().union(*fingerprints))
        self.trained_on = generator.trained_on
        if folder and count:
            self.trained_on += f", and {len(self.files):,} photos of {_short_path(folder)}"

    def sample(self, rng: random.Random) -> Tensor:
        """Return random crops of a scene's size, at the scale at which photos are played."""
        if not self.count:
            return torch.empty(0, 3, SIZE, SIZE)
        crops = []
        for file in rng.choices(self.files, k=self.count):
            left, top = (rng.randint(0, _PLAYED_SIZE - SIZE) for _ in range(2))
            crops.append(load_image(file, _PLAYED_SIZE).crop((left, top, left + SIZE, top + SIZE)))
        return stack_images(crops)


def _short_path(folder: str) -> str:
    return "/".join(Path(folder).parts[-2:])


def _report_unreadable(errors: list[str], skip: bool) -> None:
    cause = f"{len(errors):,} photo(s) cannot be read"
    if not skip:
        shown = " ".join(errors[:_MAX_ERRORS_SHOWN])
        more = " And more." if len(errors) > _MAX_ERRORS_SHOWN else ""
        raise InputError(
            f"{cause}. Fix them, or leave them out with --set skip_unreadable=true. {shown}{more}"
        )
    log.warning("%s, and are left out.", cause)


def load_detection_photos(config: ConfigDict) -> PhotoDataset:
    """Load Visual Genome's or COCO's boxes, as the key `boxes` says or else as the folder shows."""
    folder = _data_folder(config)
    if config.boxes not in (None, "coco", "visual-genome"):
        raise InputError(f"boxes={config.boxes}: give coco or visual-genome.")
    from_genome = config.boxes == "visual-genome" or (config.boxes is None and is_genome(folder))
    if from_genome:
        photos, notes = read_genome(folder, bool(config.attributes))
        scored = read_image_ids(Path(config.held_out or folder).expanduser(), _SCORED_SPLIT)
        kept = [photo for photo in photos if photo.coco_id not in scored]
        notes.append(f"Left out {len(photos) - len(kept):,} photos that are in {_SCORED_SPLIT}.")
    else:
        kept, notes = read_coco(folder, config.split, _box_options(config))
    for note in notes:
        log.info("%s", note)
    boxes = {photo.file: photo for photo in kept if photo.things}
    return PhotoDataset(config, boxes, {}, from_genome)


def load_vqa_photos(config: ConfigDict, with_boxes: bool = False) -> PhotoDataset:
    """Load VQA v2 without its colour questions, and optionally with COCO's boxes."""
    folder = _data_folder(config)
    samples = _read_vqa_samples(folder, config.split)
    require_download(folder / config.split)
    photos = read_coco(folder, config.split, _box_options(config))[0] if with_boxes else []
    return PhotoDataset(config, {photo.file: photo for photo in photos}, samples)


def load_object_photos(config: ConfigDict) -> PhotoDataset:
    """Load any boxes in COCO's format, with VQA v2's questions if they are beside the photos."""
    if not config.data:
        raise InputError("this recipe trains on photos with COCO's boxes: give them with --data.")
    data = Path(config.data)
    instances, split = find_instances(data, config.split, training=True)
    photos, notes = read_instances(instances, _box_options(config))
    for note in notes:
        log.info("%s", note)
    samples = _read_vqa_samples(data, split) if split and has_split(data, split) else {}
    boxes = {photo.file: photo for photo in photos}
    return PhotoDataset(config, boxes, {file: samples.get(file, ()) for file in boxes})


def _data_folder(config: ConfigDict) -> Path:
    if not config.data or not Path(config.data).is_dir():
        raise InputError("this recipe trains on real photos: give their folder with --data.")
    return Path(config.data)


def _box_options(config: ConfigDict) -> BoxOptions:
    return BoxOptions(config.box_frame, config.unlabelled)


def _read_vqa_samples(folder: Path, split: str) -> Mapping[Path, Sequence[Sample]]:
    samples = defaultdict(list)
    for sample in read_samples(folder, split):
        if not mentions_colour(sample.question):
            samples[image_file(folder, split, sample.image_id)].append(sample)
    return samples


def human_questions(photos: Sequence[Photo]) -> list[PhotoQuestion]:
    """Return the questions that VQA's annotators asked about these photos."""
    return [
        PhotoQuestion(photo, sample.question, sample.answers)
        for photo in photos
        for sample in photo.samples
    ]


def generate_questions(
    photos: Sequence[Photo], side: int, rng: random.Random
) -> dict[str, list[PhotoQuestion]]:
    """Generate questions of each kind from the boxes, balanced as those of coco-objects are."""
    photo_of = {}
    for photo in photos:
        things = [replace(thing, box=_scaled(thing.box, 1 / side)) for thing in photo.things]
        photo_of[Scene(photo.id, things, photo.crowds)] = photo
    by_kind = defaultdict(list)
    for kind, balanced_sets in question_sets([*photo_of], rng).items():
        for question in chain.from_iterable(balanced_sets):
            relevant = tuple(Thing("", _scaled(box, side)) for box in question.boxes)
            by_kind[kind].append(
                PhotoQuestion(photo_of[question.scene], question.text, (question.answer,), relevant)
            )
    return dict(by_kind)


def _scaled(box: Box, factor: float) -> Box:
    left, top, right, bottom = (factor * coordinate for coordinate in box)
    return left, top, right, bottom


def most_common(words: Iterable[str], count: int) -> list[str]:
    """Return the `count` most frequent words, sorted. Ties do not depend on the data's order."""
    counts = Counter(words)
    return sorted(sorted(counts, key=lambda word: (-counts[word], word))[:count])
