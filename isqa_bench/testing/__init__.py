"""Conformance checks for a plugin's own tests."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

__all__ = ["check"]


def check(
    component: Any,
    *,
    kind: str | None = None,
    settings: Mapping[str, Any] | None = None,
    suite: Any = None,
    data: str | Path | None = None,
    split: str | None = None,
    device: str | None = None,
    **more: Any,
) -> dict[str, str]:
    """Run the checks of `isqa-bench check` on a name, a class or an object.

    Raises AssertionError with every check that failed. Otherwise it returns each check's verdict:
    "passed", or "skipped" with the reason. Further keywords are its game's seats and flags, such
    as the `receiver` that a feedback is checked with, or the `budget`.
    """
    from ..runner.options import make_spec
    from .inspection import inspect

    values = {key: [value] for key, value in (settings or {}).items()}
    given = {"settings": values, "data": data, "split": split, "device": device, **more}
    reports = inspect(component, kind, suite, make_spec(given, None, "check"))
    failures = [
        f"{title}, {name}: {verdict}"
        for title, verdicts in reports.items()
        for name, verdict in verdicts.items()
        if verdict.failed
    ]
    if failures:
        raise AssertionError("\n".join(failures))
    return {name: str(each) for verdicts in reports.values() for name, each in verdicts.items()}
