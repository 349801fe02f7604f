"""The declaration of the game `pictionary`: its seats, default suite and metrics."""

from isqa_bench_registry.component import Component
from isqa_bench_registry.hooks import hookimpl
from isqa_bench_registry.seats import Seat


@hookimpl
def isqa_bench_components() -> list[Component]:
    """Declare the game to the registry, without importing its code."""
    return [
        Component(
            kind="game",
            name="pictionary",
            target=f"{__package__}.spec:Pictionary",
            summary="A drawer draws a word while a guesser guesses, each whenever it decides to.",
            seats=(
                Seat("drawer", "act", "the agent that draws the word"),
                Seat("guesser", "guess", "the agent that guesses the word"),
                Seat("decider", "decide", "the policy for when the drawer and the guesser act"),
            ),
            defaults={
                "suite": "pictionary",
                "metrics": ("wr", "wr@1", "wr@3", "wr@5", "swr", "seconds", "aao"),
            },
        )
    ]
