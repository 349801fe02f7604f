"""One team and its rules: all that the runner knows of a game."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from ..games import ISQA
from ..games.isqa.rules import SETTINGS, VERSION, Rules
from .choices import Choice
from .sources import files_digest

UNLIMITED = "unlimited"  # provided by a sender that plays with every pixel allowed


@dataclass(frozen=True, eq=False)
class Combination:
    """Players by role, and their rules. Another game overrides what here is ISQA's own."""

    players: Mapping[str, Choice]
    rules: Rules

    marked: ClassVar[tuple[str, ...]] = ("control", UNLIMITED, "held-out")  # what boards show

    @staticmethod
    @cache
    def referee() -> str:
        """The digest of the code that decides a game."""
        core = Path(__file__).parents[1]
        return files_digest([*core.glob("games/**/*.py"), *core.glob("kit/*.py")])

    @staticmethod
    def table(work: Any, players: Mapping[Choice, Any], device: object, seed: int) -> Any:
        """What gives the `records` of any combination on one piece of work."""
        from .data import as_images
        from .play import Batch

        return Batch(work.image_ids, as_images(work.content, device), players, seed)

    @property
    def terms(self) -> dict[str, Any]:
        return {"game": ISQA, "rules": {"version": VERSION, **asdict(self.rules)}}

    @property
    def changed_rules(self) -> dict[str, Any]:
        return {key: value for key in SETTINGS if (value := getattr(self.rules, key))}

    @property
    def columns(self) -> dict[str, Any]:
        """What its row of results has beside the players."""
        return {"budget": self.rules.budget, "rounds": self.rules.rounds}

    @property
    def label(self) -> list[str]:
        """For its folder's name."""
        return [f"b{self.rules.budget:g}", f"r{self.rules.rounds}"]

    @property
    def params(self) -> dict[str, Any]:
        """The settings that apply to it."""
        params = {
            f"{role}.{key}": value
            for role, choice in self.players.items()
            for key, value in choice.overrides.items()
            if key not in choice.component.incidental
        }
        return {**params, **{f"rules.{key}": value for key, value in self.changed_rules.items()}}

    @property
    def oracle(self) -> bool:
        return "truth" in self.players["feedback"].component.requires

    @property
    def marks(self) -> dict[str, list[str]]:
        """For each role that has some."""
        return {
            role: marks
            for role, choice in self.players.items()
            if (marks := [mark for mark in self.marked if mark in choice.component.provides])
        }
