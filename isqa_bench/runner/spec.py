"""What a command asks for. Whatever is left empty comes from the suite's defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Spec:
    """Components are given as `picks.pick` takes them.

    `long_lived` is for a process, such as a notebook's, during which plugins may be edited.
    """

    suite: Any = "scenes"
    data: Path | None = None
    split: str | None = None
    senders: Sequence[Any] = ()
    receivers: Sequence[Any] = ()
    feedbacks: Sequence[Any] = ()
    drawers: Sequence[Any] = ()
    guessers: Sequence[Any] = ()
    deciders: Sequence[Any] = ()
    reference: Path | None = None
    metrics: Sequence[Any] = ()
    budgets: Sequence[float] = ()
    rounds: Sequence[int] = ()
    settings: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    limit: int | None = None
    seed: int = 0
    batch_size: int = 32
    device: str | None = None
    workers: int | None = None
    scheduler: str | None = None
    out: Path = Path("runs")
    fresh: bool = False
    command: str = ""
    long_lived: bool = False
