"""The check engine, which runs the standard checks and those that a game adds.

For every component of every game, the order is:

1. "runs": the harness builds and exercises the component. If that fails, the rest is skipped.
2. The game's `extra` checks, then "records" for a game.
3. "seeds" and "earlier episodes": the results must repeat. If they do not, step 4 is skipped.
4. The game's `comparisons`, then "limit" for a dataset.
5. "light import", which does not depend on the others.
"""

import subprocess
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal, Protocol

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.errors import InputError, Unavailable
from isqa_bench_registry.loaded import origin

from ..interfaces.blame import blaming, find_culprit
from ..interfaces.capabilities import supports
from ..runner.choices import Choice
from ..runner.options import Spec, make_spec
from .harness import CheckFailed, CheckSkipped, DatasetHarness, EpisodeHarness, Harness
from .subject import Subject, find_subjects

Check = Callable[[], object]

_STANDARD = {"runs", "records", "seeds", "earlier episodes", "limit", "light import"}
_HEAVY_MODULES = {"torch", "transformers", "mmdet", "tensorflow", "jax", "cv2", "pandas", "scipy"}
# Discovery, which the first decorator would start, is turned off so that no other plugin counts.
_PRINT_IMPORTED_MODULES = """
import importlib, sys
from isqa_bench_registry import discovery, loaded
loaded.state.started = True
sys.path[:] = sys.argv[2:]
discovery._components_of(importlib.import_module(sys.argv[1]))
print()
print(*sys.modules)
"""


@dataclass(frozen=True)
class Checks:
    """What a game adds to the standard checks of one component.

    A check is a function of no arguments. It passes by returning, and otherwise raises
    `CheckFailed` or `CheckSkipped`. Any other exception is a failure too.

    Attributes:
        harness: How the component is exercised. The default is a `DatasetHarness` for a dataset,
            and an `EpisodeHarness` for anything else.
        extra: Checks by name, which run once the harness has.
        comparisons: Checks by name that compare two results, and so run only if results repeat.
    """

    harness: Harness | None = None
    extra: Mapping[str, Check] = field(default_factory=dict)
    comparisons: Mapping[str, Check] = field(default_factory=dict)


class HasChecks(Protocol):
    """A game that adds checks of its own to `isqa-bench check`."""

    def checks(self, subject: Subject, /) -> Checks:
        """Return the checks to add for this component. `Checks()` adds none."""


@dataclass(frozen=True)
class Verdict:
    """The outcome of one check, and the reason unless it passed."""

    outcome: Literal["passed", "failed", "skipped"]
    reason: str = ""

    @property
    def failed(self) -> bool:
        return self.outcome == "failed"

    def __str__(self) -> str:
        return f"{self.outcome}: {self.reason}" if self.reason else self.outcome


Verdicts = dict[str, Verdict]

_PASSED = Verdict("passed")
_NOT_REACHED = Verdict("skipped", "an earlier check failed")


def check(
    component: object,
    *,
    kind: str | None = None,
    settings: Mapping[str, object] | None = None,
    suite: object = None,
    data: str | Path | None = None,
    split: str | None = None,
    device: str | None = None,
    **more: object,
) -> dict[str, str]:
    """Run the checks of `isqa-bench check` on a name, a class or an object.

    Raise an AssertionError that lists every failed check. Otherwise return each check's verdict:
    "passed", or "skipped" with the reason. Further keywords are the game's seats and flags, such
    as the `receiver` that a feedback agent is checked with, or the `budget`.
    """
    values = {key: [value] for key, value in (settings or {}).items()}
    options = {"settings": values, "data": data, "split": split, "device": device, **more}
    reports = check_all_kinds(component, kind, suite, make_spec(options, None, "check"))
    results = [(title, *item) for title, verdicts in reports.items() for item in verdicts.items()]
    failures = [f"{title}, {name}: {verdict}" for title, name, verdict in results if verdict.failed]
    if failures:
        raise AssertionError("\n".join(failures))
    return {name: str(verdict) for _, name, verdict in results}


