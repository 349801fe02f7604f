"""The generated suites on which the recipes train."""

from isqa_bench import InputError

from .details.questions import DETAILS
from .scenes.generator import SCENES, Generator

GENERATORS = {each.name: each for each in (SCENES, DETAILS)}


def generator_of(suite: str) -> Generator:
    if suite not in GENERATORS:
        raise InputError(f"suite={suite}: this recipe trains on {' or '.join(GENERATORS)}.")
    return GENERATORS[suite]
