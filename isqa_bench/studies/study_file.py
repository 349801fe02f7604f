"""The options of a study, which come from its file and from the flags of `isqa-bench play`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Field

from isqa_bench_registry.games import agent_kinds, all_flags
from isqa_bench_registry.values import convert

from ..runner.options import read_options

MAX_PARTICIPANTS = 1000

_RUN_KEYS = "suite data split seed limit rules settings plugin device out resume".split()


class StudyOptions(BaseModel):
    """The options that a study has and a run does not. `docs/people.md` describes them."""

    model_config = ConfigDict(frozen=True)

    task: str
    title: str | None = None
    instructions: str | None = None
    participants: Annotated[int, Field(ge=1, le=MAX_PARTICIPANTS)] = 10
    items: Annotated[list[str], Field(min_length=1)] | None = None
    order: Literal["shuffled", "fixed"] = "shuffled"
    choices: list[str] | None = None
    scripted: bool = False


def team_keys() -> tuple[str, ...]:
    """Return the options that choose agents or set a game's flags, for every installed game."""
    return (*agent_kinds(), *all_flags())


def study_keys() -> tuple[str, ...]:
    """Return every key that a study file may have."""
    return (*StudyOptions.model_fields, *team_keys(), *_RUN_KEYS)


def read_study_file(file: Path, overrides: Mapping[str, Any]) -> dict[str, object]:
    """Return a file's options. `overrides` replace them, except that `settings` are merged."""
    options = read_options(file, study_keys)
    settings = {**options.get("settings", {}), **overrides.get("settings", {})}
    return {**options, **overrides, "settings": settings}


def split_options(options: Mapping[str, object]) -> tuple[StudyOptions, dict[str, object]]:
    """Return the study's own options, checked, and those that it shares with a run."""
    types = get_type_hints(StudyOptions, include_extras=True)
    study_options = {
        key: convert(key, value, types[key])
        for key, value in options.items()
        if key in StudyOptions.model_fields
    }
    run_options = {key: value for key, value in options.items() if key not in study_options}
    return StudyOptions(**study_options), run_options
