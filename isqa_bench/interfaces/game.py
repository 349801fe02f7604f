"""`GameSpec`, the interface through which the core plays, stores and shows any game."""

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import IsqaError, is_out_of_memory
from isqa_bench_registry.seats import Seat

from .concurrency import concurrency_of, taking_turns
from .presentation import Frame, Ranking, Wording
from .seeds import derive_seed
from .suite import Dataset, Item, unit_of
from .team import Team, agents_by_kind, blame
from .transcripts import making_move

if TYPE_CHECKING:
    from pydantic import TypeAdapter

    from ..store.chunks import Record


class AnyEpisode(Protocol):
    """An episode of any game: the transcript of one item's play."""

    @property
    def sample(self) -> Item:
        """The item that was played."""


RulesT = TypeVar("RulesT")
ItemT = TypeVar("ItemT", bound=Item)
EpisodeT = TypeVar("EpisodeT", bound=AnyEpisode)


class Table(Protocol):
    """A batch of items that any number of teams can play. It may share work between them."""

    def play(self, rules: Any, team: Team, items: Sequence[Any], /) -> Sequence[AnyEpisode]:
        """Return an episode for each item. An agent's fault is an `IsqaError` that names it."""


class GameSpec(Protocol[RulesT, ItemT, EpisodeT]):
    """A game. Give `rules`, `episode`, `ranking`, `play` and `frames`; the rest has defaults.

    Declare it with its seats, as `Component(kind="game", seats=(Seat("artist", "sketch"),), ...)`.
    Its `defaults` name its usual `suite`, and the `metrics` that are always measured.
    `isqa-bench new-plugin NAME --kind game` writes a whole one. In outline:

        class Dots(GameSpec):
            rules, episode, ranking = Rules, Episode, Ranking("dots-right")

            def play(self, rules, agents, item, rng):
                dots = agents["artist"].sketch(item.shape, rules.dots, rng)
                return Episode(sample=item, dots=dots, guess=nearest_shape(dots))

            def frames(self, episode):
                return [Frame(draw(episode.dots), "the sketch", episode.guess)]

    Attributes:
        rules: A frozen dataclass, whose fields are `--set rules.*`. Each needs a default unless it
            is a `Flag`.
        episode: A dataclass of plain values, with the item as its `sample`.
        ranking: The metric that its boards rank by.
        wording: The words that tables and messages use for it.
        dataset: The class that opens its suites.
        presets: Named sets of rules, for `--set rules.preset=NAME`. A rule that is also set wins.
        marks: The capabilities of an agent that results point out, each with its label.
        declaration: The game's `Component`, which the core fills in.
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
        self, rules: RulesT, agents: Mapping[str, Any], item: ItemT, rng: random.Random, /
    ) -> EpisodeT:
        """Play one episode with each seat's agent. Draw every random number from `rng`."""
        raise NotImplementedError("a game needs `play`, or a `table` of its own")

    def frames(self, episode: EpisodeT, /) -> Sequence[Frame]:
        """Return up to five pictures of an episode, of which the last shows how it ended."""
        raise NotImplementedError

    def title(self, episode: EpisodeT, /) -> str:
        """Return the heading over an episode's pictures."""
        return episode.sample.id

    def facts(self, episode: EpisodeT, /) -> Mapping[str, object]:
        """Return an episode's row of `Run.questions()`. A replay must give the same row."""
        values = vars(episode).items()
        scalars = {name: value for name, value in values if isinstance(value, str | int | float)}
        return {"id": episode.sample.id, **scalars}

    def glance(self, episode: EpisodeT, /) -> tuple[Frame | None, Frame | None]:
        """Return the input that all teams got and this team's output, for a report's examples."""
        return None, next(reversed(self.frames(episode)), None)

    def svg(self, episode: EpisodeT, /) -> str | None:
        """Return the final sketch as an SVG document, if it is made of strokes."""
        return None

    def fit(self, rules: RulesT, team: Team, data: Dataset[ItemT] | None, /) -> RulesT:
        """Return the rules that this team plays by, or raise `Skip`. `fetch` gives no `data`."""
        return rules

    def moves(self, rules: RulesT, team: Team, items: Sequence[ItemT], /) -> Mapping[str, int]:
        """Return about how many moves each place makes on these items, to count its requests."""
        return dict.fromkeys(team, len(items) * getattr(rules, "rounds", 1))

    def traits(self, team: Team, /) -> Mapping[str, object]:
        """Return more fields for a team's row of results."""
        return {}

    def remarks(self, row: Mapping[str, Any], /) -> Iterable[str]:
        """Return sentences that a reader should know about the team in a row of results."""
        return ()

    def table(self, content: Any, device: str, seed: int, /) -> Table:
        """Return the `Table` for a batch, whose `content` the dataset has loaded.

        Override it to play whole batches. By default, `play` is called for each item.
        """
        return _EpisodeTable(self, seed)

    def encode(self, episode: EpisodeT, /) -> "Record":
        """Return an episode as it is stored. Every later version must be able to decode it."""
        from ..store.chunks import Record

        content = _to_json(episode, self.episode, self.declaration.name)
        unit = unit_of(episode.sample)
        return Record(id=episode.sample.id, fields={"episode": content, "unit": unit}, arrays={})

    def decode(self, record: "Record", data: Callable[[], Any] | None = None, /) -> EpisodeT:
        """Read a stored episode. `data` opens the `Dataset`, for one that loads images from it."""
        episode: EpisodeT = _adapter(self.episode).validate_python(record.fields["episode"])
        return episode

    def sources(self) -> Iterable[Path]:
        """Return the files that decide its episodes. Editing one invalidates its stored runs.

        By default they are the game's module, and all that it imports from its own package.
        """
        return ()

    def __hash__(self) -> int:
        return id(self)


