"""Generate balanced questions from labelled boxes. Any change is a new version of the suite.

Questions come in balanced sets: one text, asked of several photos that each give another answer.
So no answer can be guessed from the text alone.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from typing import NamedTuple

from ..formats.boxes import Box, Thing
from ..nouns import noun

_MIN_AREA = 0.01  # the share of the picture below which a box is too tiny to ask about
_MAX_COUNT = 4
_MIN_OFFSET = 0.08  # between an object's centre and the picture's, as a share of its side
_MIN_DISTANCE = 0.1  # between two objects' centres, or between boxes that are not "close"
_SIZE_MARGIN = 1.4  # the factor by which an area must differ from the size that is asked about
_SIZES = {"a twentieth": 0.05, "a tenth": 0.1, "a quarter": 0.25, "half": 0.5}
# These two have an entry for the x axis and one for the y axis.
_POSITIONS = (
    ("on the left or on the right", ("left", "right")),
    ("at the top or at the bottom", ("top", "bottom")),
)
_DIRECTIONS = (("to the left of", "to the right of"), ("above", "below"))

ANSWERS = ("yes", "no", *map(str, range(_MAX_COUNT + 1)), "left", "right", "top", "bottom")


@dataclass(frozen=True, eq=False)
class Scene:
    """A photo's objects, with boxes as fractions of the upright photo.

    `crowds` are the classes of which the photo shows more objects than have a box.
    """

    id: str
    things: Sequence[Thing]
    crowds: frozenset[str] = frozenset()

    @cached_property
    def by_kind(self) -> dict[str, list[Box]]:
        """The boxes of each class, in a fixed order."""
        boxes = defaultdict(list)
        for thing in self.things:
            boxes[thing.kind].append(thing.box)
        return {kind: sorted(boxes[kind]) for kind in sorted(boxes)}

    @cached_property
    def countable(self) -> dict[str, list[Box]]:
        """The boxes of each class that has no crowd and no tiny object."""
        return {
            kind: boxes
            for kind, boxes in self.by_kind.items()
            if kind not in self.crowds and min(map(_area, boxes)) >= _MIN_AREA
        }

    @cached_property
    def single(self) -> dict[str, Box]:
        """The box of each class with exactly one object, which a question can call "the dog"."""
        return {kind: boxes[0] for kind, boxes in self.countable.items() if len(boxes) == 1}

    def lacks(self, kind: str) -> bool:
        return kind not in self.by_kind and kind not in self.crowds


@dataclass(frozen=True)
class Question:
    """A question about one scene. `kind` is a key of `KINDS`, and `boxes` decide the answer."""

    scene: Scene
    kind: str
    text: str
    answer: str
    boxes: tuple[Box, ...]


class _Case(NamedTuple):
    """A scene that gives some answer, and the boxes on which that answer rests."""

    scene: Scene
    boxes: tuple[Box, ...]


BalancedSet = list[Question]
# For each class or pair of classes, the cases that give each answer.
_CaseTable = dict[tuple[str, ...], dict[str, list[_Case]]]


def question_sets(scenes: Sequence[Scene], rng: random.Random) -> dict[str, list[BalancedSet]]:
    """Return for each kind of question as many balanced sets as the scenes allow, shuffled."""
    shuffled = rng.sample(scenes, len(scenes))
    by_kind = {kind: list(generate(shuffled, rng)) for kind, generate in KINDS.items()}
    return {kind: rng.sample(sets, len(sets)) for kind, sets in by_kind.items()}


def _presence(scenes: Sequence[Scene], rng: random.Random) -> Iterator[BalancedSet]:
    cases = _case_table()
    for scene in scenes:
        for kind, boxes in scene.by_kind.items():
            if visible := tuple(box for box in boxes if _area(box) >= _MIN_AREA):
                cases[kind,]["yes"].append(_Case(scene, visible))
    for (kind,), by_answer in sorted(cases.items()):
        by_answer["no"] = _cases_without(kind, scenes, len(by_answer["yes"]), rng)
        yield from _balanced_sets("presence", f"Is there {noun(kind).with_article}?", by_answer)


def _count(scenes: Sequence[Scene], rng: random.Random) -> Iterator[BalancedSet]:
    """Use the range of counts, from 0 or 1 up to at least 2, that gives the most questions."""
    cases = _case_table()
    for scene in scenes:
        for kind, boxes in scene.countable.items():
            cases[kind,][str(len(boxes))].append(_Case(scene, tuple(boxes)))
    ranges = [range(low, high + 1) for low in (0, 1) for high in range(2, _MAX_COUNT + 1)]
    for (kind,), by_answer in sorted(cases.items()):
        by_answer["0"] = _cases_without(kind, scenes, len(by_answer["2"]), rng)
        options = [{str(count): by_answer[str(count)] for count in counts} for counts in ranges]
        best = max(options, key=lambda option: len(option) * min(map(len, option.values())))
        yield from _balanced_sets("count", f"How many {noun(kind).many} are there?", best)


def _position(scenes: Sequence[Scene], rng: random.Random) -> Iterator[BalancedSet]:
    for axis, (phrase, answers) in enumerate(_POSITIONS):
        cases = _case_table()
        for scene in scenes:
            for kind, box in scene.single.items():
                offset = _centre(box, axis) - 0.5
                if abs(offset) >= _MIN_OFFSET:
                    cases[kind,][answers[offset > 0]].append(_Case(scene, (box,)))
        for (kind,), by_answer in sorted(cases.items()):
            yield from _balanced_sets("position", f"Is the {noun(kind).one} {phrase}?", by_answer)


def _size(scenes: Sequence[Scene], rng: random.Random) -> Iterator[BalancedSet]:
    """Ask each class about the size that splits its objects most evenly."""
    options: dict[str, list[list[BalancedSet]]] = defaultdict(list)
    for phrase, share in _SIZES.items():
        cases = _case_table()
        for scene in scenes:
            for kind, box in scene.single.items():
                if not share / _SIZE_MARGIN < _area(box) < share * _SIZE_MARGIN:
                    cases[kind,]["yes" if _area(box) > share else "no"].append(_Case(scene, (box,)))
        for (kind,), by_answer in sorted(cases.items()):
            text = f"Does the {noun(kind).one} span over {phrase} of the picture?"
            options[kind].append(list(_balanced_sets("size", text, by_answer)))
    for kind in sorted(options):
        yield from max(options[kind], key=len)


def _relation(scenes: Sequence[Scene], rng: random.Random) -> Iterator[BalancedSet]:
    yield from _direction(scenes, rng)
    yield from _closeness(scenes, rng)


def _direction(scenes: Sequence[Scene], rng: random.Random) -> Iterator[BalancedSet]:
    """Ask about each pair of scenes twice: once with each class as the question's subject."""
    for axis, phrases in enumerate(_DIRECTIONS):
        cases = _case_table()
        for pair, case in _object_pairs(scenes):
            offset = _centre(case.boxes[0], axis) - _centre(case.boxes[1], axis)
            if abs(offset) >= _MIN_DISTANCE:
                cases[pair][phrases[offset > 0]].append(case)
        for pair, by_phrase in sorted(cases.items()):
            for before, after in zip(by_phrase[phrases[0]], by_phrase[phrases[1]], strict=False):
                for swapped, (first, second) in enumerate((pair, pair[::-1])):
                    asked = rng.randrange(2)
                    yes, no = (before, after) if asked == swapped else (after, before)
                    text = f"Is the {noun(first).one} {phrases[asked]} the {noun(second).one}?"
                    yield from _balanced_sets("relation", text, {"yes": [yes], "no": [no]})


