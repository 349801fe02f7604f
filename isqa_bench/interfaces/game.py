"""A game: all that the core knows of one."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import IsqaError, is_out_of_memory
from isqa_bench_registry.seats import Seat

from .dataset import Dataset
from .presentation import Frame, Ranking, Wording
from .seeds import derive_seed
from .suite import Item, unit_of
from .team import Team, blame, players_by_kind

if TYPE_CHECKING:
    from pydantic import TypeAdapter

    from ..store.chunks import Record


class Played(Protocol):
    """An episode: the transcript of one finished game."""

    @property
    def sample(self) -> Item:
        """The item that it was about."""


RulesT = TypeVar("RulesT")
ItemT = TypeVar("ItemT", bound=Item)
EpisodeT = TypeVar("EpisodeT", bound=Played)


class Skip(Exception):
    """Raised by `GameSpec.fit`, with the reason why a team cannot play under some rules."""


class Table(Protocol):
    """Plays one batch of items under any number of teams, and may share work between them."""

    def play(self, rules: Any, team: Team, items: Sequence[Any], /) -> Sequence[Played]:
        """An episode for each item. A player's fault is an `IsqaError` that names it."""


class GameSpec(Protocol[RulesT, ItemT, EpisodeT]):
    """A game. Give `rules`, `episode`, `ranking`, `play` and `frames`: the rest has defaults.

    Declare it with its seats, as `Component(kind="game", seats=(Seat("artist", "sketch"),), ...)`.
    Its `defaults` name its usual `suite`, and the `metrics` that are always measured.
    `isqa-bench new-plugin NAME --kind game` writes a whole one. In outline:

        class Dots(GameSpec):
            rules, episode, ranking = Rules, Episode, Ranking("dots-right")

            def play(self, rules, players, item, rng):
                dots = players["artist"].sketch(item.shape, rules.dots, rng)
                return Episode(sample=item, dots=dots, guess=nearest_shape(dots))

            def frames(self, episode):
                return [Frame(draw(episode.dots), "the sketch", episode.guess)]

    Attributes:
        rules: A frozen dataclass, whose fields are `--set rules.*`. Each needs a default unless it
            is a `Flag`.
        episode: A dataclass of plain values, with the item as its `sample`.
        ranking: What its boards rank by.
        wording: Its words for tables and messages.
        dataset: How its suites are opened.
        presets: Named sets of rules, for `--set rules.preset=NAME`. A rule that is given too wins.
        marks: The capabilities that results note of a player, each with its note.
        declaration: Its `Component`, which the core fills in.
    """

    rules: type[RulesT]
    episode: type[EpisodeT]
    ranking: Ranking
    wording: Wording = Wording()
    dataset: type[Dataset[ItemT]] = Dataset
    presets: Mapping[str, Mapping[str, object]] = MappingProxyType({})
    marks: Mapping[str, str] = MappingProxyType({"control": "control"})
    declaration: Component

    def play(
        self, rules: RulesT, players: Mapping[str, Any], item: ItemT, rng: random.Random, /
    ) -> EpisodeT:
        """Play one game. `players` are by seat. Draw every random number from `rng`."""
        raise NotImplementedError("a game needs `play`, or a `table` of its own")

    def frames(self, episode: EpisodeT, /) -> Sequence[Frame]:
        """Up to five pictures of a game, ending with how it ended."""
        raise NotImplementedError

    def title(self, episode: EpisodeT, /) -> str:
        """What stands over its pictures."""
        return episode.sample.id

    def facts(self, episode: EpisodeT, /) -> Mapping[str, object]:
        """Its row of `Run.questions()`, in plain values. A replay must give the same."""
        plain = (each for each in vars(episode).items() if isinstance(each[1], str | int | float))
        return {"id": episode.sample.id, **dict(plain)}

    def glance(self, episode: EpisodeT, /) -> tuple[Frame | None, Frame | None]:
        """For a paper's strip of examples: what all teams were given, and what this one made."""
        return None, next(reversed(self.frames(episode)), None)

    def svg(self, episode: EpisodeT, /) -> str | None:
        """Its final sketch as an SVG document, if it is one of strokes."""
        return None

    def fit(self, rules: RulesT, team: Team, data: Dataset[ItemT] | None, /) -> RulesT:
        """The rules under which this team really plays, or `Skip`. `fetch` has no `data`."""
        return rules

    def traits(self, team: Team, /) -> Mapping[str, Any]:
        """More fields for a team's row of results."""
        return {}

    def remarks(self, row: Mapping[str, Any], /) -> Iterable[str]:
        """What a reader should know of the team in a row of results."""
        return ()

    def table(self, content: Any, device: str, seed: int, /) -> Table:
        """For games that are played in batches. `content` is from the dataset's method."""
        return _OneByOne(self, seed)

    def encode(self, episode: EpisodeT, /) -> "Record":
        """As it is stored. What is once stored must be decoded by every later version."""
        from ..store.chunks import Record

        fields = _plain(episode, self.episode, self.declaration.name)
        unit = unit_of(episode.sample)
        return Record(id=episode.sample.id, fields={"episode": fields, "unit": unit}, arrays={})

    def decode(self, record: "Record", data: Callable[[], Any] | None = None, /) -> EpisodeT:
        """`data` opens the `Dataset`, for an episode that loads a part of itself from there."""
        episode: EpisodeT = _adapter(self.episode).validate_python(record.fields["episode"])
        return episode

    def sources(self) -> Iterable[Path]:
        """The files that decide a game, if not all that its module imports. Runs key on them."""
        return ()

    def __hash__(self) -> int:
        return id(self)


AnyGame = GameSpec[Any, Any, Any]


def baseline_seat(game: AnyGame) -> Seat | None:
    """The first that a team can do without."""
    return next((each for each in game.declaration.seats if each.baseline), None)


@dataclass(frozen=True)
class _OneByOne:
    game: AnyGame
    seed: int

    def play(self, rules: object, team: Team, items: Sequence[Item], /) -> list[Played]:
        players, episodes = players_by_kind(self.game.declaration, team), []
        for item in items:
            rng = random.Random(derive_seed(self.seed, item.id))
            try:
                episodes.append(self.game.play(rules, players, item, rng))
            except (Exception, SystemExit) as error:
                if is_out_of_memory(error):
                    raise
                raise blame(error, self.game.declaration, team, item.id) from error
        return episodes


def _plain(episode: Played, kind: type, game: str) -> object:
    """As JSON holds it, once it is known to read back. Arrays and their scalars become plain."""
    from pydantic import PydanticUserError, ValidationError
    from pydantic_core import to_jsonable_python

    if not isinstance(episode, kind):
        raise IsqaError(f"game {game} gave {type(episode).__name__}, not {kind.__name__}.")
    try:
        plain = to_jsonable_python(episode, fallback=lambda array: array.tolist())
        return _adapter(kind).dump_python(_adapter(kind).validate_python(plain), mode="json")
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (PydanticUserError, AttributeError):
        cause = "its fields must be numbers, text, or lists, dictionaries or dataclasses of those"
    raise IsqaError(
        f"game {game} cannot store {kind.__name__} ({cause}). Mend that, or give the game its own "
        "`encode` and `decode`."
    )


@cache
def _adapter(episode: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(episode)
