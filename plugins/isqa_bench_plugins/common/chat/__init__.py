"""What the agents `chat` and `vlm` share, their sender, and the judge `chat-recognition`."""

from dataclasses import replace

from isqa_bench import Component

from .declaring import chat_and_vlm, over_endpoint


def components() -> list[Component]:
    sender = Component(
        kind="sender",
        name="chat",
        target=f"{__name__}.sender:ChatSender",
        summary="Gets strokes, an SVG or a caption from a vision-language model",
        params={"medium": "strokes"},
        defaults={"requires_if": {"medium=text": ("bit-budget", "reads-text")}},
    )
    judge = Component(
        kind="metric",
        name="chat-recognition",
        target=f"{__name__}.judge:ChatRecognition",
        summary="How often a model picks a sketch's own picture from four, when asked",
        params={"lineup": 4, "subsample": 64},
        defaults={"game": ("isqa", "referential", "group"), "better": "higher"},
    )
    judge = over_endpoint(judge)
    judge = replace(judge, types={**judge.types, "subsample": int | None})
    return [*chat_and_vlm(sender, 2048, 512), judge]
