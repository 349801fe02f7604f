"""`chat` and `vlm` as the picker. Their sender is in `common`."""

from isqa_bench import Component
from isqa_bench_plugins.common.chat.declaring import chat_and_vlm


def components() -> list[Component]:
    picker = Component(
        kind="picker",
        name="chat",
        target=f"{__name__}.picker:ChatPicker",
        summary="Shows the sketch and the candidates to a vision-language model",
        provides=("reads-colour", "reads-text"),
    )
    return chat_and_vlm(picker)