def check_all_kinds(
    component: object, kind: str | None, suite: object, spec: Spec
) -> dict[str, Verdicts]:
    """Check each component of this name, and return its verdicts under the title "KIND NAME"."""
    subjects = find_subjects(component, kind, suite, spec)

    from ..runner.devices import exact_float32
    from ..runner.loading import restoring_train_modes

    reports = {}
    for subject in subjects:
        with exact_float32(), restoring_train_modes([subject.choice, *subject.partners.values()]):
            verdicts = _run_checks(subject)
        verdicts["light import"] = _check_light_import(subject.choice)
        reports[f"{subject.kind} {subject.choice.name}"] = verdicts
    return reports


def _run_checks(subject: Subject) -> Verdicts:
    harness, independent, dependent = _collect_checks(subject)
    repeatability: dict[str, Check] = {
        "seeds": lambda: _check_seeds(harness),
        "earlier episodes": lambda: _check_earlier_episodes(harness),
    }
    names = ["runs", *harness.validates, *independent, *repeatability, *dependent]
    verdicts = dict.fromkeys(names, _NOT_REACHED)
    try:
        harness.run()
    except (InputError, Unavailable):
        raise
    except CheckSkipped as reason:
        return dict.fromkeys(names, Verdict("skipped", str(reason)))
    except Exception as error:
        name = error.check if isinstance(error, CheckFailed) else "runs"
        return {**verdicts, name: _failure(error, subject)}
    verdicts.update(dict.fromkeys(["runs", *harness.validates], _PASSED))

    for name, run_check in {**independent, **repeatability, **dependent}.items():
        verdicts[name] = _verdict_of(run_check, subject)
        if name in repeatability and verdicts[name] != _PASSED:
            break  # A result that does not repeat would fail every later comparison.
    return verdicts


def _collect_checks(subject: Subject) -> tuple[Harness, dict[str, Check], dict[str, Check]]:
    """Return the harness, the checks that need no repeatable results, and those that do."""
    game, declaration = subject.game, subject.game.declaration
    with blaming(lambda error: find_culprit(error, [subject.suite.component], declaration)):
        added = game.checks(subject) if supports(game, HasChecks) else Checks()
    if taken := _STANDARD & {*added.extra, *added.comparisons}:
        raise InputError(f"the game {declaration.name} redefines the check {min(taken)!r}.")
    default_harness = DatasetHarness if subject.kind == "dataset" else EpisodeHarness
    harness = added.harness or default_harness(subject)
    independent, dependent = dict(added.extra), dict(added.comparisons)
    if isinstance(harness, DatasetHarness):
        dependent["limit"] = harness.check_limit
    if isinstance(harness, EpisodeHarness) and subject.kind == "game":
        independent["records"] = harness.check_records
    return harness, independent, dependent


def _verdict_of(run_check: Check, subject: Subject) -> Verdict:
    try:
        run_check()
    except Unavailable:
        raise
    except CheckSkipped as reason:
        return Verdict("skipped", str(reason))
    except Exception as error:
        return _failure(error, subject)
    return _PASSED


def _failure(error: Exception, subject: Subject) -> Verdict:
    if isinstance(error, CheckFailed):
        return Verdict("failed", str(error))
    return Verdict("failed", f"it raised {describe_at(error, subject.choice.component)}")


def _check_seeds(harness: Harness) -> None:
    if part := harness.rerun_fresh():
        cause = f"its {part} changed in a second run with other global seeds"
        raise CheckFailed(f"{cause}: {harness.seed_advice}")


def _check_earlier_episodes(harness: Harness) -> None:
    if part := harness.rerun_used():
        raise CheckFailed(f"its {part} changed after earlier calls: {harness.state_advice}")


def _check_light_import(choice: Choice) -> Verdict:
    """Check that the module which declares a component does not slow every command."""
    module = None if choice.live else origin(choice.component)
    if not module:
        return Verdict("skipped", "it is not installed, so it slows no command")
    return _check_imports_of(module)


@cache
def _check_imports_of(module: str) -> Verdict:
    command = [sys.executable, "-c", _PRINT_IMPORTED_MODULES, module, *sys.path]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if process.returncode:
        cause = process.stderr.strip()[-200:]
        return Verdict("failed", f"{module} cannot be imported on its own ({cause})")
    if heavy := _HEAVY_MODULES & set(process.stdout.splitlines()[-1].split()):
        return Verdict(
            "failed",
            f"{module}, which every command imports, imports {', '.join(sorted(heavy))}. "
            "Declare a Component there whose target is a string",
        )
    return _PASSED
