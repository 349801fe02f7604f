"""`blip`: the pretrained BLIP-VQA model, as a receiver for sketches of real photos."""

from isqa_bench import Component

from ..models import BLIP, BLIP_FILES


def components() -> list[Component]:
    return [
        Component(
            kind="receiver",
            name="blip",
            version="2",
            target=f"{__name__}.receiver:BlipReceiver",
            summary="Answers with the pretrained BLIP-VQA model (a 1.5 GB download).",
            params={"weights": BLIP},
            downloads={"weights": BLIP_FILES},
            provides=("regions", "rescore", "attention", "reads-colour"),
        )
    ]
