"""A check's verdict, as the text that is shown: it starts with passed, failed or skipped."""

from collections.abc import Callable

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.component import Component
from isqa_bench_registry.errors import Unavailable

Verdicts = dict[str, str]

PASSED = "passed"
NOT_REACHED = "skipped: an earlier check failed"


class Failed(Exception):
    pass


class Skipped(Exception):
    pass


def verdict_of(check: Callable[[], object], component: Component) -> str:
    try:
        check()
    except Unavailable:
        raise
    except Skipped as reason:
        return f"skipped: {reason}"
    except Exception as error:
        return failure(error, component)
    return PASSED


def failure(error: Exception, component: Component) -> str:
    cause = error if isinstance(error, Failed) else f"it raised {describe_at(error, component)}"
    return f"failed: {cause}"
