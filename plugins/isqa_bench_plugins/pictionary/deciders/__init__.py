"""Deciders, which choose when the drawer and the guesser act, give feedback or wait."""

from isqa_bench import Component

from . import learned


def components() -> list[Component]:
    return [
        Component(
            kind="decider",
            name="confident",
            target=f"{__name__}.baselines:Confident",
            summary="Guesses when the guesser is confident, or when the drawing stops.",
            params={"sure": 0.5, "change": 900, "patience": 2.0},
            types={"change": float},
        ),
        Component(
            kind="decider",
            name="fixed",
            target=f"{__name__}.baselines:FixedPace",
            summary="A control that guesses at fixed intervals, whatever is drawn.",
            params={"every": 6.0},
            provides=("control",),
        ),
        *learned.components(),
    ]
