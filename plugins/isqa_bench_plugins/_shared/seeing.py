"""Whether a recipe's model learns from sketches, as a receiver must, or from RGB images."""

from mmengine import ConfigDict

from isqa_bench import InputError


def sees_rgb(config: ConfigDict) -> bool:
    if config.sees not in ("sketch", "rgb"):
        raise InputError(f"sees={config.sees}: give sketch or rgb.")
    return bool(config.sees == "rgb")
