"""The words of a question, as receivers know them."""

import re

MAX_TOKENS = 14


def tokenize(question: str) -> list[str]:
    return re.findall(r"\w+", question.lower())[:MAX_TOKENS]
