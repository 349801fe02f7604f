"""The terms of a group's game."""

from dataclasses import dataclass, fields, replace
from fractions import Fraction
from typing import Self

from isqa_bench_registry.errors import InputError

from ..isqa.rules import Rules as IsqaRules

_MAX_RECEIVERS = 12
_ABOUT = ("any", "same", "others")


@dataclass(frozen=True, kw_only=True)
class Rules(IsqaRules):
    """ISQA's rules, whose one budget pays for the ink and for every receiver's boxes.

    Three controls: with `askers` only so many of the first receivers may ask for more. With
    `private` each has a canvas and an equal part of the budget to itself. `about` says whether the
    questions are about one card, about different cards, or as they come.
    """

    receivers: int = 4
    askers: int | None = None
    private: bool = False
    about: str = "any"

    def __post_init__(self) -> None:
        super().__post_init__()
        if type(self.receivers) is not int or not 1 <= self.receivers <= _MAX_RECEIVERS:
            raise InputError(
                f"rules.receivers must be from 1 to {_MAX_RECEIVERS}, not {self.receivers}."
            )
        if self.askers is not None and not 1 <= self.askers <= self.receivers:
            raise InputError(f"rules.askers must be from 1 to {self.receivers}, not {self.askers}.")
        if self.about not in _ABOUT:
            raise InputError(f"rules.about must be {', '.join(_ABOUT)}; not {self.about}.")

    @property
    def asking(self) -> int:
        return self.askers or self.receivers

    def in_one_round(self) -> Self:
        return replace(super().in_one_round(), askers=None)

    def of_a_canvas(self) -> IsqaRules:
        """ISQA's, for the shared canvas or for each private one."""
        own = {each.name: getattr(self, each.name) for each in fields(IsqaRules)}
        parts = self.receivers if self.private else 1
        return IsqaRules(**{**own, "budget": float(Fraction(str(self.budget)) / parts)})
