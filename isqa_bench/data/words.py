"""The normal form in which words and short phrases are compared."""

import re
import unicodedata

_OUTER_PUNCTUATION = re.compile(r"^[\W_]+|[\W_]+$")
_LEADING_ARTICLE = re.compile(r"^(?:a|an|the) ")


def normalise_word(text: str) -> str:
    """Return the text without case, extra spaces, outer punctuation or a leading article."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _strip_punctuation(_LEADING_ARTICLE.sub("", _strip_punctuation(folded)))


def _strip_punctuation(text: str) -> str:
    """Strip punctuation from both ends, but keep combining marks such as Hindi's vowel signs."""
    masked = "".join("a" if unicodedata.category(char)[0] == "M" else char for char in text)
    kept = _OUTER_PUNCTUATION.sub("", masked)
    start = masked.find(kept)
    return text[start : start + len(kept)]
