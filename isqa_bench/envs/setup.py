"""From an environment's options to its team, its rules, its data and each open seat's spaces."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, cast

from isqa_bench_registry.errors import InputError, unknown
from isqa_bench_registry.games import agent_kinds, all_flags

from ..channel.rules import strokes_per_round
from ..games.group.spec import Group
from ..games.isqa.dataset import Questions
from ..games.isqa.spec import Isqa
from ..games.referential.galleries import SIZE
from ..games.referential.rules import Rules as ReferentialRules
from ..games.referential.spec import Referential
from ..interfaces.game import AnyGame, baseline_seat
from ..interfaces.loading import game_of
from ..interfaces.suite import Dataset, Item
from ..runner.choices import Choice, Settings, pick_one
from ..runner.options import Spec, make_spec
from ..runner.plan import all_rules, make_plan
from ..runner.suites import training_split
from ..runner.teams import Combination
from .proxy import Proxy
from .seats import (
    AnswerSpaces,
    BoxSpaces,
    InkSpaces,
    PickSpaces,
    SeatSpaces,
    StrokeSpaces,
    context_spaces,
)

Reward = Callable[[Any], float]  # of a game's finished episode

_RUN_OPTIONS = ("data", "split", "limit", "rules", "settings", "seed", "device", "plugin")
_OWN_DEFAULTS = {"reward": None, "grid": 4, "boxes": 1, "answers": None, "render_mode": None}
_ITEMS, _MOST_ANSWERS = 10_000, 3000


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What an environment plays. `proxies` sit in the open seats, which `spaces` has by kind."""

    spec: Spec
    combination: Combination
    data: Dataset[Item]
    proxies: Sequence[Proxy]
    spaces: Mapping[str, SeatSpaces[Any]]
    reward: Reward
    render_mode: str | None


def make_setup(seats: Sequence[str] | None, suite: object, options: Mapping[str, Any]) -> Setup:
    """Check the options. With no `seats`, each place that they do not fill is open."""
    spec, own = _read_options(suite, options)
    choice = pick_one("dataset", spec.suite)
    game = game_of(choice.component)
    if not isinstance(game, Isqa | Group | Referential):
        raise InputError(
            f"the suite {choice.name} is of the game {game.declaration.name}. There are "
            "environments for ISQA, the group game and the referential game."
        )
    if spec.split is None:
        choice = Settings(spec.settings).single(choice, "suite")
        spec = replace(spec, split=training_split(choice, spec.data))
    proxies = _proxies(seats, spec, choice, game)
    agents = {kind: [group if len(group) > 1 else group[0]] for kind, group in proxies.items()}
    plan, data = make_plan(replace(spec, agents={**spec.agents, **agents}))
    if len(plan.combinations) > 1:
        raise InputError(_several_combinations(plan.combinations))
    [combination] = plan.combinations
    moving = [kind for kind in proxies if _gets_a_turn(kind, combination)]
    if not moving:
        raise InputError(f"the {next(iter(proxies))} never moves in a game of one round.")
    return Setup(
        spec=spec,
        combination=combination,
        data=data,
        proxies=[proxy for kind in moving for named in proxies[kind] for proxy in named.values()],
        spaces={kind: _spaces(kind, spec, combination.rules, data, own) for kind in moving},
        reward=own["reward"] or _default_reward,
        render_mode=own["render_mode"],
    )


def _read_options(suite: object, options: Mapping[str, Any]) -> tuple[Spec, dict[str, Any]]:
    own = {key: options.get(key, default) for key, default in _OWN_DEFAULTS.items()}
    of_run = {key: value for key, value in options.items() if key not in own}
    make_spec({"plugin": of_run.get("plugin")}, None, "")  # A plugin may add a flag.
    known = [*_RUN_OPTIONS, *agent_kinds(), *all_flags(), *own]
    for key in of_run.keys() - known:
        raise unknown("option of an environment", key, known)
    for key in ("boxes",) if own["grid"] is None else ("boxes", "grid"):
        if type(own[key]) is not int or own[key] < 1:
            raise InputError(f"{key} must be a whole number from 1, not {own[key]!r}.")
    if own["render_mode"] not in (None, "rgb_array"):
        raise unknown("render_mode", str(own["render_mode"]), ["rgb_array"])
    spec = make_spec({**of_run, "suite": suite}, None, "isqa_bench.envs")
    return replace(spec, limit=spec.limit or _ITEMS), own


