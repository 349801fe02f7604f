"""Pictionary's suite of words, and the reader of Quick, Draw! files."""

from isqa_bench import Component


def components() -> list[Component]:
    return [
        Component(
            kind="dataset",
            name="pictionary",
            target=f"{__name__}.word_lists:WordListSuite",
            summary="The 200 words of Sketchtopia, or with --data your own word list.",
            defaults={
                "game": "pictionary",
                "drawer": "icons",
                "guesser": "blip",
                "decider": "confident",
                "metrics": ("wr", "wr@1", "wr@3", "wr@5", "swr", "seconds", "aao"),
                "judges": ("frs", "mats", "cmmd"),
                # A person is told that a thumb up means "close", which takes this similarity.
                "with_people": {"doodler.warm": 0.5},
            },
        )
    ]
