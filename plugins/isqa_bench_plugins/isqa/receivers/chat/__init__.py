"""`chat`: any vision-language model behind an OpenAI-compatible endpoint."""

from isqa_bench import Component

_PROMPT = (
    "This is a sparse line drawing of a picture. {question} Give your best guess if you are "
    'unsure. Reply with one line: "Answer:", and then one word or a short phrase.'
)


def components() -> list[Component]:
    transport = {"key_env": "OPENAI_API_KEY", "concurrency": 4, "retries": 5, "timeout": 120}
    return [
        Component(
            kind="receiver",
            name="chat",
            version="2",
            target=f"{__name__}.receiver:ChatReceiver",
            summary="Asks a vision-language model through an OpenAI-compatible API.",
            params={
                "url": None,
                "model": None,
                "prompt": _PROMPT,
                "max_tokens": 512,
                "temperature": 0,
                "extra_body": {},
                **transport,
            },
            types={
                "url": str,
                "model": str,
                "max_tokens": int | None,
                "temperature": float | None,
                "timeout": float,
            },
            provides=("reads-colour", "reads-text"),
            must_set=("url", "model"),
            incidental=tuple(transport),
        )
    ]
