"""One team and its rules."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from isqa_bench_registry.component import Component

from ..interfaces.dataset import Dataset
from ..interfaces.game import AnyGame
from ..interfaces.team import Member, Team
from ..store.finished import SEEN
from .choices import Choice
from .overlap import roles_trained_on
from .reusable import declares_reusable, is_reusable


@dataclass(frozen=True, eq=False)
class Combination:
    """`players` are by place, in the order of the game's seats."""

    game: AnyGame
    players: Mapping[str, Choice]
    rules: Any

    @property
    def terms(self) -> dict[str, Any]:
        rules = {"version": rules_version(self.game), **asdict(self.rules)}
        return {"game": self.game.declaration.name, "rules": rules}

    @property
    def flags(self) -> dict[str, float]:
        return {each.name: getattr(self.rules, each.name) for each in self.game.declaration.flags}

    @property
    def changed_rules(self) -> dict[str, Any]:
        """Those beside the flags that are not at their defaults."""
        others = (each for each in fields(self.rules) if each.name not in self.flags)
        return {e.name: own for e in others if (own := getattr(self.rules, e.name)) != e.default}

    @property
    def label(self) -> list[str]:
        """For its folder's name."""
        switched_on = (name for name, value in self.changed_rules.items() if value is True)
        return [*(f"{name[0]}{value:g}" for name, value in self.flags.items()), *switched_on]

    @property
    def params(self) -> dict[str, Any]:
        """The settings that apply to it."""
        params = {
            f"{place}.{key}": value
            for place, choice in self.players.items()
            for key, value in choice.overrides.items()
            if key not in choice.component.incidental
        }
        return {**params, **{f"rules.{key}": value for key, value in self.changed_rules.items()}}

    @property
    def not_reusable(self) -> dict[str, Component]:
        """The agents, by role, and the game, whose episodes cannot be reused without a replay."""
        found = {role: e.component for role, e in self.players.items() if not is_reusable(e)}
        if not declares_reusable(self.game.declaration):
            found["game"] = self.game.declaration
        return found

    @property
    def oracle(self) -> bool:
        return any("truth" in each.component.requires for each in self.players.values())

    def marks(self, data: Dataset[Any]) -> dict[str, list[str]]:
        """Return the marks of each role that has any, when the team plays this data."""
        marks = {
            role: [mark for mark in self.game.marks if mark in choice.component.provides]
            for role, choice in self.players.items()
        }
        for role in roles_trained_on(self.players, data):
            marks[role].append(SEEN)
        return {role: marks[role] for role in marks if marks[role]}

    @property
    def traits(self) -> Mapping[str, Any]:
        return self.game.traits(team_of(self.players))


def team_of(players: Mapping[str, Choice]) -> Team:
    """As a game sees it before any player is loaded."""
    return {place: Member(each.component, each.params) for place, each in players.items()}


def rules_version(game: AnyGame) -> int | str:
    version = game.declaration.version
    return int(version) if version.isdecimal() else version
