"""Upgrading older presets: where their built-in classes are now, and what they provide."""

_PACKAGE = "isqa_bench_plugins."
# The module that releases up to 0e949db wrote in a preset, and the module that has its classes now.
_MODULES = {
    "blip.receiver": "common.blip.receiver",
    "dino.detector": "isqa.detectors.dino_rcnn.detector",
    "duet.asker": "isqa.feedback.asker.policy",
    "duet.listener": "isqa.senders.listener.sender",
    "mcan.receiver": "isqa.receivers.mcan.receiver",
    "pictionary.doodler.drawer": "pictionary.drawers.doodler.drawer",
    "pictionary.learned.decider": "pictionary.deciders.learned.decider",
    "prageo.informative": "isqa.senders.prageo.informative",
    "prageo.lines": "isqa.senders.prageo.lines",
    "prageo.sender": "isqa.senders.prageo.sender",
    "referential.players.coding": "referential.agents.mihai_hare.networks",
    "referential.players.readable": "referential.agents.readable.networks",
    "scout.policy": "isqa.feedback.scout.policy",
    "sketch_rcnn.detector": "isqa.detectors.sketch_rcnn.detector",
    "two_stage.detector": "isqa.detectors.two_stage.detector",
}


def current_target(target: str) -> str:
    """Return the "module:Class" of a stored preset, at the place where that class is now."""
    module, _, name = target.partition(":")
    moved = module.startswith(_PACKAGE) and _MODULES.get(module.removeprefix(_PACKAGE))
    return f"{_PACKAGE}{moved}:{name}" if moved else target


def current_provides(kind: str, provides: list[str]) -> tuple[str, ...]:
    """Return a stored preset's capabilities. A receiver that was trained on RGB reads colour."""
    if kind == "receiver" and "rgb" in provides and "reads-colour" not in provides:
        return (*provides, "reads-colour")
    return tuple(provides)
