"""What ISQA's study tasks share: their defaults, and how they show a sketch."""

import numpy as np
from numpy.typing import NDArray

from isqa_bench.channel.transcript import canvas_image
from isqa_bench.reports.pages import data_url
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
