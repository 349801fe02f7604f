"""Whether two entries of one method tell of the same games.

Another machine or batch moves a network's last digits, which now and then changes an answer. A
replayed row shows the replay's own scores, so these tolerances can be spent on nothing else.
"""

import numpy as np

from .schema import AnyEntry

ANSWERS, _AMOUNTS = 0.01, 0.02
FEWEST_FORGIVING = 5  # among this many answers or more, one may always differ


def disagreement(recorded: AnyEntry, found: AnyEntry) -> str | None:
    """On all that both have measured with one model."""
    then, now = recorded.outcomes(), found.outcomes()
    wrong = sum(first != second for first, second in zip(then, now, strict=True))
    if wrong > max(len(then) >= FEWEST_FORGIVING, ANSWERS * len(then)):
        return f"{wrong} of {len(then)} answers are not those recorded"
    amounts = found.amounts()
    for (name, model), values in recorded.amounts().items():
        if (others := amounts.get((name, model))) is not None:
            first, second = np.array(values), np.array(others)
            if abs(first - second).mean() > _AMOUNTS * abs(second).mean() + 1e-4:
                return f"{name} is {second.mean():.4g}, and {first.mean():.4g} is recorded"
    return None
