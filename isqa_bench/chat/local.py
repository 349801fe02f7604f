"""Running a vision-language model from transformers in this process, in batches."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from isqa_bench_registry.component import file_sha256
from isqa_bench_registry.errors import InputError, Unavailable

from ..data.networks import load_transformer, locate_model
from ..store.files import files_under
from .messages import ChatMessage, Completion, parts_of


class LocalModel(nn.Module):
    """A model from the hub or from a folder. `digest` is its commit, or a hash of its files."""

    def __init__(self, model: str, max_tokens: int, temperature: float | None, owner: str) -> None:
        super().__init__()
        name, revision = locate_model(model, f"{owner}.model")  # fails before the slow import

        from transformers import AutoModelForImageTextToText, AutoProcessor

        try:
            self._processor = AutoProcessor.from_pretrained(name, revision=revision)
        except (OSError, ValueError) as error:
            raise Unavailable(f"cannot load the processor of {model} ({error}).") from error
        can_see = hasattr(self._processor, "image_processor")
        if not (can_see and getattr(self._processor, "chat_template", None)):
            raise InputError(f"{model} is not a vision-language model with a chat template.")
        self._processor.tokenizer.padding_side = "left"
        self.network = load_transformer(AutoModelForImageTextToText, name, revision).float()
        self.digest = revision or _folder_digest(Path(name))
        self._max_tokens = max_tokens
        self._sampling: dict[str, object] = {"do_sample": temperature != 0}
        if temperature:
            self._sampling["temperature"] = float(temperature)

    @torch.no_grad()
    def complete(
        self, conversations: Sequence[Sequence[ChatMessage]], seed: int | None
    ) -> list[Completion]:
        """Return a reply to each conversation. With a `seed`, sampling is reproducible."""
        # Some models cut an image into many enlarged tiles, which is wasted on a sketch.
        can_tile = hasattr(self._processor.image_processor, "do_image_splitting")
        options = {"padding": True} | ({"do_image_splitting": False} if can_tile else {})
        inputs = self._processor.apply_chat_template(
            [list(map(_for_transformers, conversation)) for conversation in conversations],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs=options,
        ).to(self.network.device)
        devices = [self.network.device] if self.network.device.type == "cuda" else []
        with torch.random.fork_rng(devices, enabled=seed is not None):
            if seed is not None:
                torch.manual_seed(seed)
            tokens = self.network.generate(
                **inputs, max_new_tokens=self._max_tokens, **self._sampling
            )
        replies = tokens[:, inputs["input_ids"].shape[1] :]
        return list(map(self._completion, replies, inputs["attention_mask"].sum(1).tolist()))

    def _completion(self, tokens: Tensor, prompt_tokens: int) -> Completion:
        end_tokens = tokens.new_tensor(self.network.generation_config.eos_token_id or [])
        ends = torch.isin(tokens, end_tokens).nonzero()
        count = int(ends[0]) + 1 if len(ends) else len(tokens)
        text = str(self._processor.decode(tokens[:count], skip_special_tokens=True)).strip()
        ending = "finished" if len(ends) else "truncated"
        return Completion(text, ending, tokens=[prompt_tokens, count])  # type: ignore[arg-type]


def _for_transformers(message: ChatMessage) -> dict[str, object]:
    parts = [
        {"type": "image", "url": part["image_url"]["url"]} if "image_url" in part else dict(part)
        for part in parts_of(message)
    ]
    return {"role": message["role"], "content": parts}


def _folder_digest(folder: Path) -> str:
    files = sorted(file for file in files_under(folder) if file.is_file())
    return hashlib.sha256("".join(map(file_sha256, files)).encode()).hexdigest()
