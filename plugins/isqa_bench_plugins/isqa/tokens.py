"""Splitting questions into the words that ISQA's networks read."""

import re
from collections.abc import Sequence

MAX_TOKENS = 14


def tokenize(question: str) -> list[str]:
    """Return the first `MAX_TOKENS` words of a question, in lower case."""
    return re.findall(r"\w+", question.lower())[:MAX_TOKENS]


def bag_of_words(questions: Sequence[str], vocabulary: Sequence[str]) -> list[list[bool]]:
    """Return, for each question, which words of the vocabulary it contains."""
    word_sets = [set(tokenize(question)) for question in questions]
    return [[word in words for word in vocabulary] for words in word_sets]
