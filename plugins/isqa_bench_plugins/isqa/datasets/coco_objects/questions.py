"""The five kinds of question, in sets that no one can answer from their words.

A set is one question asked of several photos, each with another answer. Any change here is a new
version of the suite.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

from ..vqa.nouns import noun
from ..vqa.objects import Box, Thing

TINY = 0.01  # of the picture, by an object's box
_MOST = 4  # objects to count
_OFF_CENTRE = 0.08  # of the picture's side
_APART = 0.1  # two objects' centres, likewise, or their boxes if they are not close
_CLEARLY = 1.4  # times more or less than a size that is asked about
_SIZES = {"a twentieth": 0.05, "a tenth": 0.1, "a quarter": 0.25, "half": 0.5}
_PLACES = (
    ("on the left or on the right", "left", "right"),
    ("at the top or at the bottom", "top", "bottom"),
)
_ORDERS = (("to the left of", "to the right of"), ("above", "below"))

ANSWERS = ("yes", "no", *map(str, range(_MOST + 1)), *(w for _, *two in _PLACES for w in two))


@dataclass(frozen=True, eq=False)
class Scene:
    """Its boxes are shares of the upright photo. It has uncounted objects of the kinds `crowds`."""

    id: str
    things: Sequence[Thing]
    crowds: frozenset[str] = frozenset()

    @cached_property
    def by_kind(self) -> dict[str, list[Box]]:
        found = defaultdict(list)
        for each in self.things:
            found[each.kind].append(each.box)
        return {kind: sorted(found[kind]) for kind in sorted(found)}

    @cached_property
    def countable(self) -> dict[str, list[Box]]:
        return {
            kind: boxes
            for kind, boxes in self.by_kind.items()
            if kind not in self.crowds and min(map(_area, boxes)) >= TINY
        }

    @cached_property
    def single(self) -> dict[str, Box]:
        """What "the" can name."""
        return {kind: boxes[0] for kind, boxes in self.countable.items() if len(boxes) == 1}

    def lacks(self, kind: str) -> bool:
        return kind not in self.by_kind and kind not in self.crowds


@dataclass(frozen=True)
class Question:
    scene: Scene
    kind: str
    text: str
    answer: str
    boxes: tuple[Box, ...]


Set = list[Question]
# For each subject, the scenes that give each answer, with the boxes that it rests on.
_Cases = dict[tuple[str, ...], dict[str, list[tuple[Scene, tuple[Box, ...]]]]]


def question_sets(scenes: Sequence[Scene], rng: random.Random) -> dict[str, list[Set]]:
    """Of each kind, as many sets as the scenes allow, shuffled."""
    shuffled = rng.sample(scenes, len(scenes))
    found = {kind: list(sets(shuffled, rng)) for kind, sets in KINDS.items()}
    return {kind: rng.sample(sets, len(sets)) for kind, sets in found.items()}


def _presence(scenes: Sequence[Scene], rng: random.Random) -> Iterator[Set]:
    cases = _no_cases()
    for scene in scenes:
        for kind, boxes in scene.by_kind.items():
            if seen := tuple(each for each in boxes if _area(each) >= TINY):
                cases[kind,]["yes"].append((scene, seen))
    for (kind,), by_answer in sorted(cases.items()):
        by_answer["no"] = _without(kind, scenes, len(by_answer["yes"]), rng)
        yield from _sets("presence", f"Is there {noun(kind).with_article}?", by_answer)


def _count(scenes: Sequence[Scene], rng: random.Random) -> Iterator[Set]:
    """Over the counts that give the most questions: from none or one, to two or more."""
    cases = _no_cases()
    for scene in scenes:
        for kind, boxes in scene.countable.items():
            cases[kind,][str(len(boxes))].append((scene, tuple(boxes)))
    for (kind,), by_answer in sorted(cases.items()):
        by_answer["0"] = _without(kind, scenes, len(by_answer["2"]), rng)
        spans = (range(low, top + 1) for low in (0, 1) for top in range(2, _MOST + 1))
        ranges = [{str(n): by_answer[str(n)] for n in span} for span in spans]
        best = max(ranges, key=lambda each: len(each) * min(map(len, each.values())))
        yield from _sets("count", f"How many {noun(kind).many} are there?", best)


def _position(scenes: Sequence[Scene], rng: random.Random) -> Iterator[Set]:
    for axis, (words, *answers) in enumerate(_PLACES):
        cases = _no_cases()
        for scene in scenes:
            for kind, box in scene.single.items():
                if abs(off := _centre(box, axis) - 0.5) >= _OFF_CENTRE:
                    cases[kind,][answers[off > 0]].append((scene, (box,)))
        for (kind,), by_answer in sorted(cases.items()):
            yield from _sets("position", f"Is the {noun(kind).one} {words}?", by_answer)


def _size(scenes: Sequence[Scene], rng: random.Random) -> Iterator[Set]:
    """Each kind of object is set against the size that parts its instances most evenly."""
    options: dict[str, list[list[Set]]] = defaultdict(list)
    for words, share in _SIZES.items():
        cases = _no_cases()
        for scene in scenes:
            for kind, box in scene.single.items():
                if not share / _CLEARLY < _area(box) < share * _CLEARLY:
                    cases[kind,]["yes" if _area(box) > share else "no"].append((scene, (box,)))
        for (kind,), by_answer in sorted(cases.items()):
            text = f"Does the {noun(kind).one} span over {words} of the picture?"
            options[kind].append(list(_sets("size", text, by_answer)))
    for kind in sorted(options):
        yield from max(options[kind], key=len)


def _relation(scenes: Sequence[Scene], rng: random.Random) -> Iterator[Set]:
    yield from _order(scenes, rng)
    cases = _no_cases()
    for scene in scenes:
        for (one, box), (other, its) in combinations(scene.single.items(), 2):
            gap = max(max(box[n] - its[n + 2], its[n] - box[n + 2]) for n in (0, 1))
            if not 0 < gap < _APART:
                cases[one, other]["no" if gap > 0 else "yes"].append((scene, (box, its)))
    for pair, by_answer in sorted(cases.items()):
        first, second = (noun(each).one for each in rng.sample(pair, 2))
        yield from _sets("relation", f"Is the {first} close to the {second}?", by_answer)


def _order(scenes: Sequence[Scene], rng: random.Random) -> Iterator[Set]:
    """Each set is asked both ways round, as of a dog left of a cat and of a cat left of a dog."""
    for axis, words in enumerate(_ORDERS):
        cases = _no_cases()
        for scene in scenes:
            for (one, box), (other, its) in combinations(scene.single.items(), 2):
                if abs(ahead := _centre(box, axis) - _centre(its, axis)) >= _APART:
                    cases[one, other][words[ahead > 0]].append((scene, (box, its)))
        for pair, by_relation in sorted(cases.items()):
            for before, after in zip(*(by_relation[each] for each in words), strict=False):
                for swapped in (0, 1):
                    first, second = (noun(each).one for each in pair[:: -1 if swapped else 1])
                    asked = rng.randrange(2)
                    yes, no = (before, after) if asked == swapped else (after, before)
                    text = f"Is the {first} {words[asked]} the {second}?"
                    yield from _sets("relation", text, {"yes": [yes], "no": [no]})


KINDS: dict[str, Callable[[Sequence[Scene], random.Random], Iterator[Set]]] = {
    "presence": _presence,
    "count": _count,
    "position": _position,
    "size": _size,
    "relation": _relation,
}


def _no_cases() -> _Cases:
    return defaultdict(lambda: defaultdict(list))


def _sets(
    kind: str, text: str, by_answer: dict[str, list[tuple[Scene, tuple[Box, ...]]]]
) -> Iterator[Set]:
    answers = sorted(by_answer)
    for row in zip(*map(by_answer.__getitem__, answers), strict=False) if answers[1:] else ():
        yield [
            Question(scene, kind, text, answer, boxes)
            for answer, (scene, boxes) in zip(answers, row, strict=True)
        ]


def _without(
    kind: str, scenes: Sequence[Scene], count: int, rng: random.Random
) -> list[tuple[Scene, tuple[Box, ...]]]:
    start = rng.randrange(len(scenes))
    around = (scenes[(start + step) % len(scenes)] for step in range(len(scenes)))
    return [(each, ()) for each in islice((e for e in around if e.lacks(kind)), count)]


def _area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _centre(box: Box, axis: int) -> float:
    return (box[axis] + box[axis + 2]) / 2
