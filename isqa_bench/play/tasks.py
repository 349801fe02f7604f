"""The tasks by name."""

from contextlib import suppress
from functools import cache

from isqa_bench_registry.component import GAMES
from isqa_bench_registry.errors import InputError, unknown

from ..games import other_game
from .rating import Rate
from .receiving import Receive
from .task import Task


@cache
def all_tasks() -> dict[str, type[Task]]:
    tasks: list[type[Task]] = [Receive, Rate]
    for game in sorted(set(GAMES.values())):
        with suppress(InputError):  # ISQA works without the others
            tasks += other_game(game, "people.tasks").TASKS
    return {each.name: each for each in tasks}


def task_named(name: str) -> type[Task]:
    if name not in all_tasks():
        raise unknown("task", name, all_tasks())
    return all_tasks()[name]
