"""Recipes that train any sender, receiver or feedback in the game, the paper's senders included."""

from pathlib import Path

from isqa_bench import Component, hookimpl

_RECIPES = {
    "sender": ("sender", "Train the paper's sender at any `a`, or yours, on the paper's loss."),
    "prageo": ("sender", "The recipe `sender` at a = 0.5."),
    "pragmatic": ("sender", "The recipe `sender` at a = 0."),
    "geometric": ("sender", "The recipe `sender` at a = 1."),
    "receiver": ("receiver", "Train your receiver on the answer loss of every round."),
    "feedback": ("feedback", "Train your feedback by policy gradient on the last answer."),
}
_TARGETS = {
    "sender": "scene_sender:SceneSenderRecipe",
    "receiver": "receiver:ReceiverRecipe",
    "feedback": "feedback:FeedbackRecipe",
}


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [
        Component(
            kind="recipe",
            name=name,
            target=f"{__name__}.{_TARGETS[role]}",
            summary=summary,
            uses={
                **{each: each for each in ("sender", "receiver", "feedback")},
                **({"lines": "sender"} if role == "sender" else {}),
            },
            defaults={"config": Path(__file__).parent / "configs" / f"{name}.py", "trains": role},
        )
        for name, (role, summary) in _RECIPES.items()
    ]
