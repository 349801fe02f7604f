"""The group game's rules, and which agents play for each of its receivers."""

from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import Self

from isqa_bench.interfaces.team import Member, Team
from isqa_bench_registry.errors import InputError

from ..isqa.rules import AUTHORS_RULES, ONE_ROUND, Rules as IsqaRules

_ABOUT = ("any", "same", "others")


@dataclass(frozen=True, kw_only=True)
class Rules(IsqaRules):
    """ISQA's rules, whose one budget pays for the ink and for every receiver's boxes.

    Attributes:
        receivers: The size of the group. The suite sets its upper limit.
        askers: How many of the first receivers may ask for more ink. By default all may.
        private: Whether each receiver has its own canvas, and an equal part of the budget.
        about: Whether the questions are about the `same` object, each about one of the `others`,
            or about `any`.
    """

    receivers: int = 4
    askers: int | None = None
    private: bool = False
    about: str = "any"

    def __post_init__(self) -> None:
        if used := [name for name in AUTHORS_RULES if getattr(self, name)]:
            raise InputError(f"rules.{used[0]} is for ISQA's single receiver, and not for a group.")
        super().__post_init__()
        if type(self.receivers) is not int or self.receivers < 1:
            raise InputError(
                f"rules.receivers must be a whole number from 1, not {self.receivers}."
            )
        if self.askers is not None and not 1 <= self.askers <= self.receivers:
            raise InputError(f"rules.askers must be from 1 to {self.receivers}, not {self.askers}.")
        if self.about not in _ABOUT:
            raise InputError(f"rules.about must be {', '.join(_ABOUT)}; not {self.about}.")

    def in_one_round(self) -> Self:
        return replace(super().in_one_round(), askers=None)

    def for_one_canvas(self) -> IsqaRules:
        """Return ISQA's rules for the shared canvas, or for each private one."""
        inherited = {field.name: getattr(self, field.name) for field in fields(IsqaRules)}
        canvases = self.receivers if self.private else 1
        if self.max_bits:
            if self.max_bits < canvases:
                raise InputError(f"{canvases} private canvases need at least {canvases} bits.")
            return IsqaRules(**{**inherited, "max_bits": self.max_bits // canvases})
        return IsqaRules(**{**inherited, "budget": float(Fraction(str(self.budget)) / canvases)})


def members_of_kind(kind: str, team: Team) -> list[Member]:
    """Return the agents that were named for one seat, in order."""
    return [member for member in team.values() if member.component.kind == kind]


def assign_agents(rules: Rules, team: Team) -> list[tuple[Member, Member | None]]:
    """Return each receiver of the group, with its feedback if it may ask.

    The named agents are repeated in turn to fill the group.
    """
    receivers, feedbacks = members_of_kind("receiver", team), members_of_kind("feedback", team)
    askers, pairs = rules.askers or rules.receivers, []
    for number in range(rules.receivers):
        feedback = feedbacks[number % len(feedbacks)]
        may_ask = number < askers and ONE_ROUND not in feedback.component.provides
        pairs.append((receivers[number % len(receivers)], feedback if may_ask else None))
    return pairs
