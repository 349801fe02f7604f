"""The suite `coco-objects`: read a file of boxes, and play the questions generated from it."""

import hashlib
import json
import os
import random
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from isqa_bench import DETECTORS, InputError, Sample, Source
from isqa_bench.kit import content_digests, photo_fingerprints, photos_seen_by
from isqa_bench_plugins.isqa.tokens import tokenize

from ..formats.boxes import AnnotatedPhoto, Box
from ..formats.coco import BoxOptions, find_instances, read_instances
from ..nouns import noun
from ..photo_base import SIZE, PhotoSuite, unreadable_photos
from .questions import ANSWERS, KINDS, BalancedSet, Question, Scene, question_sets

_DEFAULT_DETECTOR = "dino-rcnn"
# No kind has more questions than this times the rarest, so each of five has a sixth of them.
_MAX_IMBALANCE = 1.2


class CocoObjects(PhotoSuite):
    """Generated questions about real photos. The boxes decide them, and the seed their order."""

    choices = ANSWERS

    def __init__(
        self,
        source: Source,
        skip_unreadable: bool,
        kinds: list[str] | str | None,
        unseen_by: str | None,
        box_frame: str | None,
        unlabelled: str,
    ) -> None:
        if source.data is None:
            raise InputError(
                "coco-objects needs --data: a COCO folder, or a file of boxes in COCO's format."
            )
        wanted = _parse_kinds(kinds)
        file, self.split = find_instances(source.data, source.split)
        photos, notes = read_instances(file, BoxOptions(box_frame, unlabelled, "suite."))
        photos = _without_training_photos(photos, unseen_by)
        _check_photos_exist(file, photos, skip_unreadable)
        self._photos = {photo.coco_id or "": photo for photo in photos}

        scenes = [_scene(id, photo) for id, photo in self._photos.items()]
        self._sets_by_kind = _sample_sets(scenes, wanted)
        if not self._sets_by_kind:
            raise InputError(
                f"{file}: its boxes allow no balanced question. Each needs photos that answer it "
                "differently, with objects that are not tiny."
            )
        samples = [sample for sets in self._sets_by_kind.values() for sample in chain(*sets)]
        samples.sort(key=lambda sample: sample.id)
        super().__init__(samples, source.seed, skip_unreadable)
        self.notes += [*notes, *self._question_notes(wanted), *_unknown_class_notes(scenes)]

    @cached_property
    def digest(self) -> str:
        """A hash of the questions, the photos and each question's true boxes."""
        boxes = json.dumps([sample.relevant for sample in self._samples])
        return hashlib.sha256(f"{super().digest}/{boxes}".encode()).hexdigest()

    @property
    def offers(self) -> dict[str, list[str]]:
        """The vocabularies that fill the parameters of an agent that trains on this suite."""
        words = {word for sample in self._samples for word in tokenize(sample.question)}
        return {"answers": list(ANSWERS), "words": sorted(words)}

    def objects(
        self, image_ids: Sequence[str], path: Path | None
    ) -> dict[str, list[tuple[str, Box]]]:
        if path:
            raise InputError("coco-objects has its own boxes, and takes no --boxes.")
        return {id: self._photos[id].labelled_boxes(SIZE) for id in image_ids}

    def _ordered(self) -> list[Sample]:
        """Interleave the kinds a balanced set at a time, so that any prefix is balanced too."""
        offsets_and_sets = []
        for sets in self._sets_by_kind.values():
            offset = 0
            for samples in sorted(sets, key=lambda samples: self._shuffle_key(samples[0])):
                offsets_and_sets.append((offset, samples))
                offset += len(samples)
        offsets_and_sets.sort(key=lambda pair: pair[0])
        return [sample for _, samples in offsets_and_sets for sample in samples]

    def _file(self, image_id: str) -> Path:
        return self._photos[image_id].file

    def _question_notes(self, wanted: Sequence[str]) -> list[str]:
        counts = ", ".join(
            f"{sum(map(len, sets)):,} on {kind}" for kind, sets in self._sets_by_kind.items()
        )
        notes = [f"Generated {len(self._samples):,} questions from the boxes: {counts}."]
        if absent := [kind for kind in wanted if kind not in self._sets_by_kind]:
            notes.append(f"The boxes allow no balanced question on {' or '.join(absent)}.")
        return notes


