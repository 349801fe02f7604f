"""Choosing the candidates of each episode.

Pictures are split into galleries, and an episode's candidates all come from its target's gallery.
Episodes of different galleries then share no picture, so the statistics cluster by gallery.

Where the candidates must differ in class or group, a gallery has equally many pictures of each that
it holds. Otherwise a picker could guess the target without the sketch, by the commoner class.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from isqa_bench_registry.errors import InputError

from .rules import Rules

SIZE = 128  # The side of the built-in suite's pictures, in pixels.

_FOLDER_HINT = "With --data, a class is a subfolder, and a group is a folder of those."
_NOUNS = {
    "id": ("picture", "pictures"),
    "label": ("class", "classes"),
    "group": ("group", "groups"),
}


@dataclass(frozen=True)
class Picture:
    """A picture's unique `id`, its class as `label`, and the `group` of that class, if any."""

    id: str
    label: str = ""
    group: str = ""


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The setup of one episode: the sender sees `sample`, and `candidates[answer]` is right.

    `gallery` names the gallery from which they all come, by the id of its first picture.
    """

    sample: Picture
    candidates: tuple[Picture, ...]
    answer: int
    gallery: str


# Pictures that must go into the same gallery: one, or under `match=different` two of a class.
_Bundle = list[Picture]


class TrialSampler:
    """Splits pictures into galleries under some rules, and samples trials from them.

    Attributes:
        galleries: The galleries. They follow the pictures' order, so that a run's first episodes
            need few pictures.
        targets: The pictures that are in a gallery, in the order in which they are played.
    """

    def __init__(self, rules: Rules, pictures: Sequence[Picture]) -> None:
        self._rules = rules
        family = "group" if any(picture.group for picture in pictures) else "label"
        identity = "id" if rules.match == "original" else "label"
        # The field in which a trial's candidates all differ, and the one that they all share.
        self._distinct_field = family if rules.distractors == "far" else identity
        self._shared_field = family if rules.distractors == "close" else None
        if self._shared_field == self._distinct_field:
            raise InputError(
                f"distractors=close with match={rules.match} needs groups of classes, and the "
                f"pictures have {_count(pictures, 'label')} and no groups. {_FOLDER_HINT}"
            )
        self._kind = attrgetter(self._distinct_field)
        pools = _group_by(self._shared_field, pictures).values()
        self.galleries = [gallery for pool in pools for gallery in self._split(pool)]
        self._gallery_by_id = {
            picture.id: gallery for gallery in self.galleries for picture in gallery
        }
        if len(set(Counter(map(self._kind, pictures)).values())) > 1:
            # Uneven classes fill the galleries unevenly, so these are played one after another.
            self.targets = [picture for gallery in self.galleries for picture in gallery]
        else:
            self.targets = [picture for picture in pictures if picture.id in self._gallery_by_id]

    def gallery(self, picture: Picture) -> list[Picture]:
        """Return the gallery that holds a picture."""
        if picture.id not in self._gallery_by_id:
            noun = _NOUNS[self._distinct_field][0]
            raise InputError(f"{picture.id} is in no gallery, since its {noun} is too common.")
        return self._gallery_by_id[picture.id]

    def sample(self, target: Picture, rng: random.Random) -> Trial:
        """Draw the target's candidates from its gallery, with the right one at a random index."""
        gallery = self.gallery(target)
        by_kind = _group_by(self._distinct_field, gallery)
        same_kind, right = by_kind.pop(self._kind(target)), target
        if self._rules.match == "different":
            right = rng.choice(
                [other for other in same_kind if other.label == target.label and other != target]
            )
        wrong_kinds = rng.sample(list(by_kind.values()), self._rules.candidates - 1)
        candidates = [rng.choice(pictures) for pictures in wrong_kinds]
        answer = rng.randrange(self._rules.candidates)
        candidates.insert(answer, right)
        return Trial(
            sample=target, candidates=tuple(candidates), answer=answer, gallery=gallery[0].id
        )

    def _split(self, pool: Sequence[Picture]) -> list[list[Picture]]:
        """Put each bundle in the first gallery that has room and lacks its kind."""
        galleries: list[list[_Bundle]] = []
        full, next_for_kind = 0, Counter[str]()
        for bundle in self._bundles(pool):
            index = max(full, next_for_kind[self._kind(bundle[0])])
            galleries += [[] for _ in range(index + 1 - len(galleries))]
            galleries[index].append(bundle)
            next_for_kind[self._kind(bundle[0])] = index + 1
            if len(galleries[index]) == self._rules.candidates:
                full += 1
        if not full:
            raise self._too_few(pool)
        leftovers = [bundle for gallery in galleries[full:] for bundle in gallery]
        galleries = galleries[:full]
        self._distribute(leftovers, galleries)
        return [[picture for bundle in gallery for picture in bundle] for gallery in galleries]

    def _distribute(self, leftovers: Sequence[_Bundle], galleries: list[list[_Bundle]]) -> None:
        """Add each leftover to a full gallery that lacks its kind, or drop it if there is none."""
        kinds = [{self._kind(bundle[0]) for bundle in gallery} for gallery in galleries]
        count, everywhere = len(galleries), set[str]()
        for turn, bundle in enumerate(leftovers):
            if (kind := self._kind(bundle[0])) in everywhere:
                continue
            for step in range(count):  # from the last backwards, starting one further each turn
                index = count - 1 - (turn + step) % count
                if kind not in kinds[index]:
                    galleries[index].append(bundle)
                    kinds[index].add(kind)
                    break
            else:
                everywhere.add(kind)

    def _bundles(self, pool: Sequence[Picture]) -> list[_Bundle]:
        if self._rules.match != "different":
            return [[picture] for picture in pool]
        classes = _group_by("label", pool)
        if singles := sorted(label for label, pictures in classes.items() if len(pictures) < 2):
            others = f", as have {len(singles) - 1} more" if len(singles) > 1 else ""
            raise InputError(
                f"match=different needs 2 pictures of each class, and {singles[0]!r} has 1{others}."
            )
        pairs = [
            pictures[start : start + 2]
            for pictures in classes.values()
            for start in range(0, len(pictures) - 1, 2)
        ]
        positions = {picture.id: position for position, picture in enumerate(pool)}
        return sorted(pairs, key=lambda pair: positions[pair[0].id])

    def _too_few(self, pool: Sequence[Picture]) -> InputError:
        rules, field = self._rules, self._distinct_field
        name = repr(getattr(pool[0], self._shared_field)) if self._shared_field else "the data"
        hint = "" if field == "id" else f" {_FOLDER_HINT}"
        return InputError(
            f"{rules.candidates} candidates with match={rules.match} and distractors="
            f"{rules.distractors} need {rules.candidates} {_NOUNS[field][1]}, and {name} has "
            f"{_count(pool, field)}. Lower rules.candidates.{hint}"
        )


def _count(pictures: Iterable[Picture], field: str) -> str:
    """Say how many values of a field the pictures have, as in "3 classes"."""
    count, (singular, plural) = len(_group_by(field, pictures)), _NOUNS[field]
    return f"{count:,} {singular if count == 1 else plural}"


def _group_by(field: str | None, pictures: Iterable[Picture]) -> dict[str, list[Picture]]:
    """Group pictures by the value of a field. With no field, they all form one group."""
    groups = defaultdict(list)
    for picture in pictures:
        groups[getattr(picture, field) if field else ""].append(picture)
    return dict(groups)
