"""Pictionary, as the core sees it. What only one command needs is imported when used."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isqa_bench.interfaces.game import GameSpec, Table
from isqa_bench.interfaces.presentation import Frame, Ranking, Wording
from isqa_bench.interfaces.team import Member, Team
from isqa_bench.store.chunks import Record

from .dataset import Words
from .episode import Episode, from_record, to_record
from .rules import Rules
from .words import Word

if TYPE_CHECKING:
    from isqa_bench.boards.kinds import BoardKind
    from isqa_bench.reports.selection import Selection
    from isqa_bench.scaffold.starter import Starter
    from isqa_bench.studies.task import Task
    from isqa_bench.testing.subject import Subject
    from isqa_bench.testing.verdicts import Verdicts

_TURN_BASED = "turn-based"  # provided by a player that can play in no other way
_SHOWN_GUESSES = 4
_THUMBS = {"up": ", thumb up", "down": ", thumb down"}


class Pictionary(GameSpec[Rules, Word, Episode]):
    rules, episode, dataset = Rules, Episode, Words
    ranking = Ranking("wr@5", label="share won in five guesses")
    marks = {"control": "control", "knows-list": "knows the list", "human": "a person"}
    wording = Wording(
        unit="word",
        columns={
            "wr": "wr: games won.",
            "wr@*": "wr@N: games won by guess N.",
            "swr": "swr: games won with the word or a synonym.",
            "frs": "frs: thumbs heeded.",
            "aao": "aao: the guesser's actions that overlap the drawer's.",
            "mats": "mats: lower is nearer people's pace.",
            "*mmd": "mmd: lower is nearer people's drawings.",
        },
        tall=True,
    )

    def fit(self, rules: Rules, team: Team, data: object, /) -> Rules:
        turns = any(_TURN_BASED in each.component.provides for each in team.values())
        return replace(rules, turns=rules.turns or turns)

    def traits(self, team: Team, /) -> Mapping[str, list[str]]:
        """What the drawer and the guesser have in common, which can make a private code."""
        drawer, guesser = _assets(team["drawer"]), _assets(team["guesser"])
        return {"shared": sorted({drawer[key] for key in drawer.keys() & guesser.keys()})}

    def remarks(self, row: Mapping[str, Any], /) -> Iterator[str]:
        if row["shared"]:
            yield f"{row['drawer']} and {row['guesser']} share {' and '.join(row['shared'])}."
        if "knows-list" in row["marks"].get("guesser", ()):
            yield f"The guesser {row['guesser']} knows the word list."

    def table(self, content: Mapping[str, str], device: str, seed: int, /) -> Table:
        from .table import Easel

        return Easel(content, seed)

    def encode(self, episode: Episode, /) -> Record:
        return to_record(episode)

    def decode(self, record: Record, data: object = None, /) -> Episode:
        return from_record(record)

    def sources(self) -> Iterable[Path]:
        return Path(__file__).parent.glob("*.py")

    def title(self, episode: Episode, /) -> str:
        return episode.sample.text

    def facts(self, episode: Episode, /) -> Mapping[str, object]:
        word, guesses = episode.sample, [each.text for each in episode.guesses]
        return {"id": word.id, "word": word.text, "pos": word.pos, "guesses": guesses}

    def frames(self, episode: Episode, /) -> Sequence[Frame]:
        """The canvas at each of the first guesses, and at the end."""
        thumbs = {guess: _THUMBS[thumb.kind] for guess, thumb in episode.thumbs}
        verdict = f"{'won' if episode.won else 'lost'}, guesses: {len(episode.guesses)}"
        verdict += f", {episode.way}" * bool(episode.way)
        return [
            *(
                Frame(
                    episode.canvas(e.start), f"at {e.start:.1f} s", f"{e.text}{thumbs.get(e, '')}"
                )
                for e in episode.guesses[:_SHOWN_GUESSES]
            ),
            Frame(episode.canvas(), f"the end, at {episode.seconds:.1f} s", verdict),
        ]

    def viewer_page(self, chosen: "Selection", data: Callable[[], Words] | None) -> str:
        from .pages.viewer import viewer_page

        return viewer_page(chosen)

    def board_kind(self) -> "BoardKind":
        from .board.page import KIND

        return KIND

    def check(self, subject: "Subject") -> "Verdicts":
        from .checks import check

        return check(subject)

    def tasks(self) -> Sequence[type["Task"]]:
        from .people.tasks import Draw, Guess, Pair

        return Draw, Guess, Pair

    def starters(self) -> Mapping[str, "Starter"]:
        from .starters import STARTERS

        return STARTERS


def _assets(member: Member) -> dict[str, str]:
    """Its declared assets, its models and the files that it names, each with a name to show."""
    component = member.component
    names = [*component.defaults.get("assets", ()), *map(member.params.get, component.downloads)]
    found = {str(name): str(name) for name in names if name}
    for value in member.params.values():
        if isinstance(value, str | Path) and value and os.path.exists(os.path.expanduser(value)):
            found.pop(str(value), None)
            path = Path(value).expanduser().resolve()
            found[str(path)] = f"the files {path.name}"
    if component.weights:
        found[component.weights.sha256] = f"the weights {component.weights.sha256[:8]}"
    return found
