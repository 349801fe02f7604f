"""The answer in a model's reply, as a person would read it. Where there is none, it is "".

Thoughts are dropped. An answer that the reply marks stands before all else. Otherwise the reply
must give a yes or no, one number, or a short phrase.
"""

import re
import unicodedata

from text_to_num import alpha2digit

_THINK = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning)"
_OPEN = rf"[<◁\[]{_THINK}[>▷\]]|<\|begin_of_thought\|>|<\|channel\|>analysis"
_CLOSE = rf"[<◁\[]/{_THINK}[>▷\]]|<\|end_of_thought\|>|<\|channel\|>final"
# A server's template may open the thoughts itself, so that the reply only closes them.
_THOUGHTS = re.compile(rf"(?s)(?:{_OPEN}).*?(?:{_CLOSE}|$)|^(?:(?!{_OPEN}).)*(?:{_CLOSE})")

# The ways in which a reply marks its answer, and what is only formatting.
_BOX = re.compile(
    r"(?s)<(?:final_)?answer>(.*?)</|<\|begin_of_box\|>(.*?)<\||\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}"
    r'|"(?:final_)?answer"\s*:\s*(?:"(.*?)"|([^,}]+)[,}])'
)
_MARKUP = re.compile(r'(?m)<[|/]?\w[\w|/]*>|\\[a-z]*|```\w*|[*`"“”{}\[\]]|\b_+|_+\b|^ *[-#>•]+ ')
_LABELS = (
    re.compile(r"(?:\banswer(?: ?:| - |\n)|答案[是:])\s*"),
    re.compile(r"\b(?:answer|guess)(?: to [^.:\n]{1,99}?)?(?: is\b(?! not)|:)[\s:]*"),
)
_WHOLE = re.compile(r"(?m)^\W*(?:final )?answer:.*\w.*\n")
_STEPS = re.compile(r"(?m)^1[.)] .*(?:\n+\d+[.)] .*)+")

# The words around an answer: before it, after it, or in place of one.
_STOP = re.compile(r"(?<!\b[sm]t)(?<!\b[md]r)(?<!\bmrs)(?<!\.[a-z])[.!?]+(?:\s+|$)|[。\n]+")
_PRELUDE = re.compile(r"^(?:(?:.*, )?(?:so|thus|therefore),?|(?:based on|from|in|looking) [^,]+,) ")
_ASIDE = re.compile(
    r" \(|[:;] | [-\u2013] |\u2014|, (?:it|they|which|as|not|with|given|based|since)\b| because "
    r"| in (?:the|this) (?:picture|image|drawing|sketch)$"
)
_NO_ANSWER = re.compile(
    r"^(?:sure|okay|hm+|certainly|maybe|no, wait)$|^let(?: me|'s) |^(?:reasoning|explanation|note):"
    r"|\bsorry\b.|(?:'m|,) sorry|\bno (?:idea|clue|way to|answer|comment|image)"
    r"|(?:\bnot |n't |\bun)(?:sure|certain|know|clear|enough)\b"
    r"|(?:n't|not|\bunable|\bimpossible|\bhard|\btoo) (?:\w+ ){0,3}?"
    r"(?:help|assist|comply|answer|tell|say|determine|identify|provide|count|make out)(?:e?d)?\b"
)
_LEAD = re.compile(
    r"(?:(?:probably|maybe|(?:most )?likely) "
    r"|i(?: think| believe|'d say| would say| (?:can )?see| count)(?: that)? "
    r"|(?:it|they|he|she|this|that|these|there)(?:'s|'re) "
    r"|(?:it|they|he|she|this|that|these|there|the [^,]+?) (?:is|are|shows|depicts|represents"
    r"|looks? like|(?:appears?|seems?) to (?:be|show)|(?:could|might) be) "
    r"|(?:an? )?(?:\w+ ){0,2}(?:drawing|sketch|picture|image) of )+"
)
_PROSE = re.compile(r"\b(?:i|you|is|are|was|were|has|have|not|or)\b|n't\b|sparse")
_MOST_WORDS = 6

# Yes or no, and counts.
_ASKS_IF = re.compile(
    r"(?:^|[,.:] )(?:is|are|was|were|do|does|did|has|have|can|could|will|would)\b(?!.* or )"
)
_VERDICT = re.compile(
    r"yes\b(?! or| and)|no(?=$|[,:;]| (?:i|it|there|they|he|she|the|this|that)\b)"
)
_ZERO = re.compile(r"\b(?:no(?: 1)?|none)\b(?!,)|\b\w*n[o']t (?:see )?any\b")
_NUMBER = re.compile(r"(?<![\w.:])-?\d+(?:\.\d+)?(?![\w:]|-[a-z]|\.\d)")


