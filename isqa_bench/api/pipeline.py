"""`isqa_bench.run`, and the path from a spec to finished runs that it shares with the commands."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from isqa_bench_registry.errors import IsqaError

from ..interfaces.blame import blaming
from ..interfaces.game import AnyGame
from ..reports.console import progress_bar, show_notices
from ..runner.baselines import with_baselines
from ..runner.options import Spec, make_spec
from ..runner.plan import make_plan
from ..runner.signals import handling_stop_signals
from ..store.finished import title_of

if TYPE_CHECKING:
    import pandas as pd

    from ..runner.benchmark import Result

log = logging.getLogger(__name__)


def run(
    *,
    suite: object = None,
    data: str | Path | None = None,
    split: str | None = None,
    metric: object = None,
    reference: str | Path | None = None,
    rules: Mapping[str, object] | None = None,
    settings: Mapping[str, object] | None = None,
    zip: bool | None = None,
    limit: int | None = None,
    seed: int | None = None,
    batch_size: int | None = None,
    device: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    fresh: bool | None = None,
    resume: bool | None = None,
    max_requests: int | None = None,
    max_usd: float | None = None,
    plugin: str | Path | Sequence[str | Path] | None = None,
    config: str | Path | None = None,
    **seats_and_flags: object,
) -> "pd.DataFrame":
    """Play and score every combination, as `isqa-bench run` does, and return a row for each.

        isqa_bench.run(sender=["prageo", "edges"], feedback="gradcam", budget=0.03)

    A component may be a name, `dict(type=name, **params)`, a class, an object, or `{name: object}`.
    A list makes a run for each value, also inside `rules` and `settings`. To give a value that is
    itself a list, put it inside another list. A run of a class or an object is never reused. If a
    combination fails, its error is raised once the others are finished and stored.

    Args:
        suite: The dataset, which decides the game and supplies the defaults. It is "scenes" if
            you give none.
        data: The path of the suite's files.
        split: The dataset's split, such as "dev" or "test".
        metric: The metrics to measure in place of the suite's default judges. The main metrics,
            such as accuracy, are always measured.
        reference: Episodes that people played, for a metric that needs them, such as `mats`.
        rules: The game's rules by name, such as `{"binary": True}`.
        settings: Parameters under the keys of `--set`, such as `{"feedback.boxes": 3}`.
        zip: Whether to pair the listed agents in order, in place of playing every combination.
        limit: The number of episodes in each run.
        seed: The seed of the data and of the agents. The default is 0.
        batch_size: The number of episodes that are played at a time. The default is 32.
        device: "cpu" or "cuda". The default is `ISQA_BENCH_DEVICE`, or else CUDA if available.
        workers: The number of local processes to play in.
        scheduler: The address of a Dask scheduler, whose workers play the episodes.
        out: The folder in which runs are stored and resumed. The default is "runs".
        fresh: Whether to play every episode again, and reuse no stored run.
        resume: Whether to continue an interrupted run without checking that its plugins still
            behave as before.
        max_requests: The most requests that may be made to language models.
        max_usd: The most that their replies may cost, in US dollars.
        plugin: The `.py` plugins and `.json` presets to load first.
        config: A Python, YAML or JSON file of these keywords. Those that you pass override it.
        **seats_and_flags: The agents and flags of the suite's game. ISQA has `sender`, `receiver`,
            `feedback`, `budget`, `max_bits` and `rounds`. `isqa-bench run --help` lists those of
            every game.

    Returns:
        A frame with a column for each seat, flag and setting. Each metric has a column, and its
        95% interval is in `METRIC_low` and `METRIC_high`. `n` counts the episodes, and `unanswered`
        the questions that got no answer. `oracle` says whether an agent was shown the truth, and
        `run` is the run's folder.
    """
    options = dict(locals())
    options.update(options.pop("seats_and_flags"))
    from ..reports.frames import results_frame  # pandas is slow to import

    show_notices()
    spec = make_spec(options, options.pop("config"), "isqa_bench.run")
    results, failures, _ = play(replace(spec, long_lived=True))
    if failures:
        raise failures[0]
    return results_frame([result.row for result in results])


def play(spec: Spec) -> tuple[list["Result"], list[IsqaError], list[str]]:
    """Plan, play and score a spec. Return the results, the failures and the notices."""
    plan, data = make_plan(spec)
    if spec.baselines:
        plan = with_baselines(plan, data)
    notices = [*data.notes, *(f"Skipped: {reason}" for reason in plan.skipped)]
    for notice in notices:
        log.info("%s", notice)

    # torch is imported only now, once the command and the data have been checked.
    from ..runner.benchmark import run_benchmark
    from ..runner.play import Skipped

    with progress_bar() as show, handling_stop_signals():
        results, errors = run_benchmark(spec, plan, data, show)
    _add_pictures(plan.game, results)
    skipped = list(dict.fromkeys(str(error) for error in errors if isinstance(error, Skipped)))
    for notice in skipped:
        log.info("%s", notice)
    failures = [error for error in errors if not isinstance(error, Skipped)]
    return results, failures, [*notices, *skipped]


def _add_pictures(game: AnyGame, results: Sequence["Result"]) -> None:
    """Draw a few episodes of each new or grown run, and add the picture's path to every row."""
    from ..reports.picture import episodes_sheet, write_sheets

    outdated = []
    for result in results:
        path = Path(result.row["run"], "games.png")
        result.row["picture"] = str(path)
        if result.grown or not path.exists():
            outdated.append((path, result))
    with blaming(game.declaration):
        write_sheets(
            (path, episodes_sheet(game, title_of(result.row), result.examples()))
            for path, result in outdated
        )
