"""Question templates for a scene. Any change is a new version of the suite.

No question needs colour. Each template gives its answers equally often, and returns None where the
answer would be a close call. A template's function name is the `kind` of its questions.
"""

import math
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from .clip_art import KINDS, plural, with_article
from .world import SIZE, Scene, Thing

_CORNERS = ("top left", "top right", "bottom left", "bottom right")
ANSWERS = ("yes", "no", *map(str, range(5)), *_CORNERS, *KINDS)

# For each direction: how far a thing's centre lies that way, and how far its edge reaches.
_DIRECTIONS: dict[str, Callable[[Thing], tuple[float, float]]] = {
    "left": lambda thing: (SIZE - thing.x, SIZE - thing.box[0]),
    "right": lambda thing: (thing.x, thing.box[2]),
    "top": lambda thing: (SIZE - thing.y, SIZE - thing.box[1]),
    "bottom": lambda thing: (thing.y, thing.box[3]),
}
_RELATIONS = {"left": "left of", "right": "right of", "top": "above", "bottom": "below"}
_EXTREMES = {"left": "leftmost", "right": "rightmost", "top": "highest", "bottom": "lowest"}
_MARGIN = 8  # pixels by which a position must be clear


@dataclass(frozen=True)
class Question:
    """A question, its answer and the objects that decide it. `kind` names its template."""

    text: str
    answer: str
    relevant: tuple[Thing, ...]
    kind: str = ""

    @property
    def hinted(self) -> tuple[Thing, ...]:
        """The objects to which a receiver's attention is guided in training."""
        return self.relevant

    @property
    def answers(self) -> tuple[str, ...]:
        return (self.answer,)

    @property
    def answer_type(self) -> str:
        if self.answer in ("yes", "no"):
            return "yes/no"
        return "number" if self.answer.isdigit() else "other"


def ask(scene: Scene, rng: random.Random) -> Question:
    """Return a random question about a scene."""
    while True:
        [template] = rng.choices(list(_TEMPLATES), list(_TEMPLATES.values()))
        for _ in range(4):
            if question := template(scene, rng):
                return replace(question, kind=template.__name__.lstrip("_"))


def yes_no(truth: bool) -> str:
    return "yes" if truth else "no"


def all_of(scene: Scene, kind: str) -> tuple[Thing, ...]:
    """Return a scene's objects of one class."""
    return tuple(thing for thing in scene.things if thing.kind == kind)


def _singles(scene: Scene) -> list[Thing]:
    """Return the objects that are the only one of their class."""
    return [thing for thing in scene.things if len(all_of(scene, thing.kind)) == 1]


def _repeated(scene: Scene) -> str:
    """Return the one class that has several objects."""
    return Counter(thing.kind for thing in scene.things).most_common(1)[0][0]


def _random_kind(scene: Scene, rng: random.Random, present: bool) -> str:
    shown = {thing.kind for thing in scene.things}
    return rng.choice([kind for kind in KINDS if (kind in shown) == present])


def _bigger(a: Thing, b: Thing) -> bool:
    return a.side >= 1.15 * b.side and a.area >= 1.25 * b.area


def _exists(scene: Scene, rng: random.Random) -> Question:
    present = rng.random() < 0.5
    kind = _random_kind(scene, rng, present)
    return Question(f"Is there {with_article(kind)}?", yes_no(present), all_of(scene, kind))


def _count(scene: Scene, rng: random.Random) -> Question:
    # The repeated class has 2, 3 or 4 objects, so each count from 0 to 4 is equally likely.
    absent, single = _random_kind(scene, rng, present=False), rng.choice(_singles(scene)).kind
    [kind] = rng.choices([absent, single, _repeated(scene)], [1, 1, 3])
    things = all_of(scene, kind)
    return Question(f"How many {plural(kind)} are there?", str(len(things)), things)


def _half(scene: Scene, rng: random.Random) -> Question | None:
    thing, side = rng.choice(_singles(scene)), rng.choice(list(_DIRECTIONS))
    lead = _DIRECTIONS[side](thing)[0] - SIZE / 2
    if abs(lead) < _MARGIN:
        return None
    return Question(f"Is the {thing.kind} in the {side} half?", yes_no(lead > 0), (thing,))


def _where(scene: Scene, rng: random.Random) -> Question | None:
    thing = rng.choice(_singles(scene))
    across, down = thing.x - SIZE / 2, thing.y - SIZE / 2
    if min(abs(across), abs(down)) < _MARGIN:
        return None
    corner = _CORNERS[2 * (down > 0) + (across > 0)]
    return Question(f"Which quarter is the {thing.kind} in?", corner, (thing,))


def _relation(scene: Scene, rng: random.Random) -> Question | None:
    (a, b), side = rng.sample(_singles(scene), 2), rng.choice(list(_DIRECTIONS))
    lead = _DIRECTIONS[side](a)[0] - _DIRECTIONS[side](b)[0]
    if abs(lead) < 2 * _MARGIN:
        return None
    return Question(f"Is the {a.kind} {_RELATIONS[side]} the {b.kind}?", yes_no(lead > 0), (a, b))


def _compare(scene: Scene, rng: random.Random) -> Question | None:
    (a, b), word = rng.sample(_singles(scene), 2), rng.choice(["bigger", "smaller"])
    if not (_bigger(a, b) or _bigger(b, a)):
        return None
    answer = yes_no(_bigger(a, b) == (word == "bigger"))
    return Question(f"Is the {a.kind} {word} than the {b.kind}?", answer, (a, b))


def _winner(text: str, scene: Scene, beats: Callable[[Thing, Thing], bool]) -> Question | None:
    """Ask for the object that clearly beats every object of another class, if there is one."""
    for thing in scene.things:
        if all(beats(thing, other) for other in scene.things if other.kind != thing.kind):
            return Question(text, thing.kind, (thing,))
    return None


def _extreme(scene: Scene, rng: random.Random) -> Question | None:
    side = rng.choice(list(_DIRECTIONS))

    def beats(a: Thing, b: Thing) -> bool:
        (centre, edge), (other_centre, other_edge) = map(_DIRECTIONS[side], (a, b))
        return centre >= other_centre + _MARGIN and edge > other_edge

    return _winner(f"What is the {_EXTREMES[side]} object?", scene, beats)


def _largest(scene: Scene, rng: random.Random) -> Question | None:
    return _winner("What is the largest object?", scene, _bigger)


def _nearest(scene: Scene, rng: random.Random) -> Question | None:
    anchor = rng.choice(_singles(scene))
    others = Scene(scene.id, tuple(thing for thing in scene.things if thing is not anchor))

    def distance(thing: Thing) -> float:
        return math.hypot(thing.x - anchor.x, thing.y - anchor.y)

    text = f"What is closest to the {anchor.kind}?"
    nearest = _winner(text, others, lambda a, b: 1.4 * distance(a) <= distance(b))
    return nearest and Question(text, nearest.answer, (anchor, *nearest.relevant))


def _several(scene: Scene, rng: random.Random) -> Question:
    kind = _repeated(scene)
    return Question("What appears more than once?", kind, all_of(scene, kind))


# Each template, with its sampling weight.
_TEMPLATES: dict[Callable[[Scene, random.Random], Question | None], int] = {
    _exists: 12,
    _half: 5,
    _relation: 9,
    _compare: 6,
    _count: 24,
    _where: 12,
    _extreme: 14,
    _largest: 8,
    _nearest: 5,
    _several: 5,
}
