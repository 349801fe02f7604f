"""A check's verdict."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import Unavailable


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["passed", "failed", "skipped"]
    reason: str = ""

    @property
    def failed(self) -> bool:
        return self.outcome == "failed"

    def __str__(self) -> str:
        return f"{self.outcome}: {self.reason}" if self.reason else self.outcome


Verdicts = dict[str, Verdict]

PASSED = Verdict("passed")
NOT_REACHED = Verdict("skipped", "an earlier check failed")


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def verdict_of(check: Callable[[], object], component: Component) -> Verdict:
    try:
        check()
    except Unavailable:
        raise
    except Skipped as reason:
        return Verdict("skipped", str(reason))
    except Exception as error:
        return failure(error, component)
    return PASSED


def failure(error: Exception, component: Component) -> Verdict:
    cause = error if isinstance(error, Failed) else f"it raised {describe_at(error, component)}"
    return Verdict("failed", str(cause))
