"""The rule-based deciders `fixed` and `confident`."""

from abc import ABC, abstractmethod

from isqa_bench import InputError
from isqa_bench.pictionary import View


def has_new_guess(view: View) -> bool:
    """Return whether a guess has ended since this was last called for the view's seat."""
    seen, view.memory["guesses seen"] = view.memory.get("guesses seen", 0), len(view.guesses)
    return len(view.guesses) > seen


class _RuleDecider(ABC):
    """Lets the drawer give feedback once on each guess, and otherwise draw."""

    def __init__(self, **params: float) -> None:
        for name, value in params.items():
            if type(value) not in (int, float) or not value >= 0:
                raise InputError(f"decider.{name} must be a number from 0, not {value}.")

    def decide(self, view: View) -> str:
        if view.role == "guesser":
            return self.decide_for_guesser(view)
        return "feedback" if has_new_guess(view) else "act"

    @abstractmethod
    def decide_for_guesser(self, view: View) -> str:
        """Return "act" to guess, "feedback" to ask "?", or "wait"."""


class FixedPace(_RuleDecider):
    """Guesses once `every` seconds."""

    def __init__(self, every: float) -> None:
        super().__init__(every=every)
        self.every = every

    def decide_for_guesser(self, view: View) -> str:
        if view.time < view.memory.get("last guess", 0) + self.every:
            return "wait"
        view.memory["last guess"] = view.time
        return "act"


class Confident(_RuleDecider):
    """Checks the guesser's confidence after each `change` pixels of line, and guesses from `sure`.

    It also checks once the canvas has been still for `patience` seconds. If the guesser is unsure
    then, it asks "?", and if the drawer adds nothing it guesses anyway.
    """

    def __init__(self, sure: float, change: float, patience: float) -> None:
        super().__init__(sure=sure, change=change, patience=patience)
        self.sure, self.change, self.patience = sure, change, patience

    def decide_for_guesser(self, view: View) -> str:
        marks = view.marks
        ink = sum(mark.length for mark in marks)
        last_change = marks[-1].end if marks else 0
        questions = [
            event.end for event in view.events if event.kind == "?" and event.start >= last_change
        ]
        is_still = view.time - max([last_change, *questions]) >= self.patience
        if not (is_still or ink - view.memory.get("ink", 0) >= self.change):
            return "wait"
        if is_still and view.guesses and view.time < view.guesses[-1].end + 1:
            return "wait"  # for the drawer's response to the last guess
        view.memory["ink"] = ink
        if (is_still and questions) or view.confidence is None or view.confidence() >= self.sure:
            return "act"
        return "feedback" if is_still else "wait"
