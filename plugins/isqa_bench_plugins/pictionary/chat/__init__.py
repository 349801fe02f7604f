"""`chat` and `vlm` as Pictionary's drawer and guesser."""

from dataclasses import replace

from isqa_bench import Component
from isqa_bench_plugins.common.chat.declaring import chat_and_vlm


def components() -> list[Component]:
    drawer = Component(
        kind="drawer",
        name="chat",
        target=f"{__name__}.agents:ChatDrawer",
        summary="Gets strokes or an SVG of the word from a language model",
        params={"medium": "strokes", "attempts": 3},
    )
    guesser = Component(
        kind="guesser",
        name="chat",
        version="3",
        target=f"{__name__}.agents:ChatGuesser",
        summary="Shows the canvas, but not the word list, to a vision-language model",
    )
    chat, vlm = chat_and_vlm(guesser)
    vlm = replace(vlm, provides=(*vlm.provides, "turn-based"))
    return [*chat_and_vlm(drawer, 2048, 512), chat, vlm]
