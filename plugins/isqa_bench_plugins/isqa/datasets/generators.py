"""The generators of the synthetic suites, by name, for the recipes that train on them."""

from isqa_bench import InputError

from .details.questions import DETAILS
from .scenes.generator import SCENES, Generator

GENERATORS = {generator.name: generator for generator in (SCENES, DETAILS)}


def generator_of(suite: str) -> Generator:
    """Return the generator of the named suite, or raise if that suite is not generated."""
    if suite not in GENERATORS:
        raise InputError(f"suite={suite}: this recipe trains on {' or '.join(GENERATORS)}.")
    return GENERATORS[suite]
