"""Recipes that train players in their game: a whole team, or one of ISQA's seats."""

from pathlib import Path

from isqa_bench import Component, hookimpl

_CONFIGS = Path(__file__).with_name("configs")
_TEAM = "isqa_bench.kit:TeamRecipe"
_SEATS = {each: each for each in ("sender", "receiver", "feedback")}
_OF_SENDERS = {
    "sender": "Train the paper's sender at any `a`, or yours, on the paper's loss.",
    "prageo": "The recipe `sender` at a = 0.5.",
    "pragmatic": "The recipe `sender` at a = 0.",
    "geometric": "The recipe `sender` at a = 1.",
}
_OF_ONE_SEAT = {
    "receiver": "Train your receiver on the answer loss of every round.",
    "feedback": "Train your feedback by policy gradient on the last answer.",
}
_WITH_DATA = {"feedback": {"with_data": "objects-feedback"}}


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [
        Component(
            kind="recipe",
            name="team",
            target=_TEAM,
            summary="Train any seats of a suite's game together, from scratch or from weights.",
            types={
                "freeze": list[str] | str,
                "split": str | None,
                "budgets": tuple[float, float] | None,
            },
            uses={"suite": "dataset"},
            defaults={"config": _CONFIGS / "team.py", "any_game": True},
        ),
        *(
            Component(
                kind="recipe",
                name=seat,
                target=_TEAM,
                summary=summary,
                uses=_SEATS,
                defaults={
                    "config": _CONFIGS / f"{seat}.py",
                    "trains": seat,
                    **_WITH_DATA.get(seat, {}),
                },
            )
            for seat, summary in _OF_ONE_SEAT.items()
        ),
        *(
            Component(
                kind="recipe",
                name=name,
                target=f"{__name__}.scene_sender:SceneSenderRecipe",
                summary=summary,
                uses={**_SEATS, "lines": "sender"},
                defaults={"config": _CONFIGS / f"{name}.py", "trains": "sender"},
            )
            for name, summary in _OF_SENDERS.items()
        ),
    ]
