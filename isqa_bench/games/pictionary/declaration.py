"""The declaration of the game `pictionary`: its seats, flags and defaults."""

from isqa_bench_registry.component import Component
from isqa_bench_registry.hooks import hookimpl
from isqa_bench_registry.seats import Seat


@hookimpl
def isqa_bench_components() -> list[Component]:
    return [
        Component(
            kind="game",
            name="pictionary",
            target=f"{__package__}.spec:Pictionary",
            summary="A drawer draws a word while a guesser guesses, each whenever it decides to.",
            seats=(
                Seat("drawer", "act", "who draws the word"),
                Seat("guesser", "guess", "who guesses it"),
                Seat("decider", "decide", "what says when each of them acts"),
            ),
            defaults={
                "suite": "pictionary",
                "metrics": ("wr", "wr@1", "wr@3", "wr@5", "swr", "seconds", "aao"),
            },
        )
    ]
