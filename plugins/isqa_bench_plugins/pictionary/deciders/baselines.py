"""When each seat acts."""

from abc import ABC, abstractmethod

from isqa_bench import InputError
from isqa_bench.pictionary import View


class _Decider(ABC):
    """The drawer answers each guess once, and otherwise draws."""

    def __init__(self, **numbers: float) -> None:
        for key, value in numbers.items():
            if type(value) not in (int, float) or not value >= 0:
                raise InputError(f"decider.{key} must be a number from 0, not {value}.")

    def decide(self, view: View) -> str:
        if view.role == "guesser":
            return self.for_guesser(view)
        answered, view.memory["answered"] = view.memory.get("answered", 0), len(view.guesses)
        return "feedback" if len(view.guesses) > answered else "act"

    @abstractmethod
    def for_guesser(self, view: View) -> str: ...


class FixedPace(_Decider):
    def __init__(self, every: float) -> None:
        super().__init__(every=every)
        self.every = every

    def for_guesser(self, view: View) -> str:
        if view.time < view.memory.get("last", 0) + self.every:
            return "wait"
        view.memory["last"] = view.time
        return "act"


class Confident(_Decider):
    """The guesser looks after each `change` pixels of line, and guesses if it is `sure`.

    Once the canvas has been still for `patience` seconds it looks again. If unsure it asks "?",
    and if that brings nothing it guesses anyway.
    """

    def __init__(self, sure: float, change: float, patience: float) -> None:
        super().__init__(sure=sure, change=change, patience=patience)
        self.sure, self.change, self.patience = sure, change, patience

    def for_guesser(self, view: View) -> str:
        marks, memory = view.marks, view.memory
        ink, changed = sum(each.length for each in marks), marks[-1].end if marks else 0
        asked = [each.end for each in view.events if each.kind == "?" and each.start >= changed]
        still = view.time - max([changed, *asked]) >= self.patience
        if not (still or ink - memory.get("ink", 0) >= self.change):
            return "wait"
        if still and view.guesses and view.time < view.guesses[-1].end + 1:
            return "wait"  # for the thumb, or for what the drawer does about it
        memory["ink"] = ink
        if (still and asked) or view.confidence is None or view.confidence() >= self.sure:
            return "act"
        return "feedback" if still else "wait"
