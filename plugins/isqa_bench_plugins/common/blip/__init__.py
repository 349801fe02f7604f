"""`blip`: a pretrained receiver for real photos."""

from isqa_bench import Component

from ..models import BLIP, BLIP_FILES


def components() -> list[Component]:
    return [
        Component(
            kind="receiver",
            name="blip",
            version="2",
            target=f"{__name__}.receiver:BlipReceiver",
            summary="BLIP-VQA at 224 px, with a grid of 16 regions. A 1.5 GB download.",
            params={"weights": BLIP},
            downloads={"weights": BLIP_FILES},
            provides=("regions", "rescore", "attention"),
        )
    ]
