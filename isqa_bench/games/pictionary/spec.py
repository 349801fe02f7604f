"""Pictionary's `GameSpec`. A part that only one command needs is imported when it is used."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isqa_bench.interfaces.game import GameSpec, Table, deciding_files
from isqa_bench.interfaces.presentation import Frame, Ranking, Wording
from isqa_bench.interfaces.team import Member, Team
from isqa_bench.store.chunks import Record

from .dataset import Word, Words
from .episode import Episode, from_record, to_record
from .rules import MIN_GUESS_SECONDS, Rules

if TYPE_CHECKING:
    from isqa_bench.boards.kinds import BoardKind
    from isqa_bench.reports.selection import Selection
    from isqa_bench.scaffold.starter import Starter
    from isqa_bench.studies.task import Task
    from isqa_bench.testing import Checks, Subject

_TURN_BASED = "turn-based"  # the capability of an agent that can only play in turns
_SHOWN_GUESSES = 4
_THUMBS = {"up": ", thumb up", "down": ", thumb down"}


class Pictionary(GameSpec[Rules, Word, Episode]):
    """How the core plays, stores, ranks and shows Pictionary."""

    rules, episode, dataset = Rules, Episode, Words
    ranking = Ranking("wr@5", label="share won in five guesses")
    marks = {"control": "control", "knows-list": "uses the vocabulary", "human": "a person"}
    wording = Wording(
        unit="word",
        columns={
            "wr": "wr: episodes won.",
            "wr@*": "wr@N: episodes won by guess N.",
            "swr": "swr: episodes won with the word or a synonym.",
            "frs": "frs: thumbs followed.",
            "aao": "aao: the guesser's actions that overlap the drawer's.",
            "mats": "mats: lower is nearer people's pace.",
            "*mmd": "mmd: lower is nearer people's drawings.",
        },
        tall=True,
    )

    def fit(self, rules: Rules, team: Team, data: object, /) -> Rules:
        """Turn on `rules.turns` if any agent of the team needs it."""
        turns = any(_TURN_BASED in member.component.provides for member in team.values())
        return replace(rules, turns=rules.turns or turns)

    def moves(self, rules: Rules, team: Team, words: Sequence[Word], /) -> Mapping[str, int]:
        """Count the moves of episodes that run to their limit. A drawer plans whole drawings."""
        pace = max(MIN_GUESS_SECONDS, team["decider"].params.get("every", 0))
        guesses = math.ceil(rules.seconds / pace)
        drawings = team["drawer"].params.get("attempts", 1)
        return {"drawer": len(words) * drawings, "guesser": len(words) * guesses}

    def traits(self, team: Team, /) -> Mapping[str, list[str]]:
        """List the assets that the drawer and the guesser share, which allow a private code."""
        drawer, guesser = _assets(team["drawer"]), _assets(team["guesser"])
        return {"shared": sorted({drawer[key] for key in drawer.keys() & guesser.keys()})}

    def remarks(self, row: Mapping[str, Any], /) -> Iterator[str]:
        if row["shared"]:
            yield f"{row['drawer']} and {row['guesser']} share {' and '.join(row['shared'])}."
        if "knows-list" in row["marks"].get("guesser", ()):
            yield f"The guesser {row['guesser']} chooses from the suite's vocabulary."

    def table(self, content: Mapping[str, str], device: str, seed: int, /) -> Table:
        from .table import PictionaryTable

        return PictionaryTable(content, seed)

    def encode(self, episode: Episode, /) -> Record:
        return to_record(episode)

    def decode(self, record: Record, data: object = None, /) -> Episode:
        return from_record(record)

    def sources(self) -> Iterable[Path]:
        return deciding_files(Path(__file__).parent)

    def title(self, episode: Episode, /) -> str:
        return episode.sample.text

    def facts(self, episode: Episode, /) -> Mapping[str, object]:
        word, guesses = episode.sample, [guess.text for guess in episode.guesses]
        return {"id": word.id, "word": word.text, "pos": word.pos, "guesses": guesses}

    def frames(self, episode: Episode, /) -> Sequence[Frame]:
        """Return the canvas at each of the first guesses, and at the end."""
        thumbs = {guess: _THUMBS[thumb.kind] for guess, thumb in episode.thumbs}
        frames = []
        for guess in episode.guesses[:_SHOWN_GUESSES]:
            caption = f"{guess.text}{thumbs.get(guess, '')}"
            frames.append(Frame(episode.canvas(guess.start), f"at {guess.start:.1f} s", caption))
        outcome = f"{'won' if episode.won else 'lost'}, guesses: {len(episode.guesses)}"
        if episode.way:
            outcome += f", {episode.way}"
        return [*frames, Frame(episode.canvas(), f"the end, at {episode.seconds:.1f} s", outcome)]

    def viewer_page(self, selection: "Selection", data: Callable[[], Words] | None) -> str:
        from .viewer import viewer_page

        return viewer_page(selection)

    def board_kind(self) -> "BoardKind":
        from .board.page import KIND

        return KIND

    def checks(self, subject: "Subject") -> "Checks":
        """Return this game's additions to the standard conformance checks."""
        from .checks import checks_for

        return checks_for(subject)

    def tasks(self) -> Sequence[type["Task"]]:
        from .people.tasks import DrawTask, GuessTask, PairTask

        return DrawTask, GuessTask, PairTask

    def starters(self) -> Mapping[str, "Starter"]:
        from .starters import STARTERS

        return STARTERS


def _assets(member: Member) -> dict[str, str]:
    """Return an agent's declared assets, models, files and weights, each with a name to show."""
    component = member.component
    names = [*component.defaults.get("assets", ()), *map(member.params.get, component.downloads)]
    assets = {str(name): str(name) for name in names if name}
    for value in member.params.values():
        if isinstance(value, str | Path) and value and os.path.exists(os.path.expanduser(value)):
            assets.pop(str(value), None)
            path = Path(value).expanduser().resolve()
            assets[str(path)] = f"the files {path.name}"
    if component.weights:
        assets[component.weights.sha256] = f"the weights {component.weights.sha256[:8]}"
    return assets
