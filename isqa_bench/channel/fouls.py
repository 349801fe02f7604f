"""The errors for a move that breaks a game's rules, and the checks that raise them.

The checks catch mistakes. They cannot stop a cheat, because plugins share the process.
"""

from collections.abc import Sequence

from torch import Tensor


class Foul(Exception):
    """A move breaks the rules. `row` is the first episode of the batch at fault, if one is."""

    def __init__(self, cause: str, row: int | None = None) -> None:
        super().__init__(cause)
        self.row = row


class OutOfRange(Foul):
    """A move holds NaN, or a value outside its allowed range."""


class Overspent(Foul):
    """A move costs more than the budget allows."""


def refuse(bad: Tensor, cause: str) -> None:
    """Raise a `Foul` for the first episode that has anything true in bad[B,...]."""
    if bad.any():
        raise OutOfRange(cause, int(bad.nonzero()[0, 0]))


def refuse_excess(count: Tensor, allowed: Tensor, unit: str) -> None:
    """Raise a `Foul` for the first episode whose count[B] is over its allowed[B]."""
    over = count > allowed
    if over.any():
        row = int(over.nonzero()[0, 0])
        cause = f"overspent: {int(count[row])} {unit}, with {int(allowed[row])} allowed"
        raise Overspent(cause, row)


def check_shape(what: str, value: object, *shape: int | str) -> None:
    """Raise a `Foul` unless the value is a tensor of this shape. A letter stands for any size."""
    expected = ",".join(map(str, shape))
    if not isinstance(value, Tensor):
        raise Foul(f"gave {what} as {type(value).__name__}, not a tensor [{expected}]")
    sizes = zip(shape, value.shape, strict=False)
    differs = any(isinstance(size, int) and size != actual for size, actual in sizes)
    if value.dim() != len(shape) or differs:
        raise Foul(f"gave {what} of shape {list(value.shape)}, not [{expected}]")


def point_of_play(episode_ids: Sequence[str], round: int, row: int | None = None) -> str:
    """Say where an error arose, for its message: in one row of a batch, or in any of them."""
    if row is None and len(episode_ids) > 1:
        return f"the batch from episode {episode_ids[0]}, round {round}"
    return f"episode {episode_ids[row or 0]}, round {round}"