def _proxies(
    seats: Sequence[str] | None, spec: Spec, suite: Choice, game: AnyGame
) -> dict[str, list[dict[str, Proxy]]]:
    """Return the proxies of each open seat, as the runner takes agents that are objects."""
    playing = {seat.kind: seat for seat in game.declaration.seats if seat.plays}
    for kind in seats or ():
        if kind not in playing:
            raise unknown(f"seat of the game {game.declaration.name}", str(kind), playing)
        if kind in spec.agents:
            raise InputError(f"the {kind} is the seat that you control, so name no agent for it.")
    if not (kinds := seats or [kind for kind in playing if kind not in spec.agents]):
        raise InputError("every seat has an agent. Leave out those that you want to control.")
    rules = next(all_rules(spec, suite.component, game, Settings(spec.settings)))
    proxies = {}
    for kind in kinds:
        count = 1  # In `gym`, one policy plays for every member of a group.
        if seats is None and playing[kind].many:
            count = (kind == "feedback" and rules.askers) or rules.receivers
        names = [f"{kind}_{number}" for number in range(count)]
        proxies[kind] = [{name.replace("_", "-"): Proxy(kind, name)} for name in names]
    return proxies


def _several_combinations(combinations: Sequence[Combination]) -> str:
    described = [
        {**each.flags, **{place: agent.name for place, agent in each.agents.items()}, **each.params}
        for each in combinations
    ]
    keys = dict.fromkeys(key for each in described for key in each)
    values = {key: list(dict.fromkeys(str(each.get(key)) for each in described)) for key in keys}
    swept = (f"{key} ({' or '.join(found)})" for key, found in values.items() if len(found) > 1)
    return f"an environment plays one team under one set of rules: give one {', '.join(swept)}."


def _gets_a_turn(kind: str, combination: Combination) -> bool:
    """Return whether a seat ever moves. One that asks for more does not in a single round."""
    asker = baseline_seat(combination.game)
    return not (asker and asker.kind == kind and combination.rules.rounds == 1)


def _spaces(
    kind: str, spec: Spec, rules: object, data: Dataset[Item], own: Mapping[str, Any]
) -> SeatSpaces[Any]:
    if isinstance(rules, ReferentialRules):
        return _referential_spaces(kind, rules, draws_pixels="budget" in spec.flags)
    size = cast(Questions, data).size
    if kind == "sender":
        return InkSpaces(size, {})
    if kind == "feedback":
        return BoxSpaces(size, own["grid"], own["boxes"])
    return AnswerSpaces(size, own["answers"] or _answers(data))


def _referential_spaces(kind: str, rules: ReferentialRules, draws_pixels: bool) -> SeatSpaces[Any]:
    size, is_series = (SIZE, SIZE), bool(rules.repetitions)
    if kind == "picker":
        return PickSpaces(size, rules.candidates, rules.rounds, is_series)
    extra = context_spaces(size, rules.candidates, is_series) if rules.context else {}
    if draws_pixels:
        return InkSpaces(size, extra)
    strokes = strokes_per_round(rules.max_bits, rules.rounds) if rules.max_bits else rules.strokes
    return StrokeSpaces(size, strokes or 1, extra)


def _answers(data: Dataset[Item]) -> Sequence[str]:
    """Return the suite's fixed answers, or else the commonest in this data."""
    if choices := getattr(data.suite, "choices", ()):
        return tuple(choices)
    counts = Counter(answer for item in data.samples for answer in getattr(item, "answers", ()))
    if not counts:
        raise InputError("this suite has no fixed answers: give answers=[...].")
    return sorted(answer for answer, _ in counts.most_common(_MOST_ANSWERS))


def _default_reward(episode: Any) -> float:
    """Return the accuracy from 0 to 1, or the referential game's own reward."""
    if hasattr(episode, "trials"):
        return fmean(trial.reward for trial in episode.trials)
    return fmean(episode.scores)
