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
    receiver: Any = None,
    suite: Any = "scenes",
    data: str | Path | None = None,
    split: str | None = None,
    budget: float | None = None,
    device: str | None = None,
) -> dict[str, str]:
    """Run the checks of `isqa-bench check` on a name, a class or an object.

    Raises AssertionError with every check that failed. Otherwise it returns each check's verdict:
    "passed", or "skipped" with the reason. `receiver` is the one that a feedback is checked with.
    """
    from .requests import Request, inspect

    values = {key: [value] for key, value in (settings or {}).items()}
    files = Path(data).expanduser() if data else None
    request = Request(component, kind, values, receiver, suite, files, split, budget, device)
    reports = inspect(request)
    failures = [
        f"{report.title}, {name}: {verdict}"
        for report in reports
        for name, verdict in report.verdicts.items()
        if verdict.startswith("failed")
    ]
    if failures:
        raise AssertionError("\n".join(failures))
    return {name: verdict for report in reports for name, verdict in report.verdicts.items()}
