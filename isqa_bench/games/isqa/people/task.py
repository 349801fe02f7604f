"""What ISQA's tasks have in common."""

from typing import Any

from isqa_bench.studies.task import Task
from isqa_bench_registry.component import Component


class IsqaTask(Task):
    game, suite, package = "isqa", "scenes", __package__

    @classmethod
    def defaults(cls, suite: Component) -> dict[str, Any]:
        """One budget: the suite's middle one."""
        budgets = suite.defaults.get("budgets")
        return {"budget": budgets[len(budgets) // 2]} if budgets else {}
