"""Teams: filling a game's seats with agents that can play together, under one set of rules."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from isqa_bench_registry.component import Component

from ..interfaces.dataset import Dataset
from ..interfaces.game import AnyGame
from ..interfaces.suite import Item
from ..interfaces.team import Member, Team
from ..store.finished import SEEN
from .choices import Choice
from .overlap import has_seen, training_photos
from .reusable import declares_reusable, is_reusable, used_by


@dataclass(frozen=True, eq=False)
class Combination:
    """One team under one set of rules, which makes one run.

    `players` maps each place to its agent, in the order of the game's seats.
    """

    game: AnyGame
    players: Mapping[str, Choice]
    rules: Any

    @property
    def stored_rules(self) -> dict[str, object]:
        """The rules and their version, as a manifest records them."""
        return {"version": rules_version(self.game), **asdict(self.rules)}

    @property
    def flags(self) -> dict[str, float]:
        """The value of each of the game's flags."""
        return {flag.name: getattr(self.rules, flag.name) for flag in self.game.declaration.flags}

    @property
    def changed_rules(self) -> dict[str, object]:
        """The rules, other than flags, that are not at their defaults."""
        return {
            rule.name: value
            for rule in fields(self.rules)
            if rule.name not in self.flags
            and (value := getattr(self.rules, rule.name)) != rule.default
        }

    @property
    def label(self) -> list[str]:
        """The parts of the run's folder name that stand for the rules."""
        switched_on = (name for name, value in self.changed_rules.items() if value is True)
        return [*(f"{name[0]}{value:g}" for name, value in self.flags.items()), *switched_on]

    @property
    def params(self) -> dict[str, object]:
        """The settings that can affect its results, by their keys for `--set`."""
        params = {
            f"{place}.{key}": value
            for place, choice in self.players.items()
            for key, value in choice.overrides.items()
            if key not in choice.component.incidental
        }
        return {**params, **{f"rules.{key}": value for key, value in self.changed_rules.items()}}

    @property
    def not_reusable(self) -> dict[str, Component]:
        """The agents, by place, and the "game", whose episodes must be replayed to be trusted."""
        components = {
            place: choice.component
            for place, choice in self.players.items()
            if not is_reusable(choice)
        }
        if not declares_reusable(self.game.declaration):
            components["game"] = self.game.declaration
        return components

    @property
    def oracle(self) -> bool:
        """Whether any agent is shown the ground truth."""
        return any("truth" in choice.component.requires for choice in self.players.values())

    @property
    def traits(self) -> Mapping[str, object]:
        """What the game adds to this team's row of results."""
        return self.game.traits(team_of(self.players))

    def marks(self, data: Dataset[Item]) -> dict[str, list[str]]:
        """Return the marks, such as "control", of each agent that has any on this data."""
        marks_by_place = {}
        for place, choice in self.players.items():
            marks = [mark for mark in self.game.marks if mark in choice.component.provides]
            if has_seen(training_photos([choice.component, *used_by(choice)]), data):
                marks.append(SEEN)
            if marks:
                marks_by_place[place] = marks
        return marks_by_place


def team_of(agents: Mapping[str, Choice]) -> Team:
    """Return a team as its game sees it before any agent is loaded."""
    return {place: Member(choice.component, choice.params) for place, choice in agents.items()}


def rules_version(game: AnyGame) -> int | str:
    """Return the version of a game's rules, as a number if it is one."""
    version = game.declaration.version
    return int(version) if version.isdecimal() else version
