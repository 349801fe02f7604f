"""The games' tasks by name."""

from collections.abc import Sequence
from typing import Protocol

from isqa_bench_registry.errors import unknown

from ..interfaces.capabilities import able
from ..interfaces.loading import working_games
from .task import Task


class HasTasks(Protocol):
    """A game with seats for people."""

    def tasks(self) -> Sequence[type[Task]]: ...


def all_tasks() -> dict[str, type[Task]]:
    games = (each for each in working_games()[0] if able(each, HasTasks))
    return {task.name: task for game in games for task in game.tasks()}


def task_named(name: str) -> type[Task]:
    if name not in all_tasks():
        raise unknown("task", name, all_tasks())
    return all_tasks()[name]
