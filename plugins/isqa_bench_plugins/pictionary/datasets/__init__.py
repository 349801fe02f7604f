"""Pictionary's suites of words, and the reader of Quick, Draw! files."""

from dataclasses import replace

from isqa_bench import Component


def components() -> list[Component]:
    known_list = Component(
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
    open_vocabulary = replace(
        known_list,
        name="pictionary-open",
        target=f"{__name__}.word_lists:OpenVocabularySuite",
        summary="The same targets as pictionary, hidden in a vocabulary of 2,000 words.",
        defaults={**known_list.defaults, "guesser": "siglip", "decider": "learned"},
    )
    return [known_list, open_vocabulary]
