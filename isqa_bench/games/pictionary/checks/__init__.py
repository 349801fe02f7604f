"""Pictionary's additions to `isqa-bench check`.

Agents and metrics are checked in short episodes with scripted partners, so no model is needed.
"""

from isqa_bench.runner.choices import Choice, pick_one
from isqa_bench.testing import CheckFailed, Checks, DatasetHarness, EpisodeHarness, Subject

from .. import Guess, Stroke, Thumb, View, Word
from ..dataset import Words
from ..rules import Rules

_RULES = Rules(seconds=24)


def checks_for(subject: Subject) -> Checks:
    """Return the harness and the extra checks for one of Pictionary's components."""
    if subject.kind == "dataset":
        return Checks(_WordListHarness(subject))
    if subject.is_run_metric:
        return Checks()
    harness = _ScriptedHarness(subject, _RULES, _words(2), _partners(subject, silent=False))
    silent_partners = _partners(subject, silent=True)
    return Checks(harness, {"blank input": lambda: harness.play(_words(1), silent_partners)})


class _WordListHarness(DatasetHarness):
    """Also requires every sample to be on the suite's word list."""

    def run(self) -> None:
        super().run()
        listed = getattr(self.suite, "words", ())
        if not all(isinstance(word, Word) and word.text in listed for word in self.samples):
            raise CheckFailed("a sample is not a Word among its `words`")


class _ScriptedHarness(EpisodeHarness):
    """Also requires an agent to act, since one that only waits would pass every other check."""

    seed_advice = "use view.rng"
    state_advice = "keep an episode's data in view.memory"

    def run(self) -> None:
        super().run()
        kind = self.subject.kind
        active_roles = {event.role for episode in self.episodes for event in episode.events}
        idle_agent = kind in ("drawer", "guesser") and kind not in active_roles
        idle_decider = kind == "decider" and not active_roles
        if idle_agent or idle_decider:
            count = len(self.episodes)
            raise CheckFailed(f"it never acted in {count} episodes of {_RULES.seconds} s")


class _ShortWordList:
    words = {"sun": "noun", "run": "verb", "happy": "adjective", "cat": "noun"}

    def samples(self, limit: int) -> list[Word]:
        return [Word(id=word, text=word, pos=pos) for word, pos in self.words.items()][:limit]


class _ScriptedPartner:
    """Fills any seat: it draws a square and guesses wrong. If `silent`, it sends nothing."""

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
        return 0.6 if view.marks else 0.0

    def decide(self, view: View) -> str:
        if view.role == "guesser":
            return "act" if view.time >= 3 + 6 * len(view.guesses) else "wait"
        answered = view.memory.get("answered", 0)
        view.memory["answered"] = len(view.guesses)
        return "feedback" if len(view.guesses) > answered else "act"


def _words(count: int) -> Words:
    return Words(_ShortWordList(), count, "the check")


def _partners(subject: Subject, silent: bool) -> dict[str, Choice]:
    seats = subject.game.declaration.seats
    return {seat.kind: pick_one(seat.kind, {"partner": _ScriptedPartner(silent)}) for seat in seats}
