"""Whether two entries of one method describe the same episodes, within the replay tolerance.

A replayed row shows the replay's own scores, so the tolerance can be spent on nothing else.
"""

from statistics import fmean

from ..runner.tolerance import amounts_differ, too_many
from .schema import AnyEntry


def disagreement(recorded: AnyEntry, found: AnyEntry) -> str | None:
    """Say how they differ in their answers, or in what both have measured with one model."""
    then, now = recorded.outcomes(), found.outcomes()
    wrong = sum(first != second for first, second in zip(then, now, strict=True))
    if too_many(wrong, len(then)):
        return f"{wrong} of {len(then)} answers are not those recorded"
    amounts = found.amounts()
    for (name, model), values in recorded.amounts().items():
        others = amounts.get((name, model))
        if others is not None and amounts_differ(values, others, found.margin(name)):
            return f"{name} is {fmean(others):.4g}, and {fmean(values):.4g} is recorded"
    return None
