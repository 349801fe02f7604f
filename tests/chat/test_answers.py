"""Model-written replies, each with the answer that a person would read in it."""

import pytest
from hypothesis import given, strategies as st

from isqa_bench.kit import read_answer, read_phrase

WHAT, COUNT, IF = "What is it?", "How many cups are there?", "In this picture, is there a dog?"

REPLIES = {
    WHAT: {
        "Answer: Dog": "dog",
        "**Answer:** a dog.": "dog",
        "## Final Answer\n\nDog": "dog",
        "Answer: cat\nNo, wait.\nAnswer: dog\nIt has four legs.": "dog",
        "Answer: dog (a terrier)": "dog",
        "Answer: I love you": "i love you",
        "The answer to your question is: dog": "dog",
        "I see a tail. **The answer is kite.**": "kite",
        "I see a tail. It is a kite.": "kite",
        "The sketch has four legs and a long mane.\n\n**Horse**": "horse",
        "It has four legs and a mane, so it is a horse.": "horse",
        "Maybe a cat. Look again.</think>\nDog": "dog",
        "<think>The answer is cat.</think>Dog<think>Or a fox?</think>": "dog",
        "◁think▷Four legs.◁/think▷Horse": "horse",
        "[THINK]A cat?[/THINK]Horse": "horse",
        "<thinking>Cat.</thinking><answer>Horse</answer>": "horse",
        "<|channel|>analysis<|message|>Cat?<|end|><|channel|>final<|message|>Horse": "horse",
        "\\boxed{horse}": "horse",
        "So it is $\\boxed{\\text{horse}}$.": "horse",
        "The answer is <|begin_of_box|>horse<|end_of_box|>, I think.": "horse",
        '```json\n{"reasoning": "Not a cat.", "answer": "horse"}\n```': "horse",
        "Horse<|im_end|>": "horse",
        "Sure! It's a horse.": "horse",
        "Horse. It has four legs.": "horse",
        "Horse. Four long legs and a mane.": "horse",
        "Horse: it has four legs.": "horse",
        "- Horse": "horse",
        "A horse, because of the mane.": "horse",
        "I'm not sure, but it looks like a horse.": "horse",
        "It is hard to tell. My best guess is a horse.": "horse",
        "Based on the sketch, it appears to be a horse.": "horse",
        "The image shows a simple line drawing of a horse.": "horse",
        "The leftmost object is an apple. It is red.": "apple",
        "The man's hat": "man's hat",
        "St. Bernard": "st. bernard",
        "It is a U.S. flag.": "u.s. flag",
        "马。": "马",
        "答案\uff1a马": "马",
        '"No parking"': "no parking",
        "It's 10:30.": "10:30",
        "A": "a",
        "A.": "a",
        "Answer: A": "a",
        "Twelve": "12",
        "One way": "one way",
        "First base": "first base",
        "2.5": "2.5",
        "\u22124": "-4",
        "$5": "$5",
        "Well": "well",
        "Counter": "counter",
        "Animal: dog": "dog",
        "Answer: dog\n\nI hope this answer is helpful!": "dog",
        "Reasoning: four legs.\nDog": "dog",
        "1. Four legs\n2. A tail\n\nTherefore, it is a dog.": "dog",
        "The sketch is very sparse. The animal is a **dog**, given its tail.": "dog",
        "": "",
        "...": "",
        "Answer:": "",
        "<think>A dog, I think.": "",
        "<think>A dog.</think>": "",
        "I'm sorry, but I can't help with that.": "",
        "I don't know.": "",
        "Answer: cannot be determined": "",
        "The drawing is too sparse to identify anything.": "",
        "Could you send a clearer picture?": "",
        "Several curved lines cross in the middle of an otherwise empty page.": "",
    },
    COUNT: {
        "3": "3",
        "Twenty-one.": "21",
        "One hundred and five": "105",
        "1,000": "1000",
        "2.5": "2.5",
        "Roughly 3,500.": "3500",
        "There are forty-one cars.": "41",
        "There are two cups. One is broken.": "2",
        "There are 3 cups: one on the left and two on the right.": "3",
        "Three, with one on the left.": "3",
        "One is on the left and two are on the right, so 3 cups in total.": "3",
        "One cup is on the left and two are on the right.\nFinal answer: 3": "3",
        "One cup is on the left and two are on the right.\n\n3": "3",
        "<think>One, two.</think>\nAnswer: 12": "12",
        '{"answer": 4}': "4",
        "Answer: 4 cups": "4",
        "None.": "0",
        "There are no cups in the picture.": "0",
        "I don't see any cups.": "0",
        "Many": "many",
        "No idea.": "",
        "There is no way to count them.": "",
        "2 or 3": "",
        "2-3": "",
        "I see one on the left and one on the right.": "",
        "One cup is on the left and two are on the right.": "",
        "One cup is on the left. Two are on the right.": "",
    },
    IF: {
        "Yes.": "yes",
        "<answer>Yes</answer>": "yes",
        "Yes, there is a dog.": "yes",
        "Yes there is": "yes",
        "Yes, but I can't tell its breed.": "yes",
        " **No**, it is a cat.": "no",
        "No, I can't see a dog.": "no",
        "No - that is a cat.": "no",
        "No dog is visible.": "no",
        "There is no dog in the picture.": "no",
        "I see four legs and a tail. So yes.": "yes",
        "No wings, and four legs.\nYes": "yes",
        "Yes? No: look again.\nAnswer: no": "no",
        "Probably not.": "no",
        "No, it does not say so.": "no",
        "There is a dog in the picture.": "yes",
        "No idea.": "",
        "Not sure.": "",
        "No, I can't help": "",
        "I cannot say yes or no.": "",
        "Yes or no": "",
    },
    "Is it a cat or a dog?": {"It is a dog.": "dog", "@@ ]][[ ??": ""},
    "What is the number of the bus?": {"12A": "12a", "It is 42.": "42"},
}


@pytest.mark.parametrize(
    ("question", "reply", "answer"),
    [(question, *case) for question, replies in REPLIES.items() for case in replies.items()],
)
def test_a_reply_gives_what_a_person_would_read_as_its_answer(question, reply, answer):
    assert read_answer(reply, question) == answer


@pytest.mark.parametrize(
    ("reply", "phrase"),
    [
        ("Ten.", "ten"),
        ("Think.", "think"),
        ("Answer", "answer"),
        ("Picture frame", "picture frame"),
        ("This is a drawing of an owl.", "owl"),
        ("The word is: owl", "owl"),
        ("Maybe a cat.</think>Owl", "owl"),
        ("I cannot identify this drawing.", ""),
    ],
)
def test_a_guess_in_pictionary_keeps_its_word(reply, phrase):
    assert read_phrase(reply) == phrase


@given(st.text(), st.sampled_from(list(REPLIES)))
def test_thoughts_never_change_the_answer(thoughts, question):
    assert read_answer(f"<think>{thoughts}</think>Answer: 7", question) == "7"
    assert read_answer(f"{thoughts}</think>7", question) == "7"
