"""Declaring one role's pair of language-model agents: `chat` for an endpoint, `vlm` for local."""

from collections.abc import Mapping
from dataclasses import replace

from isqa_bench import Component

from ..models import SMOLVLM

LANGUAGE_MODEL = "language-model"

PROMPTING: Mapping[str, object] = {
    "prompt": None,
    "system": None,
    "examples": [],
    "size": None,
    "temperature": 0,
}
# These settings of an endpoint cannot change a reply.
TRANSPORT: Mapping[str, object] = {
    "price_in": None,
    "price_out": None,
    "key_env": "OPENAI_API_KEY",
    "concurrency": 4,
    "retries": 5,
    "timeout": 120,
}
_TYPES = {
    **dict.fromkeys(("prompt", "system"), str | None),
    **dict.fromkeys(("size", "max_tokens"), int | None),
    "temperature": float | None,
    "model": str,
}
_ENDPOINT_TYPES = {
    "url": str,
    "price_in": float | None,
    "price_out": float | None,
    "timeout": float,
}


def over_endpoint(role: Component, max_tokens: int = 512) -> Component:
    """Add the settings of an OpenAI-compatible endpoint to a component."""
    own: dict[str, object] = {
        "url": None,
        "model": None,
        "max_tokens": max_tokens,
        "extra_body": {},
    }
    return replace(
        role,
        summary=f"{role.summary} through an OpenAI-compatible API.",
        params={**own, **role.params, **PROMPTING, **TRANSPORT},
        types={**_TYPES, **_ENDPOINT_TYPES},
        provides=(*role.provides, LANGUAGE_MODEL),
        must_set=("url", "model"),
        incidental=tuple(TRANSPORT),
    )


def chat_and_vlm(role: Component, max_tokens: int = 512, local_tokens: int = 64) -> list[Component]:
    """Return a role's two agents, given its class, its own parameters and its summary's start."""
    local = replace(
        role,
        name="vlm",
        summary=f"{role.summary} from Hugging Face, run locally.",
        params={"model": SMOLVLM, "max_tokens": local_tokens, **role.params, **PROMPTING}
        | {"batch_size": 8},
        types=_TYPES,
        provides=(*role.provides, LANGUAGE_MODEL),
        incidental=("batch_size",),
        downloads={"model": ("config.json",)},
    )
    return [over_endpoint(role, max_tokens), local]
