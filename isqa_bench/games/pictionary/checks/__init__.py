"""`isqa-bench check` for Pictionary: short games beside a scripted partner, who needs no model."""

from collections.abc import Sequence
from dataclasses import replace

from isqa_bench.runner.picks import pick_one
from isqa_bench.testing.playthrough import Rehearsal, check_by_playing, check_suite
from isqa_bench.testing.subject import Subject
from isqa_bench.testing.verdicts import Failed, Verdicts

from ..dataset import Words
from ..episode import Episode
from ..moves import Guess, Stroke, Thumb
from ..rules import Rules
from ..views import View
from ..words import Word

_RULES = Rules(seconds=24)


class _ShortList:
    words = {"sun": "noun", "run": "verb", "happy": "adjective", "cat": "noun"}

    def samples(self, limit: int) -> list[Word]:
        return [Word(id=word, text=word, pos=pos) for word, pos in self.words.items()][:limit]


class _Partner:
    """It takes the other seats: it draws a square, guesses wrong, and is always ready."""

    def __init__(self, silent: bool) -> None:
        self._silent = silent

    def act(self, view: View) -> Stroke | None:
        square = [(40, 40), (200, 40), (200, 200), (40, 200), (40, 40)]
        return None if self._silent or view.marks else Stroke(square)

    def react(self, view: View) -> Thumb | None:
        return None if self._silent else Thumb(up=len(view.guesses) % 2 == 0)

    def guess(self, view: View) -> Guess | None:
        wrong = ("moon", "Zebra!", "\N{SNOWMAN}")[len(view.guesses) % 3]
        return None if self._silent else Guess(wrong)

    def confidence(self, view: View) -> float:
        return 0.6 * bool(view.marks)

    def decide(self, view: View) -> str:
        if view.role == "guesser":
            return "act" if view.time >= 3 + 6 * len(view.guesses) else "wait"
        answered, view.memory["answered"] = view.memory.get("answered", 0), len(view.guesses)
        return "feedback" if len(view.guesses) > answered else "act"


def check(subject: Subject) -> Verdicts:
    kind = subject.choice.component.kind
    if kind == "dataset":
        return check_suite(subject, _are_listed)

    def acted(episodes: Sequence[Episode]) -> None:
        roles = {each.role for game in episodes for each in game.events}
        if kind in ("drawer", "guesser", "decider") and not (
            roles if kind == "decider" else kind in roles
        ):
            raise Failed(f"it never acted in {len(episodes)} games of {_RULES.seconds} s")

    def rehearsal(silent: bool) -> Rehearsal:
        seats = subject.game.declaration.seats
        partners = {each.kind: pick_one(each.kind, {"partner": _Partner(silent)}) for each in seats}
        return Rehearsal(_RULES, Words(_ShortList(), 1 if silent else 2, "the check"), partners)

    advice = "use view.rng", "keep a game's data in view.memory"
    usual = replace(rehearsal(False), inspect=acted, advice=advice)
    return check_by_playing(subject, usual, blank=rehearsal(True))


def _are_listed(data: Words) -> None:
    if not all(isinstance(each, Word) and each.text in data.suite.words for each in data.samples):
        raise Failed("a sample is not a Word among its `words`")