def read_answer(reply: str, question: str, cut_off: bool = False) -> str:
    """The answer as VQA's are written: "There are two dogs." gives "2".

    What a reply says before it is `cut_off` may be thoughts, so its answer must be marked and
    whole, or be the yes or no with which it opens.
    """
    (text, is_marked), asked = _marked(reply, cut_off), question.lower()
    asks_if, sentences = _ASKS_IF.search(asked), _sentences(text, is_marked)
    if not sentences or (cut_off and not is_marked and not (asks_if and _VERDICT.match(text))):
        return ""
    if "how many" in asked or (not asks_if and re.search(r"number of|\bcount\b", asked)):
        if counts := _counts([*map(_digits, sentences)]):
            return counts if _NUMBER.fullmatch(counts) else ""
    said = [_without_lead(each) for each in (sentences[0], sentences[-1])]
    if verdict := _VERDICT.match(said[0]) or _VERDICT.match(said[1]):
        return verdict[0]
    if asks_if and re.match(r"no\b|not$", said[0]):
        return "no"
    phrase = _phrase(sentences, is_marked)
    if asks_if and phrase and _LEAD.match(sentences[0]) and asked.endswith(f" {phrase}?"):
        return "yes"  # "Is there a dog?" "There is a dog."
    return _digits(phrase) if _NUMBER.fullmatch(_digits(phrase)) else phrase


def read_phrase(reply: str) -> str:
    """The word or phrase that a reply gives, with its number words left as words."""
    text, is_marked = _marked(reply, cut_off=False)
    return _phrase(_sentences(text, is_marked), is_marked)


def _marked(reply: str, cut_off: bool) -> tuple[str, bool]:
    """The plain text of the last answer that is boxed or labelled, or else of all the reply."""
    text = unicodedata.normalize("NFKC", reply).lower().replace("\u2019", "'")
    text, is_boxed = _THOUGHTS.sub("\n", text.replace("\u2212", "-")), False
    while boxes := _BOX.findall(text):
        text, is_boxed = "".join(boxes[-1]), True
    text = _MARKUP.sub("", re.sub(r"\$([^$]*)\$", r"\1", text)).lstrip()
    if cut_off and not is_boxed:
        if not (lines := _WHOLE.findall(text)):
            return text, False
        text = lines[-1]
    for label in _LABELS:
        if len(parts := label.split(text.strip())) > 1:
            return parts[-1], True
    return _STEPS.sub("", text), is_boxed


def _sentences(text: str, is_marked: bool) -> list[str]:
    """Those that may hold an answer: of "I can't be sure, but it is a dog", only its end."""
    kept = []
    for each in _STOP.split(text.strip()):
        sentence = _PRELUDE.sub("", " ".join(each.split()))
        if not _NO_ANSWER.search(sentence) or re.match("(?:yes|no), (?:it|the)", sentence):
            kept.append(sentence)
        else:
            kept += [part for part in re.split(",? but ", sentence) if not _NO_ANSWER.search(part)]
    kept = [sentence for sentence in kept if sentence]
    return kept[:1] if is_marked else kept


def _counts(sentences: list[str]) -> str:
    """The numbers where a count most plainly stands: alone, as a total, or after "there are"."""
    sentences = [_ZERO.sub("0", each) for each in sentences]
    heads = [_ASIDE.split(each)[0] for each in sentences]
    alone = [each for each in (heads[0].split(",")[0], sentences[-1]) if _NUMBER.fullmatch(each)]
    totals = [each.rpartition("total of")[2] for each in sentences if "total" in each]
    stated = [each for each in heads if _LEAD.match(each)]
    for places in (alone[-1:], totals, stated, heads, sentences):
        if numbers := {" ".join(found) for found in map(_NUMBER.findall, places) if found}:
            return " ".join(numbers)
    return ""


def _phrase(sentences: list[str], is_marked: bool) -> str:
    """A word or two that open or close the reply, or else what it says the thing is."""
    named = (re.sub(r"^[^:]+: (?=\S+(?: \S+)?$)", "", each) for each in sentences)  # "Animal: dog"
    heads = [_ASIDE.split(each)[0] for each in named]
    alone = [each for each in (*heads[:1], *heads[-1:]) if not _LEAD.match(each)]
    # "I see a tail. It is a kite." describes first, and names after.
    led = sorted(filter(_LEAD.match, heads), key=lambda each: bool(re.match("i .*see|there", each)))
    brief = [each for each in alone if len(each.split()) <= 2]
    for candidate in (*brief, *led, *alone):
        phrase = re.sub(r"^(?:an?|the) ", "", _without_lead(candidate).strip(" .,:!?'()"))
        if is_marked or (len(phrase.split()) <= _MOST_WORDS and not _PROSE.search(phrase)):
            return phrase
    return ""


def _without_lead(sentence: str) -> str:
    return sentence[lead.end() :] if (lead := _LEAD.match(sentence)) else sentence


def _digits(text: str) -> str:
    digits = re.sub(r"\b(?:minus|negative) (?=\d)", "-", alpha2digit(text, "en", 0))
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", digits)
