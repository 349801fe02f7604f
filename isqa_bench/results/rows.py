"""The row of results that describes one run: who played, on what, and with which scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Required, Self, TypedDict

from ..interfaces.transcripts import INVALID
from ..store.finished import agents_and_flags, marked, oracle_in, places_of, title_of, traits_of


class Score(TypedDict, total=False):
    """One metric's summary over a run, as `result.json` and `--json` have it.

    Attributes:
        value: The score, or None if it could not be measured. `reason` then says why.
        low, high: The 95% interval, or None. `no_interval` then says why.
        n: The number of episodes that the metric read.
        bounds: The lowest and highest score of one episode, for a mean that declares them.
        by: The score within each group of episodes, such as an answer type.
        repeated: Whether the groups of `by` are the repetitions within each episode.
        parts: Further values that the metric's `reduce` returns.
        p: The p-value of the metric's own permutation test.
        unanswered: The number of episodes without a readable answer.
        invalid: For a judge that asks a language model, how many of its replies were invalid.
        truncated: For `invalid`, the number of episodes in which a reply ran out of tokens.
        total: For `tokens` and `usd`, the whole run's amount, which counts a shared reply once.
    """

    value: Required[float | None]
    low: float | None
    high: float | None
    n: int
    no_interval: str
    reason: str
    bounds: list[float]
    by: dict[str, "Score"]
    repeated: bool
    parts: dict[str, "Score"]
    p: float
    unanswered: int
    invalid: int
    truncated: int
    total: float


@dataclass(frozen=True, kw_only=True)
class ResultRow:
    """One run's results. In JSON, `agents`, `flags` and `traits` are flattened into the row.

    Attributes:
        n: The number of episodes.
        agents: The name of the agent in each role.
        flags: The rules that have an option of their own on the command line, such as `budget`.
        traits: Further columns that the game adds, such as Pictionary's `shared`.
        params: The settings that were given with `--set`.
        oracle: Whether an agent was shown the ground truth.
        marks: The marks of each role's agent, such as "control" or "human".
        metrics: Each metric's score. It is empty until the run is scored.
        run: The run's folder, once it is known.
    """

    game: str
    suite: str
    split: str | None
    n: int
    agents: Mapping[str, str]
    flags: Mapping[str, object]
    traits: Mapping[str, object]
    params: Mapping[str, object]
    oracle: bool
    marks: Mapping[str, Sequence[str]]
    metrics: Mapping[str, Score] = field(default_factory=dict)
    run: str | None = None

    @property
    def invalid(self) -> float | None:
        """The percentage of invalid replies, or None if no agent asked a language model."""
        return self.metrics[INVALID]["value"] if INVALID in self.metrics else None

    @classmethod
    def from_json(cls, row: Mapping[str, Any]) -> Self:
        """Read a row as `result.json` or a command's `--json` has it."""
        agents = {role: row[role] for role in places_of(row)}
        return cls(
            **{key: row[key] for key in ("game", "suite", "split", "n", "params", "oracle")},
            agents=agents,
            flags={key: value for key, value in agents_and_flags(row).items() if key not in agents},
            traits=traits_of(row),
            marks=row["marks"],
            metrics=row.get("metrics", {}),
            run=row.get("run"),
        )

    def to_json(self) -> dict[str, Any]:
        """Return the flat form that is stored, printed, and passed to a game's `remarks`."""
        row: dict[str, object] = {"suite": self.suite, "split": self.split}
        row |= {**self.agents, **self.flags, **self.traits}
        row |= {"n": self.n, "game": self.game, "params": self.params, "oracle": self.oracle}
        row["marks"] = self.marks
        if self.metrics:
            row["metrics"] = self.metrics
        if self.run is not None:
            row["run"] = self.run
        return row

    @property
    def title(self) -> str:
        """The agents, flags and settings on one line."""
        return title_of(self.to_json())

    @property
    def oracle_role(self) -> str | None:
        """The role of the agent that is shown the ground truth, if any."""
        return oracle_in(self.to_json())

    def marked(self, mark: str) -> list[str]:
        """Return the names of the agents that have a mark."""
        return marked(self.to_json(), mark)
