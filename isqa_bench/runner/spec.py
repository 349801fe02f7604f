"""Step 1: reading a run's options, from the command line, a config file or a Python call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..interfaces.suite import Source


@dataclass(frozen=True, kw_only=True)
class Spec:
    """What a command asks for. Whatever is left empty comes from the suite's defaults.

    Most fields are the options of `isqa-bench run`. A component is a name, `dict(type=name, ...)`,
    a class or an object.

    Attributes:
        players: The agents to sweep, for each kind of seat.
        flags: The values to sweep, for each of the game's flags.
        settings: The values to sweep, for each key of `--set`.
        command: The command line, to be recorded in the manifest.
        long_lived: Whether plugins may be edited while this process runs, as in a notebook.
        baselines: Whether each team's baseline is played too.
    """

    suite: object = "scenes"
    data: Path | None = None
    split: str | None = None
    players: Mapping[str, Sequence[object]] = field(default_factory=dict)
    flags: Mapping[str, Sequence[float]] = field(default_factory=dict)
    reference: Path | None = None
    metrics: Sequence[object] = ()
    settings: Mapping[str, Sequence[object]] = field(default_factory=dict)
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
        """The options that the suite is built with."""
        return Source(data=self.data, split=self.split, seed=self.seed)


@dataclass(frozen=True)
class ConfigValue:
    """A setting from a config file. It is checked during planning, and an error names the file."""

    value: object
    file: Path
