"""What ISQA's study tasks share: their defaults, and how they show a sketch and name a team."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from isqa_bench.channel.transcript import canvas_image
from isqa_bench.reports.pages import data_url
from isqa_bench.store.finished import FinishedRun
from isqa_bench.studies.task import Task
from isqa_bench_registry.component import Component


class IsqaTask(Task):
    """The base of ISQA's tasks."""

    game = "isqa"
    suite = "scenes"
    package = __package__

    @classmethod
    def defaults(cls, suite: Component) -> dict[str, object]:
        """Use a single budget: the middle one of the suite's."""
        budgets = suite.defaults.get("budgets")
        return {"budget": budgets[len(budgets) // 2]} if budgets else {}


def sketch_url(canvas: NDArray[np.float32]) -> str:
    """Return a canvas [H,W], with values from 0 to 1, as the data URL of a PNG."""
    return data_url(canvas_image(canvas), "PNG")


def team_columns(run: FinishedRun, keys: Sequence[str]) -> dict[str, object]:
    """Return the first cells of a run's row in a table: its `keys`, and then its settings."""
    settings = " ".join(f"{key}={value}" for key, value in run.result["params"].items())
    return {**{key: run.result[key] for key in keys}, "settings": settings}
