"""Question templates for a pinboard, in four families. Any change is a new version of the suite.

A family says how the card that answers a question is found. Each template gives its answers about
equally often, and its function name is the `kind` of its questions.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import product

from ..scenes.clip_art import KINDS, plural, with_article
from ..scenes.generator import Generator
from ..scenes.questions import Question, all_of, yes_no
from ..scenes.world import Scene, Thing
from .world import CELLS, SIGNS, Cell, cards_of, cell_of, lay_out, render

_STEPS = {"left of": (0, -1), "right of": (0, 1), "above": (-1, 0), "below": (1, 0)}
_SIZE_MARGIN = 4  # pixels between the sides of two cards that are compared


@dataclass(frozen=True)
class Detail(Question):
    """A question about a pinboard. Results group these by `family`."""

    family: str = ""

    @property
    def answer_type(self) -> str:
        return self.family

    @property
    def hinted(self) -> tuple[Thing, ...]:
        """The relevant cards, but only the first of a comparison, which tells the two apart."""
        return self.relevant[:1] if self.kind == "compare" else self.relevant


Template = Callable[[Scene, random.Random], Detail | None]


def ask(scene: Scene, rng: random.Random, family: str | None = None) -> Detail:
    """Return a random question of this family, or of a random family."""
    family = family or rng.choice(list(FAMILIES))
    templates = FAMILIES[family]
    while True:
        [template] = rng.choices(list(templates), list(templates.values()))
        if question := template(scene, rng):
            return replace(question, kind=template.__name__.lstrip("_"), family=family)


def _place(card: Thing) -> str:
    row, column = cell_of(card)
    return f"row {row + 1}, column {column + 1}"


def _counts(scene: Scene) -> Counter[str]:
    return Counter(card.kind for card in cards_of(scene))


def _singles(scene: Scene) -> list[Thing]:
    """Return the cards that are the only one of their class."""
    counts = _counts(scene)
    return [card for card in scene.things if counts[card.kind] == 1]


def _what(where: str, card: Thing) -> Detail:
    return Detail(f"What is {where}?", card.kind, (card,))


def _beside(scene: Scene, rng: random.Random, anchors: Iterable[tuple[str, Cell]]) -> Detail | None:
    """Ask for a card in a cell next to one of the named cells."""
    cards = {cell_of(card): card for card in cards_of(scene)}
    options = [
        _what(f"{side} the {name}", cards[row + down, column + across])
        for name, (row, column) in anchors
        for side, (down, across) in _STEPS.items()
        if (row + down, column + across) in cards
    ]
    return rng.choice(options) if options else None


def _cell(scene: Scene, rng: random.Random) -> Detail:
    card = rng.choice(cards_of(scene))
    return _what(f"in {_place(card)}", card)


def _check(scene: Scene, rng: random.Random) -> Detail:
    card, truth = rng.choice(cards_of(scene)), rng.random() < 0.5
    kind = card.kind if truth else rng.choice([other for other in KINDS if other != card.kind])
    return Detail(f"Is there {with_article(kind)} in {_place(card)}?", yes_no(truth), (card,))


def _size(scene: Scene, rng: random.Random) -> Detail:
    cards = sorted(cards_of(scene), key=lambda card: card.side)
    word, card = rng.choice([("smallest", cards[0]), ("largest", cards[-1])])
    return _what(f"on the {word} card", card)


def _gap(scene: Scene, rng: random.Random) -> Detail | None:
    [empty] = {*product(range(CELLS), range(CELLS))} - {*map(cell_of, scene.things)}
    return _beside(scene, rng, [("gap", empty)])


def _sign(scene: Scene, rng: random.Random) -> Detail | None:
    signs = (thing for thing in scene.things if thing.kind in SIGNS)
    return _beside(scene, rng, ((sign.kind, cell_of(sign)) for sign in signs))


def _exists(scene: Scene, rng: random.Random) -> Detail:
    present, counts = rng.random() < 0.5, _counts(scene)
    kind = rng.choice([kind for kind in KINDS if (kind in counts) == present])
    return Detail(f"Is there {with_article(kind)}?", yes_no(present), all_of(scene, kind))


def _count(scene: Scene, rng: random.Random) -> Detail:
    counts = _counts(scene)
    [count] = rng.choices([0, 1, max(counts.values())], [1, 1, 3])
    kind = rng.choice([kind for kind in KINDS if counts[kind] == count])
    return Detail(f"How many {plural(kind)} are there?", str(count), all_of(scene, kind))


def _row(scene: Scene, rng: random.Random) -> Detail:
    card, axis = rng.choice(_singles(scene)), rng.randrange(2)
    text = f"Which {('row', 'column')[axis]} is the {card.kind} in?"
    return Detail(text, str(cell_of(card)[axis] + 1), (card,))


def _compare(scene: Scene, rng: random.Random) -> Detail | None:
    singles = _singles(scene)
    pairs = [(a, b) for a, b in product(singles, singles) if abs(a.side - b.side) >= _SIZE_MARGIN]
    if not pairs:
        return None
    (a, b), [word] = rng.choice(pairs), rng.choices(["bigger", "smaller"], [3, 1])
    answer = yes_no((a.side > b.side) == (word == "bigger"))
    return Detail(f"Is the {a.kind} {word} than the {b.kind}?", answer, (a, b))


# Each family's templates, with their sampling weights. The card is `given` by its cell, found from
# the board's `layout`, found beside a `named` sign, or searched for over the `whole` board.
FAMILIES: dict[str, dict[Template, int]] = {
    "given": {_cell: 3, _check: 1},
    "layout": {_size: 1, _gap: 1},
    "named": {_sign: 1},
    "whole": {_exists: 1, _count: 1, _row: 1, _compare: 1},
}

DETAILS = Generator(
    name="details",
    capability="detail-questions",
    kinds=(*KINDS, *SIGNS),
    answers=("yes", "no", *map(str, range(5)), *KINDS),
    lay_out=lay_out,
    render=render,
    ask=ask,
)
