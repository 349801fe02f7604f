"""The declarations, which import nothing heavy."""

from pathlib import Path

from isqa_bench import Component, hookimpl, load_preset


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [
        Component(
            kind="sender",
            name="strokes",
            target="isqa_examples.strokes:Strokes",
            summary="Traces the strongest lines as pen strokes, while the budget lasts.",
            params={"length": 12},
        ),
        Component(
            kind="feedback",
            name="recall-untrained",
            target="isqa_examples.recall:Recall",
            summary="A small recurrent policy that remembers where it has asked.",
            params={"boxes": 2, "width": 16},
            requires=("regions", "attention"),
        ),
        *map(load_preset, sorted(Path(__file__).parent.glob("weights/*.json"))),
    ]
