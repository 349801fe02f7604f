"""`chat` and `vlm` as ISQA's receiver and feedback. Their sender is in `common`."""

from isqa_bench import Component
from isqa_bench_plugins.common.chat.declaring import chat_and_vlm


def components() -> list[Component]:
    receiver = Component(
        kind="receiver",
        name="chat",
        version="3",
        target=f"{__name__}.agents:ChatReceiver",
        summary="Asks a vision-language model",
        params={"history": False},
        provides=("reads-colour", "reads-text"),
    )
    feedback = Component(
        kind="feedback",
        name="chat",
        target=f"{__name__}.agents:ChatFeedback",
        summary="Gets boxes, or a stop, from a vision-language model",
        params={"boxes": 3},
    )
    return [*chat_and_vlm(receiver), *chat_and_vlm(feedback)]
