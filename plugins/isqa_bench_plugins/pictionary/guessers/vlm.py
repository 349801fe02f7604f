"""The guesser `vlm`: a vision-language model that sees the canvas, but not the word list."""

import torch
from torch import nn

from isqa_bench import InputError, Unavailable
from isqa_bench.pictionary import Guess, View, normalise
from isqa_bench_plugins.common.loading import load_transformer, locate
from isqa_bench_plugins.common.replies import read_phrase

_PROMPT = "This is a drawing from a game of Pictionary. What word does it show? Answer in one word."
_MAX_TOKENS, _MAX_CHARACTERS = 16, 100


class VlmGuesser(nn.Module):
    """Prompts `model`, a hub name or a folder, with `prompt` and the wrong guesses so far."""

    def __init__(self, model: str, prompt: str | None) -> None:
        super().__init__()
        name, revision = locate(model, "vlm.model")  # fails before the slow import if unavailable

        from transformers import AutoModelForImageTextToText, AutoProcessor

        try:
            self._processor = AutoProcessor.from_pretrained(name, revision=revision)
        except OSError as error:
            raise Unavailable(f"cannot load the processor of {model} ({error}).") from error
        if not getattr(self._processor, "chat_template", None):
            raise InputError(f"{model} is not a vision-language model with a chat template.")
        self.model = load_transformer(AutoModelForImageTextToText, name, revision).float()
        self._prompt = prompt or _PROMPT

    @torch.no_grad()
    def guess(self, view: View) -> Guess | None:
        """Return a new guess, if any. The model is asked again only after a mark or a guess."""
        state = len(view.marks), len(view.guesses)
        if not view.marks or view.memory.get("asked") == state:
            return None
        view.memory["asked"] = state
        wrong = [guess.text or "" for guess in view.guesses]
        prompt = f"{self._prompt} It is not {' or '.join(wrong)}." if wrong else self._prompt
        word = normalise(read_phrase(self._generate(view, prompt)))[:_MAX_CHARACTERS]
        return Guess(word) if word and word not in wrong else None

    def _generate(self, view: View, prompt: str) -> str:
        content = [
            {"type": "image", "image": view.canvas().convert("RGB")},
            {"type": "text", "text": prompt},
        ]
        # Some models cut an image into many enlarged tiles, which is wasted on a sketch.
        can_tile = hasattr(self._processor.image_processor, "do_image_splitting")
        inputs = self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"do_image_splitting": False} if can_tile else {},
        ).to(self.model.device)
        tokens = self.model.generate(**inputs, max_new_tokens=_MAX_TOKENS, do_sample=False)
        reply = tokens[0, inputs["input_ids"].shape[1] :]
        return str(self._processor.decode(reply, skip_special_tokens=True))
