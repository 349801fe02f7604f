"""What `play` hosts: the study of a file, or with none a lobby of tasks."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from isqa_bench_registry.errors import InputError

from .design import Design, OtherGame
from .study_file import read_study, team_keys
from .task import Task
from .tasks import all_tasks, task_named

log = logging.getLogger(__name__)

_STUDIES = Path("studies")


def of_file(file: Path, given: Mapping[str, Any], command: str) -> tuple[Design, Path]:
    """The study and its folder."""
    options = read_study(file, given)
    try:
        design = Design(options, command, free=False)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    return design, design.spec.out if "out" in options else _STUDIES / file.stem


def of_lobby(given: Mapping[str, Any], command: str) -> tuple[list[Design], Path]:
    """A study for each task that the options suit, and the folder that has their folders."""
    tasks = [task_named(given["task"])] if "task" in given else [*all_tasks().values()]
    named = given.keys() & set(team_keys())
    # A named agent narrows the lobby to the tasks in which it plays.
    tasks = [each for each in tasks if not named or named & set(each.takes)] or tasks
    designs, errors = [], {}
    for task in tasks:
        try:
            designs.append(Design(_own(task, tasks, given), command, free=True))
        except InputError as error:
            errors[task.name] = error
    if not designs:
        suited = (each for each in errors.values() if not isinstance(each, OtherGame))
        raise next(suited, next(iter(errors.values())))
    for name, cause in errors.items():
        log.info("The task %s is not offered: %s", name, cause)
    return designs, given.get("out", _STUDIES / "lobby")


def _own(task: type[Task], tasks: list[type[Task]], given: Mapping[str, Any]) -> dict[str, Any]:
    """Without the options that are only for the other tasks."""
    others = {key for each in tasks for key in each.takes} - set(task.takes)
    return {**{key: value for key, value in given.items() if key not in others}, "task": task.name}