def _closeness(scenes: Sequence[Scene], rng: random.Random) -> Iterator[BalancedSet]:
    cases = _case_table()
    for pair, case in _object_pairs(scenes):
        a, b = case.boxes
        gap = max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3])
        if not 0 < gap < _MIN_DISTANCE:
            cases[pair]["no" if gap > 0 else "yes"].append(case)
    for pair, by_answer in sorted(cases.items()):
        first, second = (noun(kind).one for kind in rng.sample(pair, 2))
        yield from _balanced_sets("relation", f"Is the {first} close to the {second}?", by_answer)


KINDS: dict[str, Callable[[Sequence[Scene], random.Random], Iterator[BalancedSet]]] = {
    "presence": _presence,
    "count": _count,
    "position": _position,
    "size": _size,
    "relation": _relation,
}


def _case_table() -> _CaseTable:
    return defaultdict(lambda: defaultdict(list))


def _object_pairs(scenes: Sequence[Scene]) -> Iterator[tuple[tuple[str, ...], _Case]]:
    """Yield the classes and the boxes of each two objects that a question can name."""
    for scene in scenes:
        for (kind, box), (other_kind, other_box) in combinations(scene.single.items(), 2):
            yield (kind, other_kind), _Case(scene, (box, other_box))


def _balanced_sets(
    kind: str, text: str, by_answer: Mapping[str, Sequence[_Case]]
) -> Iterator[BalancedSet]:
    """Yield sets with one case for each answer, until the rarest answer has no case left."""
    answers = sorted(by_answer)
    if len(answers) < 2:
        return
    for cases in zip(*(by_answer[answer] for answer in answers), strict=False):
        yield [
            Question(case.scene, kind, text, answer, case.boxes)
            for answer, case in zip(answers, cases, strict=True)
        ]


def _cases_without(
    kind: str, scenes: Sequence[Scene], count: int, rng: random.Random
) -> list[_Case]:
    """Return up to `count` scenes that lack a class, searching from a random start."""
    start = rng.randrange(len(scenes))
    rotated = (scenes[(start + step) % len(scenes)] for step in range(len(scenes)))
    return list(islice((_Case(scene, ()) for scene in rotated if scene.lacks(kind)), count))


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _centre(box: Box, axis: int) -> float:
    return (box[axis] + box[axis + 2]) / 2
