"""`chat`: any vision-language model behind an OpenAI-compatible endpoint."""

from isqa_bench import Component, hookimpl

_PROMPT = (
    "This is a sparse line drawing of a picture. {question} Answer with one word or a short "
    "phrase, and give your best guess if you are unsure."
)


@hookimpl
def isqa_bench_components() -> list[Component]:
    transport = {"key_env": "OPENAI_API_KEY", "concurrency": 4, "retries": 5, "timeout": 120}
    return [
        Component(
            kind="receiver",
            name="chat",
            target=f"{__name__}.receiver:ChatReceiver",
            summary="A vision-language model behind an OpenAI-compatible endpoint.",
            params={
                "url": None,
                "model": None,
                "prompt": _PROMPT,
                "max_tokens": 32,
                "temperature": 0,
                **transport,
            },
            must_set=("url", "model"),
            incidental=tuple(transport),
        )
    ]
