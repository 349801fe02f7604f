"""A language model as Pictionary's drawer and as its guesser."""

from functools import partial
from typing import Any

from isqa_bench import InputError
from isqa_bench.kit import read_phrase
from isqa_bench.pictionary import Guess, Stroke, View, normalise
from isqa_bench_plugins.common.chat.agent import ChatAgent, Parts, require_choice
from isqa_bench_plugins.common.chat.media import FORMATS, read_polylines

_MAX_CHARACTERS, _MAX_POINTS = 100, 5000  # in a guess, and in a stroke
_TRIES = 3  # for a valid guess, while nothing else happens


class ChatDrawer(ChatAgent):
    """Asks for a whole drawing, and draws it a stroke at a time.

    It asks again after an invalid reply, or for more lines once its drawing is finished and has
    drawn a new wrong guess. It asks at most `attempts` times in an episode.
    """

    placeholder = "word"

    def __init__(self, medium: str, attempts: int, **settings: Any) -> None:
        self._medium = require_choice("drawer.medium", medium, [*FORMATS])
        if attempts < 1:
            raise InputError(f"drawer.attempts must be a whole number from 1, not {attempts}.")
        self.default_prompt = (
            'You are playing Pictionary. Draw "{word}" with a few simple lines, the most telling '
            f"first. Do not write letters. {FORMATS[medium]}"
        )
        super().__init__(**settings)
        self._attempts = attempts

    def act(self, view: View) -> Stroke | None:
        memory = view.memory
        has_news = memory.get("guesses") != len(view.guesses)
        if not memory.get("lines") and has_news and memory.get("asked", 0) < self._attempts:
            memory["asked"] = memory.get("asked", 0) + 1
            parse = partial(read_polylines, medium=self._medium)
            [reply] = self.model.ask([self._prompt_for(view)], parse)
            if reply.value is not None:
                memory["lines"], memory["guesses"] = reply.value, len(view.guesses)
        if not memory.get("lines"):
            return None
        return Stroke(memory["lines"].pop(0)[:_MAX_POINTS] * view.size)

    def _prompt_for(self, view: View) -> Parts:
        parts: Parts = [self.prompt(word=view.word)]
        if view.marks:
            wrong = ", ".join(guess.text or "" for guess in view.guesses)
            news = f"This is your drawing so far. The wrong guesses were: {wrong}."
            parts += [view.canvas(), f"{news} Reply with only the lines to add."]
        return parts


class ChatGuesser(ChatAgent):
    """Shows the model the canvas, the wrong guesses so far, and those that got a thumb up."""

    default_prompt = (
        "This is a drawing from a game of Pictionary. What word does it show? Answer in one word."
    )

    def guess(self, view: View) -> Guess | None:
        """Return a new guess, if any. It asks again after a mark, a guess or an invalid reply."""
        state = f"tries left at {len(view.marks)} marks and {len(view.guesses)} guesses"
        if not view.marks or view.memory.get(state, _TRIES) == 0:
            return None
        wrong, prompt = [guess.text or "" for guess in view.guesses], self.prompt()
        if wrong:
            prompt += f" It is not {' or '.join(wrong)}."
        if close := [guess.text or "" for guess, thumb in view.thumbs if thumb.kind == "up"]:
            prompt += f" These guesses were close: {', '.join(close)}."
        [reply] = self.model.ask([[view.canvas(), prompt]], _read_word)
        view.memory[state] = view.memory.get(state, _TRIES) - 1 if reply.invalid else 0
        return Guess(reply.value) if reply.value and reply.value not in wrong else None


def _read_word(reply: str) -> str:
    return normalise(read_phrase(reply))[:_MAX_CHARACTERS].strip()
