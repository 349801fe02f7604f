"""A study's file, and the options of `play`: its own keys, and those it shares with a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from isqa_bench_registry.errors import InputError, unknown

from ..api.options import swept
from ..compat.configs import read_config

MOST_PEOPLE = 1000
PLAYERS = ("sender", "receiver", "feedback", "budget", "rounds", "drawer", "guesser", "decider")
SHARED = ("suite", "data", "split", "seed", "limit", "rules", "settings", "plugin", "device", "out")


class Protocol(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    task: str
    title: str | None = None
    instructions: str | None = None
    participants: Annotated[int, Field(ge=1, le=MOST_PEOPLE)] = 10
    items: Annotated[list[str], Field(min_length=1)] | None = None
    order: Literal["shuffled", "fixed"] = "shuffled"
    choices: list[str] | None = None
    scripted: bool = False


KEYS = (*Protocol.model_fields, *PLAYERS, *SHARED)


def read_study(file: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """What is given replaces the file's value. Settings add to the file's."""
    filed = {key: value for key, value in read_config(file).items() if value is not None}
    for key in filed.keys() - set(KEYS):
        raise InputError(f"{file}: {unknown('key', str(key), KEYS)}")
    if not isinstance(settings := filed.get("settings", {}), Mapping):
        raise InputError(f"{file}: settings must be a dictionary, not {settings!r}.")
    return {**filed, **given, "settings": {**swept(settings), **given.get("settings", {})}}


def split_options(options: Mapping[str, Any]) -> tuple[Protocol, dict[str, Any]]:
    """The study's own keys, and the rest."""
    own = {key: value for key, value in options.items() if key in Protocol.model_fields}
    try:
        protocol = Protocol.model_validate(own)
    except ValidationError as error:
        first = error.errors()[0]
        hint = " Put words such as yes and no in quotes." * isinstance(first["input"], bool)
        raise InputError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.{hint}") from error
    return protocol, {key: value for key, value in options.items() if key not in own}
