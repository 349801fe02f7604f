"""A study's file, and the options of `play`: its own keys, and those it shares with a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Field

from isqa_bench_registry.games import all_flags, player_kinds
from isqa_bench_registry.values import convert

from ..runner.options import read_options

MOST_PEOPLE = 1000
SHARED = tuple("suite data split seed limit rules settings plugin device out resume".split())


class StudyOptions(BaseModel):
    model_config = ConfigDict(frozen=True)

    task: str
    title: str | None = None
    instructions: str | None = None
    participants: Annotated[int, Field(ge=1, le=MOST_PEOPLE)] = 10
    items: Annotated[list[str], Field(min_length=1)] | None = None
    order: Literal["shuffled", "fixed"] = "shuffled"
    choices: list[str] | None = None
    scripted: bool = False


def team_keys() -> tuple[str, ...]:
    return (*player_kinds(), *all_flags())


def study_keys() -> tuple[str, ...]:
    return (*StudyOptions.model_fields, *team_keys(), *SHARED)


def read_study(file: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """What is given replaces the file's value. Settings add to the file's."""
    filed = read_options(file, study_keys)
    settings = {**filed.get("settings", {}), **given.get("settings", {})}
    return {**filed, **given, "settings": settings}


def split_options(options: Mapping[str, Any]) -> tuple[StudyOptions, dict[str, Any]]:
    """The study's own keys, and the rest."""
    types = get_type_hints(StudyOptions, include_extras=True)
    own = {
        key: convert(key, value, types[key])
        for key, value in options.items()
        if key in StudyOptions.model_fields
    }
    return StudyOptions(**own), {key: value for key, value in options.items() if key not in own}
