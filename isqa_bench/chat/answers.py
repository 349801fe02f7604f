"""Extracting the short answer from a language model's free-form reply.

The model's reasoning ("thoughts") is dropped first. An answer that the reply marks, with a box or
a label such as "Answer:", takes priority. Otherwise the reply must give a yes or no, one number, or
a short phrase. A reply with no answer gives "".
"""

import re
import unicodedata

from text_to_num import alpha2digit

_THINK = r"(?:\w+:)?(?:think|thinking|thoughts?|reasoning)"
_OPEN = rf"[<◁\[]{_THINK}[>▷\]]|<\|begin_of_thought\|>|<\|channel\|>analysis"
_CLOSE = rf"[<◁\[]/{_THINK}[>▷\]]|<\|end_of_thought\|>|<\|channel\|>final"
# A server's chat template may open the thoughts itself, so that the reply only closes them.
_THOUGHTS = re.compile(rf"(?s)(?:{_OPEN}).*?(?:{_CLOSE}|$)|^(?:(?!{_OPEN}).)*(?:{_CLOSE})")

# The ways in which a reply marks its answer, and the markup that is stripped from it.
_BOX = re.compile(
    r"(?s)<(?:final_)?answer>(.*?)</|<\|begin_of_box\|>(.*?)<\||\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}"
    r'|"(?:final_)?answer"\s*:\s*(?:"(.*?)"|([^,}]+)[,}])'
)
_MARKUP = re.compile(r'(?m)<[|/]?\w[\w|/]*>|\\[a-z]*|```\w*|[*`"“”{}\[\]]|\b_+|_+\b|^ *[-#>•]+ ')
_LABELS = (
    re.compile(r"(?:\banswer(?: ?:| - |\n)|答案[是:])\s*"),
    re.compile(r"\b(?:answer|guess)(?: to [^.:\n]{1,99}?)?(?: is\b(?! not)|:)[\s:]*"),
)
_NUMBERED_STEPS = re.compile(r"(?m)^1[.)] .*(?:\n+\d+[.)] .*)+")

# Sentence ends, and the words that come before an answer, after it, or in place of one.
_SENTENCE_END = re.compile(r"(?<!\b[sm]t)(?<!\b[md]r)(?<!\bmrs)(?<!\.[a-z])[.!?]+(?:\s+|$)|[。\n]+")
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
_MAX_WORDS = 6

# Yes or no, and counts.
_YES_NO_QUESTION = re.compile(
    r"(?:^|[,.:] )(?:is|are|was|were|do|does|did|has|have|can|could|will|would)\b(?!.* or )"
)
_YES_OR_NO = re.compile(
    r"yes\b(?! or| and)|no(?=$|[,:;]| (?:i|it|there|they|he|she|the|this|that)\b)"
)
_ZERO = re.compile(r"\b(?:no(?: 1)?|none)\b(?!,)|\b\w*n[o']t (?:see )?any\b")
_NUMBER = re.compile(r"(?<![\w.:])-?\d+(?:\.\d+)?(?![\w:]|-[a-z]|\.\d)")


def without_thoughts(reply: str) -> str:
    """Return a reply without the model's reasoning, such as that between `<think>` tags."""
    return _THOUGHTS.sub("\n", reply).strip()


def read_answer(reply: str, question: str) -> str:
    """Return the reply's answer in the style of VQA's: "There are two dogs." gives "2"."""
    question = question.lower()
    is_yes_no = bool(_YES_NO_QUESTION.search(question))
    text, is_marked = _answer_text(reply)
    sentences = _candidate_sentences(text, is_marked)
    if not sentences:
        return ""
    if _asks_for_count(question, is_yes_no) and (counts := _find_counts(sentences)):
        return counts if _NUMBER.fullmatch(counts) else ""  # several numbers are no answer
    if yes_or_no := _find_yes_or_no(sentences, is_yes_no):
        return yes_or_no
    phrase = _find_phrase(sentences, is_marked)
    if is_yes_no and _affirms(question, sentences[0], phrase):
        return "yes"
    number = _to_digits(phrase)
    return number if _NUMBER.fullmatch(number) else phrase


def read_phrase(reply: str) -> str:
    """Return the word or phrase that a reply gives, with its number words left as words."""
    text, is_marked = _answer_text(reply)
    return _find_phrase(_candidate_sentences(text, is_marked), is_marked)


def read_choice(reply: str, count: int) -> int | None:
    """Return the index, from 0, of the option from 1 to `count` that a reply names, or None."""
    number = read_answer(reply, "how many?")
    return int(number) - 1 if number in map(str, range(1, count + 1)) else None


