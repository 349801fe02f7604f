"""What a command asks for. Whatever is left empty comes from the suite's defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..interfaces.suite import Source


@dataclass(frozen=True, kw_only=True)
class Spec:
    """`players` are by seat, and `flags` by name. Components are as `picks.pick` takes them.

    `long_lived` is for a process, such as a notebook's, during which plugins may be edited.
    With `baselines`, what each team is set against is played too.
    """

    suite: Any = "scenes"
    data: Path | None = None
    split: str | None = None
    players: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    flags: Mapping[str, Sequence[float]] = field(default_factory=dict)
    reference: Path | None = None
    metrics: Sequence[Any] = ()
    settings: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    limit: int | None = None
    seed: int = 0
    batch_size: int = 32
    device: str | None = None
    workers: int | None = None
    scheduler: str | None = None
    out: Path = Path("runs")
    fresh: bool = False
    resume: bool = False
    command: str = ""
    long_lived: bool = False
    baselines: bool = False

    @property
    def source(self) -> Source:
        return Source(data=self.data, split=self.split, seed=self.seed)
