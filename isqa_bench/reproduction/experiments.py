"""Which models and budgets stand for the paper's on a suite, and playing their runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import games_of

from ..api.pipeline import play
from ..games.isqa.rules import AUTHORS_RULES
from ..results.rows import ResultRow
from ..runner.choices import pick_one
from ..runner.options import Spec
from ..runner.plan import plan_without_data

SENDERS = ("Pragmatic", "PraGeo", "Geometric")  # as the paper names them
FEEDBACK = "gradcam-ecisqa"
# The authors' rules, but with a budget that is the total, as the axis of their Fig. 3 is.
_RULES = {f"rules.{name}": [True] for name in AUTHORS_RULES if name != "per_round"}


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What is played.

    Attributes:
        senders: The names of the senders that stand for `SENDERS`.
        rgb: The receiver that was trained on colour images, if the suite has one.
        example_budget: The budget of the example figures.
        senders_spec, rounds_spec: The runs of the left and the right panel of Fig. 3.
    """

    senders: Sequence[str]
    receiver: str
    rgb: str | None
    budgets: Sequence[float]
    example_budget: float
    senders_spec: Spec
    rounds_spec: Spec


def make_setup(spec: Spec, rgb: str | None) -> Setup:
    """Fill whatever a command leaves open from the suite's `defaults["paper"]`, and check it."""
    suite = pick_one("dataset", spec.suite).component
    if "isqa" not in games_of(suite):
        raise InputError(f"the paper is about ISQA, and the suite {suite.name} is another game's.")
    if others := [key for key in spec.settings if not key.startswith("suite.")]:
        raise InputError(f"--set {others[0]}: reproduce sets only a parameter of the suite.")
    defaults = suite.known_defaults.get("paper", {})
    senders = [str(name) for name in spec.agents.get("sender") or defaults.get("senders", ())]
    receivers = spec.agents.get("receiver") or [defaults.get("receiver")]
    budgets = sorted(spec.flags.get("budget") or defaults.get("budgets", ()))
    if not (len(senders) == len(SENDERS) and len(receivers) == 1 and receivers[0] and budgets):
        raise InputError(
            f"on the suite {suite.name}, give --sender PRAGMATIC,PRAGEO,GEOMETRIC, one --receiver "
            "and --budget."
        )
    common = replace(spec, out=spec.out / "runs", limit=spec.limit or defaults.get("limit"))
    setup = Setup(
        senders=senders,
        receiver=str(receivers[0]),
        rgb=rgb or (None if spec.agents.get("receiver") else defaults.get("rgb")),
        budgets=budgets,
        example_budget=budgets[len(budgets) // 2],
        senders_spec=replace(
            common,
            agents={"sender": senders, "receiver": receivers, "feedback": ["none"]},
            flags={"budget": budgets},
        ),
        rounds_spec=replace(
            common,
            agents={"sender": senders[1:2], "receiver": receivers, "feedback": [FEEDBACK]},
            flags={"budget": budgets, "rounds": [2, 3]},
            metrics=["cost"],
            settings={**spec.settings, **_RULES},
        ),
    )
    for planned in (setup.senders_spec, setup.rounds_spec):
        if skipped := plan_without_data(planned).skipped:
            raise InputError(" ".join(skipped))
    return setup


def play_rows(spec: Spec) -> list[ResultRow]:
    """Play a spec, or reuse its stored runs, and return their rows."""
    results, failures, _ = play(spec)
    if failures:
        raise failures[0]
    return [ResultRow.from_json(result.row) for result in results]


def rows_where(rows: Sequence[ResultRow], **values: object) -> list[ResultRow]:
    """Return the rows whose agents and flags have these values."""

    def matches(fields: Mapping[str, object]) -> bool:
        return all(fields[key] == value for key, value in values.items())

    return [row for row in rows if matches({**row.agents, **row.flags})]
