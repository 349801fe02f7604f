"""The options of a study, which come from its file and from the flags of `isqa-bench play`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, with_config
from typing_extensions import TypedDict

from isqa_bench_registry.errors import InputError
from isqa_bench_registry.games import agent_kinds, all_flags
from isqa_bench_registry.values import convert

from ..runner.options import read_options

MAX_PARTICIPANTS = 1000

_RUN_KEYS = "suite data split seed limit rules settings plugin device out resume".split()


_Text = Annotated[str, Field(min_length=1)]
_Count = Annotated[int, Field(ge=0, le=100)]
_OWN_PARAMETERS = ("token", "place", "since")  # of the server's URLs


@with_config(extra="forbid")
class AttentionCheck(TypedDict):
    """A question with one right choice, which any attentive participant finds."""

    question: _Text
    choices: Annotated[list[_Text], Field(min_length=2)]
    answer: _Text


class StudyOptions(BaseModel):
    """The options that a study has and a run does not."""

    model_config = ConfigDict(frozen=True)

    task: str
    title: str | None = None
    instructions: str | None = None
    participants: Annotated[int, Field(ge=1, le=MAX_PARTICIPANTS)] = 10
    items: Annotated[list[str], Field(min_length=1)] | None = None
    order: Literal["shuffled", "fixed"] = "shuffled"
    choices: list[str] | None = None
    scripted: bool = False
    id_parameter: str | None = None
    consent: _Text | None = None
    completion_code: _Text | None = None
    completion_url: _Text | None = None
    abandon_minutes: Annotated[float, Field(gt=0)] = 30
    practice: _Count | list[str] = 0
    attention_checks: _Count | list[AttentionCheck] = 0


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
        key: _convert(key, value, types[key])
        for key, value in options.items()
        if key in StudyOptions.model_fields
    }
    run_options = {key: value for key, value in options.items() if key not in study_options}
    return _checked(StudyOptions.model_validate(study_options)), run_options


def _convert(key: str, value: object, kind: object) -> object:
    try:
        return convert(key, value, kind)
    except InputError as error:
        if key != "attention_checks":
            raise
        raise InputError(
            f"{error} Each check has a question, at least two choices, and an answer."
        ) from error


def _checked(options: StudyOptions) -> StudyOptions:
    name, url = options.id_parameter, options.completion_url
    if name is not None and (name in _OWN_PARAMETERS or not re.fullmatch(r"[\w.-]+", name, re.A)):
        raise InputError(
            f"id_parameter must be the name of a URL parameter, such as PROLIFIC_PID, other than "
            f"{', '.join(_OWN_PARAMETERS)}. It is {name!r}."
        )
    if name is None and "abandon_minutes" in options.model_fields_set:
        raise InputError("abandon_minutes needs id_parameter, with which newcomers can take seats.")
    if url is not None and not re.fullmatch(r"https?://\S+", url, re.I):
        raise InputError(f"completion_url must start with http:// or https://, and is {url!r}.")
    if re.fullmatch(r"\S+\.(txt|md|html?|pdf|docx?)", options.consent or "", re.I):
        raise InputError("consent must be the text that people read, not the name of a file.")
    checks = options.attention_checks
    for check in checks if isinstance(checks, list) else ():
        if check["answer"] not in check["choices"]:
            raise InputError(f"attention_checks: {check['answer']!r} is not among its choices.")
    return options
