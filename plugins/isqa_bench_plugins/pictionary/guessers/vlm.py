"""The guesser `vlm`: a vision-language model that sees the canvas, and not the list."""

import torch
from torch import nn

from isqa_bench import InputError, Unavailable
from isqa_bench.pictionary import Guess, View, normalise
from isqa_bench_plugins.common.loading import load_transformer, locate
from isqa_bench_plugins.common.replies import read_phrase

_PROMPT = "This is a drawing from a game of Pictionary. What word does it show? Answer in one word."
_MOST_TOKENS, _MOST_CHARACTERS = 16, 100


class Prompted(nn.Module):
    """`model` is a name on the hub or a folder. The wrong guesses so far follow the `prompt`."""

    def __init__(self, model: str, prompt: str | None) -> None:
        super().__init__()
        name, revision = locate(model, "vlm.model")  # says at once if it cannot be had

        from transformers import AutoModelForImageTextToText, AutoProcessor

        try:
            self._processor = AutoProcessor.from_pretrained(name, revision=revision)
        except OSError as error:
            raise Unavailable(f"cannot load the processor of {model} ({error}).") from error
        if not getattr(self._processor, "chat_template", None):
            raise InputError(f"{model} is not a vision-language model with a chat template.")
        self.model, self._prompt = (
            load_transformer(AutoModelForImageTextToText, name, revision),
            prompt or _PROMPT,
        )
        self.model.float()

    @torch.no_grad()
    def guess(self, view: View) -> Guess | None:
        """It says nothing twice, and is not asked again until the game has moved on."""
        wrong, state = (
            [each.text or "" for each in view.guesses],
            (len(view.marks), len(view.guesses)),
        )
        if not view.marks or view.memory.get("asked") == state:
            return None
        view.memory["asked"] = state
        prompt = self._prompt + f" It is not {' or '.join(wrong)}." * bool(wrong)
        word = normalise(read_phrase(self._ask(view, prompt)))[:_MOST_CHARACTERS]
        return Guess(word) if word and word not in wrong else None

    def _ask(self, view: View, prompt: str) -> str:
        content = [
            {"type": "image", "image": view.canvas().convert("RGB")},
            {"type": "text", "text": prompt},
        ]
        # Some models cut an image into many enlarged tiles, which a sketch has no use for.
        tiling = hasattr(self._processor.image_processor, "do_image_splitting")
        inputs = self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"do_image_splitting": False} if tiling else {},
        ).to(self.model.device)
        tokens = self.model.generate(**inputs, max_new_tokens=_MOST_TOKENS, do_sample=False)
        reply = tokens[0, inputs["input_ids"].shape[1] :]
        return str(self._processor.decode(reply, skip_special_tokens=True))
