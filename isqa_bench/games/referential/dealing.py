"""Dealing each game its candidates.

Pictures are split into galleries, and a game's candidates all come from its target's gallery.
Games of different galleries then share no picture, so the gallery is the statistics' unit.

Where the candidates must differ in class or group, a gallery has equally many pictures of each that
it holds. Otherwise a picker could tell the target from the candidates alone, by the commoner class.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from isqa_bench_registry.errors import InputError

from .pictures import Picture
from .rules import Rules

Key = Callable[[Picture], str]

_CLASS_FOLDERS = "With --data, a class is a subfolder, and a group is a folder of those."


@dataclass(frozen=True, kw_only=True)
class Deal:
    """The sender is shown `sample`, and the picker should choose `candidates[answer]`."""

    sample: Picture
    candidates: tuple[Picture, ...]
    answer: int
    gallery: str


class Dealer:
    """Galleries follow the pictures' order, so that the first games need few pictures."""

    def __init__(self, rules: Rules, pictures: Sequence[Picture]) -> None:
        self._rules, grouped = rules, any(each.group for each in pictures)
        kin = "group" if grouped else "label"
        apart = "id" if rules.match == "original" else "label"
        # What the candidates of one game all differ in, and what they all have in common.
        self._apart = kin if rules.distractors == "far" else apart
        self._kin = kin if rules.distractors == "close" else None
        if self._kin == self._apart:
            raise InputError(
                f"distractors=close with match={rules.match} needs groups of classes, and the "
                f"pictures have {_count(pictures, 'label')} and no groups. {_CLASS_FOLDERS}"
            )
        pools = _by(attrgetter(self._kin) if self._kin else lambda _: "", pictures)
        self.galleries = [each for pool in pools.values() for each in self._split(pool)]
        self._homes = {each.id: gallery for gallery in self.galleries for each in gallery}
        counts = Counter(map(attrgetter(self._apart), pictures))
        # Galleries fill unevenly from uneven classes, so then they are played one after another.
        dealt = (each for each in pictures if each.id in self._homes)
        by_gallery = (each for gallery in self.galleries for each in gallery)
        self.targets = [*(by_gallery if len({*counts.values()}) > 1 else dealt)]

    def gallery(self, picture: Picture) -> list[Picture]:
        if picture.id not in self._homes:
            raise InputError(
                f"{picture.id} is in no gallery, since its {_NOUNS[self._apart][0]} is too common."
            )
        return self._homes[picture.id]

    def deal(self, target: Picture, rng: random.Random) -> Deal:
        gallery, key = self.gallery(target), attrgetter(self._apart)
        kinds = _by(key, gallery)
        own, right = kinds.pop(key(target)), target
        if self._rules.match == "different":
            right = rng.choice([e for e in own if e.label == target.label and e != target])
        wrong = rng.sample([*kinds.values()], self._rules.candidates - 1)
        candidates = [rng.choice(each) for each in wrong]
        candidates.insert(answer := rng.randrange(self._rules.candidates), right)
        return Deal(
            sample=target, candidates=tuple(candidates), answer=answer, gallery=gallery[0].id
        )

    def _split(self, pool: Sequence[Picture]) -> list[list[Picture]]:
        """Each lot joins a gallery that lacks its kind: the first with room, or else any."""
        size, key = self._rules.candidates, attrgetter(self._apart)
        galleries: list[list[list[Picture]]] = []
        full, after = 0, Counter[str]()
        for lot in self._lots(pool):
            place = max(full, after[key(lot[0])])
            galleries += [[] for _ in range(place + 1 - len(galleries))]
            galleries[place].append(lot)
            after[key(lot[0])] = place + 1
            full += len(galleries[place]) == size
        if not full:
            where = f"{getattr(pool[0], self._kin)!r} has" if self._kin else "the data has"
            raise InputError(
                f"{size} candidates with match={self._rules.match} and distractors="
                f"{self._rules.distractors} need {size} {_NOUNS[self._apart][1]}, and {where} "
                f"{_count(pool, self._apart)}. Lower rules.candidates."
                + f" {_CLASS_FOLDERS}"
                * (self._apart != "id")
            )
        spare = (lot for each in galleries[full:] for lot in each)
        kinds, homeless = [{key(lot[0]) for lot in each} for each in galleries[:full]], set[str]()
        for turn, lot in enumerate(spare):
            if (kind := key(lot[0])) in homeless:
                continue
            places = (full - 1 - (turn + step) % full for step in range(full))
            if (home := next((each for each in places if kind not in kinds[each]), None)) is None:
                homeless.add(kind)
            else:
                galleries[home].append(lot)
                kinds[home].add(kind)
        return [[each for lot in gallery for each in lot] for gallery in galleries[:full]]

    def _lots(self, pool: Sequence[Picture]) -> list[list[Picture]]:
        """What must stay together: for `different`, two pictures of a class."""
        if self._rules.match != "different":
            return [[each] for each in pool]
        lots, places = [], {each.id: place for place, each in enumerate(pool)}
        classes = _by(attrgetter("label"), pool)
        if short := sorted(label for label, own in classes.items() if len(own) < 2):
            raise InputError(
                f"match=different needs 2 pictures of each class, and {short[0]!r} has 1"
                + f", as have {len(short) - 1} more" * (len(short) > 1)
                + "."
            )
        for own in classes.values():
            lots += [own[start : start + 2] for start in range(0, len(own) - 1, 2)]
        return sorted(lots, key=lambda lot: places[lot[0].id])


_NOUNS = {
    "id": ("picture", "pictures"),
    "label": ("class", "classes"),
    "group": ("group", "groups"),
}


def _count(pictures: Iterable[Picture], field: str) -> str:
    count = len({getattr(each, field) for each in pictures})
    return f"{count:,} {_NOUNS[field][count != 1]}"


def _by(key: Key, pictures: Iterable[Picture]) -> dict[str, list[Picture]]:
    found = defaultdict(list)
    for each in pictures:
        found[key(each)].append(each)
    return dict(found)