def _answer_text(reply: str) -> tuple[str, bool]:
    """Return the plain text of the last marked answer and True, or of the whole reply and False."""
    text = unicodedata.normalize("NFKC", reply).lower().replace("\u2019", "'")
    text, is_boxed = _THOUGHTS.sub("\n", text.replace("\u2212", "-")), False
    while boxes := _BOX.findall(text):
        text, is_boxed = "".join(boxes[-1]), True
    text = _MARKUP.sub("", re.sub(r"\$([^$]*)\$", r"\1", text)).lstrip()
    for label in _LABELS:
        if len(parts := label.split(text.strip())) > 1:
            return parts[-1], True
    return _NUMBERED_STEPS.sub("", text), is_boxed


def _candidate_sentences(text: str, is_marked: bool) -> list[str]:
    """Return the sentences that may hold an answer, without hedges like "I can't be sure, but"."""
    kept = []
    for raw in _SENTENCE_END.split(text.strip()):
        sentence = _PRELUDE.sub("", " ".join(raw.split()))
        if not _NO_ANSWER.search(sentence) or re.match("(?:yes|no), (?:it|the)", sentence):
            kept.append(sentence)
        else:
            kept += [part for part in re.split(",? but ", sentence) if not _NO_ANSWER.search(part)]
    kept = [sentence for sentence in kept if sentence]
    return kept[:1] if is_marked else kept


def _asks_for_count(question: str, is_yes_no: bool) -> bool:
    mentions_number = bool(re.search(r"number of|\bcount\b", question))
    return "how many" in question or (mentions_number and not is_yes_no)


def _find_counts(sentences: list[str]) -> str:
    """Return the numbers in the likeliest place: alone, as a total, or after "there are"."""
    sentences = [_ZERO.sub("0", _to_digits(sentence)) for sentence in sentences]
    clauses = [_ASIDE.split(sentence)[0] for sentence in sentences]
    alone = list(filter(_NUMBER.fullmatch, (clauses[0].split(",")[0], sentences[-1])))
    totals = [sentence.rpartition("total of")[2] for sentence in sentences if "total" in sentence]
    stated = list(filter(_LEAD.match, clauses))
    for texts in (alone[-1:], totals, stated, clauses, sentences):
        if counts := {" ".join(numbers) for numbers in map(_NUMBER.findall, texts) if numbers}:
            return " ".join(counts)
    return ""


def _find_yes_or_no(sentences: list[str], is_yes_no: bool) -> str:
    """Return the yes or no that opens the first or the last sentence, or ""."""
    first, last = _without_lead(sentences[0]), _without_lead(sentences[-1])
    if match := _YES_OR_NO.match(first) or _YES_OR_NO.match(last):
        return match[0]
    return "no" if is_yes_no and re.match(r"no\b|not$", first) else ""


def _affirms(question: str, sentence: str, phrase: str) -> bool:
    """Return whether a sentence restates the question: "Is there a dog?" "There is a dog."."""
    return bool(phrase and _LEAD.match(sentence) and question.endswith(f" {phrase}?"))


def _find_phrase(sentences: list[str], is_marked: bool) -> str:
    """Return a word or two that open or close the reply, or else what it says the thing is."""
    # A label, as in "Animal: dog", is dropped.
    unlabelled = (re.sub(r"^[^:]+: (?=\S+(?: \S+)?$)", "", sentence) for sentence in sentences)
    clauses = [_ASIDE.split(sentence)[0] for sentence in unlabelled]
    alone = [clause for clause in (*clauses[:1], *clauses[-1:]) if not _LEAD.match(clause)]
    brief = [clause for clause in alone if len(clause.split()) <= 2]
    # "I see a tail. It is a kite." describes first and names after, so descriptions sort last.
    stated = list(filter(_LEAD.match, clauses))
    stated.sort(key=lambda clause: bool(re.match("i .*see|there", clause)))
    for candidate in (*brief, *stated, *alone):
        phrase = re.sub(r"^(?:an?|the) ", "", _without_lead(candidate).strip(" .,:!?'()"))
        if not re.search(r"\w", phrase):
            continue
        if is_marked or (len(phrase.split()) <= _MAX_WORDS and not _PROSE.search(phrase)):
            return phrase
    return ""


def _without_lead(sentence: str) -> str:
    """Strip an opening such as "I think it is"."""
    return sentence[lead.end() :] if (lead := _LEAD.match(sentence)) else sentence


def _to_digits(text: str) -> str:
    """Write number words as digits, without thousands separators."""
    digits = re.sub(r"\b(?:minus|negative) (?=\d)", "-", alpha2digit(text, "en", 0))
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", digits)
