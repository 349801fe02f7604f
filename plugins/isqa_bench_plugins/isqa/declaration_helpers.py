"""What the declarations of ISQA's methods share. Nothing here imports torch."""

from collections.abc import Mapping
from pathlib import Path

from isqa_bench import Component, load_preset

from .datasets.formats import BOX_SETTINGS, BOX_TYPES

# The credit for the methods that the built-ins reimplement. The code and the weights are ours.
ISQA_AUTHORS = "The method is by Zixing Lei, Yiming Zhang, Yuxin Xiong and Siheng Chen."
ISQA_PAPER = "https://arxiv.org/abs/2310.15597"

# The `uses` of a recipe whose config names an agent for every seat.
SEATS = {"sender": "sender", "receiver": "receiver", "feedback": "feedback"}
# The types of the settings with which a detector or a receiver learns from senders' messages.
MESSAGE_TYPES = {"senders": list[str] | str, "sender_budgets": tuple[float, float] | None}


def shipped_presets(method_folder: Path) -> list[Component]:
    """Declare the trained models in a method's `weights` folder."""
    return [load_preset(file) for file in sorted(method_folder.glob("weights/*.json"))]


def photo_recipe(
    *,
    name: str,
    target: str,
    summary: str,
    defaults: Mapping[str, object],
    uses: Mapping[str, str] | None = None,
) -> Component:
    """Declare a recipe that trains on the photos in `--data`, with the settings of their boxes."""
    return Component(
        kind="recipe",
        name=name,
        target=target,
        summary=summary,
        uses=uses or {},
        types={"split": str | None, **MESSAGE_TYPES, **BOX_TYPES},
        defaults={"settings": BOX_SETTINGS, **defaults},
    )