AnyGame = GameSpec[Any, Any, Any]


def baseline_seat(game: AnyGame) -> Seat | None:
    """Return the game's first seat that a team can leave empty, if it has one."""
    return next((seat for seat in game.declaration.seats if seat.baseline), None)


def rule_values(rules: Any) -> dict[str, Any]:
    """Return rules by name, without those whose field is marked "optional" and is at its default.

    A game can then gain a rule without changing what its existing runs store and print.
    """
    optional, values = optional_rules(type(rules)), asdict(rules).items()
    return {name: value for name, value in values if (name, value) not in optional.items()}


def optional_rules(rules: type) -> dict[str, object]:
    """Return the default of each rule that runs and entries leave out while it has that value."""
    return {rule.name: rule.default for rule in fields(rules) if rule.metadata.get("optional")}


def deciding_files(folder: Path) -> list[Path]:
    """Return the `sources` of a built-in game: its top-level files, except the viewer."""
    return [file for file in folder.glob("*.py") if file.name != "viewer.py"]


@dataclass(frozen=True)
class _EpisodeTable:
    """The default `Table`, which calls the game's `play` for each item."""

    game: AnyGame
    seed: int

    def play(self, rules: object, team: Team, items: Sequence[Item], /) -> list[AnyEpisode]:
        agents = agents_by_kind(self.game.declaration, team)

        def play(item: Item) -> AnyEpisode:
            rng = random.Random(derive_seed(self.seed, item.id))
            try:
                with making_move("", "", [item.id]):
                    episode: AnyEpisode = self.game.play(rules, agents, item, rng)
            except (Exception, SystemExit) as error:
                if is_out_of_memory(error):
                    raise
                raise blame(error, self.game.declaration, team, item.id) from error
            return episode

        width = concurrency_of(member.player for member in team.values())
        return list(taking_turns(play, items, width))


def _to_json(episode: AnyEpisode, kind: type[AnyEpisode], game: str) -> object:
    """Return an episode as JSON values, with arrays as lists, and check that it reads back."""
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
        f"game {game} cannot store {kind.__name__} ({cause}). Fix that, or give the game its own "
        "`encode` and `decode`."
    )


@cache
def _adapter(episode: type[EpisodeT]) -> "TypeAdapter[EpisodeT]":
    from pydantic import TypeAdapter

    return TypeAdapter(episode)
