"""Senders, which sketch an image under a budget. Those with no network are in `common`."""

from isqa_bench import Component

from . import files, listener, prageo


def components() -> list[Component]:
    wrong_picture = Component(
        kind="sender",
        name="wrong-picture",
        target=f"{__name__}.wrong_picture:WrongPicture",
        summary="The line drawing of another picture: what looking like a drawing is worth.",
        provides=("control",),
    )
    return [wrong_picture, *files.components(), *listener.components(), *prageo.components()]
