"""A model's text, written the way VQA's answers are."""

import re

_NUMBERS = "zero one two three four five six seven eight nine ten".split()
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS)}
_COUNTS = {**_DIGITS, "no": "0", "none": "0"}

_THOUGHTS = re.compile(r"<think>.*?</think>", re.DOTALL)
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n")
_LABEL = re.compile(r"^(?:the )?(?:final )?answer(?: is:?|:)\s*")
_LEAD = re.compile(r"^(?:it(?: is|'s)|they(?: are|'re)|(?:this|that|there|the .+?) (?:is|are)) ")
_YES_NO = re.compile(r"(yes|no)\b")
_ASKS_YES_NO = re.compile(r"(is|are|was|were|do|does|did|has|have|can|could|will|would)\b")


def clean(raw: str) -> str:
    """The evaluator normalises nothing where all ten people agree, so "two" would miss "2"."""
    text = re.sub(r" ?([-'/]) ?", r"\1", raw.lower().strip(" ."))
    text = re.sub(r"(?<=\d) ?([:.,]) ?(?=\d)", r"\1", text)
    text = re.sub(r"^(a|an|the) (?=\S)", "", text)
    return _DIGITS.get(text, text)


def shorten(raw: str, question: str) -> str:
    """The short answer in a chat model's reply: "There are two dogs." gives "2"."""
    text = re.sub(r'[*_`"\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}]', "", raw)
    text = _LABEL.sub("", _THOUGHTS.sub("", text).lower().strip())
    text, asked = _SENTENCE_END.split(text)[0].strip(), question.lower().strip()
    if (verdict := _YES_NO.match(text)) and _ASKS_YES_NO.match(asked):
        return verdict[1]
    if "how many" in asked:
        for word in re.findall(r"\w+", text):
            if word.isdecimal() or word in _COUNTS:
                return _COUNTS.get(word, word)
    return clean(_LEAD.sub("", text))