def _parse_kinds(kinds: list[str] | str | None) -> list[str]:
    wanted = [kinds] if isinstance(kinds, str) else kinds or list(KINDS)
    for kind in wanted:
        if kind not in KINDS:
            raise InputError(f"suite.kinds: {kind!r} is not one of {', '.join(KINDS)}.")
    return wanted


def _without_training_photos(
    photos: list[AnnotatedPhoto], preset: str | None
) -> list[AnnotatedPhoto]:
    """Drop the photos on which the preset's model was trained, before questions are balanced."""
    if not (seen := photos_seen_by(preset)):
        return photos
    digests = content_digests(photo.file for photo in photos)
    seen_files = {
        file for file, digest in digests.items() if seen & photo_fingerprints(digest, file.name)
    }
    return [photo for photo in photos if photo.file not in seen_files]


def _check_photos_exist(file: Path, photos: Sequence[AnnotatedPhoto], skip_missing: bool) -> None:
    missing = [photo.file for photo in photos if not os.path.isfile(photo.file)]
    if missing and len(missing) == len(photos):
        raise InputError(
            f"{file}: none of its {len(photos):,} photos was found, such as {missing[0].name}. "
            "Put them beside this file, or in a folder named images there."
        )
    if missing and not skip_missing:
        causes = [f"{path}: {file.name} lists it, and it is missing." for path in missing]
        raise unreadable_photos(causes)


def _scene(id: str, photo: AnnotatedPhoto) -> Scene:
    things = photo.things
    with suppress(Exception):  # `samples` reports a photo that does not open, if it is played
        things = photo.on_canvas(1)
    return Scene(id, things, photo.crowds)


def _sample_sets(scenes: Sequence[Scene], wanted: Sequence[str]) -> dict[str, list[list[Sample]]]:
    """Return balanced sets of samples for each wanted kind that has any, in similar numbers."""
    generated = question_sets(scenes, random.Random(0))
    by_kind = {kind: sets for kind, sets in generated.items() if kind in wanted and sets}
    limit = _MAX_IMBALANCE * min((sum(map(len, sets)) for sets in by_kind.values()), default=0)
    return {kind: _first_sets(sets, limit) for kind, sets in by_kind.items()}


def _first_sets(sets: Iterable[BalancedSet], limit: float) -> list[list[Sample]]:
    """Return as samples the first sets that hold at most `limit` questions, and at least one."""
    kept: list[list[Sample]] = []
    count = 0
    for questions in sets:
        count += len(questions)
        if kept and count > limit:
            break
        kept.append([_sample(question) for question in questions])
    return kept


def _sample(question: Question) -> Sample:
    image_id = question.scene.id
    boxes = ([round(SIZE * edge) for edge in box] for box in question.boxes)
    return Sample(
        id=hashlib.sha256(json.dumps([image_id, question.text]).encode()).hexdigest()[:16],
        image_id=image_id,
        question=question.text,
        answers=(question.answer,),
        answer_type=question.kind,
        relevant=tuple((left, top, right, bottom) for left, top, right, bottom in boxes),
        match="fair",
    )


def _unknown_class_notes(scenes: Iterable[Scene]) -> list[str]:
    """Return a warning if the default receiver's detector does not know some of the classes."""
    detector_classes = DETECTORS.component(_DEFAULT_DETECTOR).params["classes"]
    known = {tuple(tokenize(name)) for name in detector_classes}
    classes = sorted({kind for scene in scenes for kind in scene.by_kind})
    unknown = [
        name
        for name in classes
        if known.isdisjoint(tuple(tokenize(form)) for form in (name, noun(name).one))
    ]
    if not unknown:
        return []
    return [
        f"{len(unknown)} of the {len(classes)} classes, such as {unknown[0]!r}, are not "
        "COCO's, so the default receiver, mcan-dino, can only guess about them. blip can "
        "answer, and so can dino-rcnn and mcan-dino once trained on your photos."
    ]
