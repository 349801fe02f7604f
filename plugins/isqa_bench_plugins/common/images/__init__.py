"""`thumbnail` and `codec`: senders of a small image, against which sketches are compared."""

from isqa_bench import Component


def components() -> list[Component]:
    return [
        Component(
            kind="sender",
            name=name,
            target=f"{__name__}.senders:{target}",
            summary=summary,
            params={"colour": None},
            types={"colour": bool | None},
            requires=("bit-budget",),
        )
        for name, target, summary in (
            ("thumbnail", "Thumbnail", "Sends the quantised raw pixels of a small copy."),
            ("codec", "Codec", "Sends the best WebP or JPEG that fits in --max-bits."),
        )
    ]
