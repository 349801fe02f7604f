"""Conformance checks, which find the faults in a plugin that would spoil a comparison.

Call `check` from a plugin's tests. One engine runs the same standard checks for every game, and a
game adds its own by implementing `HasChecks`.

`subject.py` says what is checked, `harness.py` how it is exercised, and `engine.py` which checks
run and in what order.
"""

from .engine import Checks, HasChecks, check
from .harness import CheckFailed, CheckSkipped, DatasetHarness, EpisodeHarness, Harness
from .subject import Subject

__all__ = [
    "CheckFailed",
    "CheckSkipped",
    "Checks",
    "DatasetHarness",
    "EpisodeHarness",
    "Harness",
    "HasChecks",
    "Subject",
    "check",
]
