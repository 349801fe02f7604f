"""What the built-in drawers read from an episode's history, to decide when to go on or restart."""

from collections.abc import Sequence
from itertools import takewhile

from isqa_bench.pictionary import Erase, Event, Highlight, Stroke, View

Mark = Stroke | Erase | Highlight  # a move that changes the canvas

_PATIENCE = 12  # seconds for which a finished picture waits for a reply
_NO_ERASING = 15  # the last seconds of an episode, in which nothing is erased


def replies(view: View) -> list[Event]:
    """Return the guesser's actions that began after the drawer's last mark."""
    finished = view.marks[-1].end
    return [event for event in view.events if event.role == "guesser" and event.start >= finished]


def is_answered(view: View) -> bool:
    """Return whether the finished picture has had a reply, or has waited long enough for one."""
    return bool(replies(view)) or view.time >= view.marks[-1].end + _PATIENCE


def since_erasure(marks: Sequence[Event]) -> list[Event]:
    """Return the marks of the current picture, latest first."""
    return list(takewhile(lambda mark: mark.kind != "erase", reversed(marks)))


def may_erase(view: View) -> bool:
    """Return whether enough time is left to start another picture."""
    return view.time < view.rules.seconds - _NO_ERASING
