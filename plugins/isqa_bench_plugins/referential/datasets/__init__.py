"""The suites `referential`, of single trials, and `conventions`, of repeated reference."""

from typing import TYPE_CHECKING

from isqa_bench import Component, InputError

if TYPE_CHECKING:
    from isqa_bench import Source

    from .folder import PhotoFolder
    from .generated import Generated
    from .recorded_series import RecordedSeries
    from .series import GeneratedSeries


def components() -> list[Component]:
    return [
        Component(
            kind="dataset",
            name="referential",
            target=f"{__name__}:open_pictures",
            summary="Generated clip art in classes, or with --data a folder of photos.",
            params={"unseen_by": None, "raw": False},
            types={"unseen_by": str | None},
            provides=("strokes",),
            defaults={
                "training_splits": ("train", "training", "train2014", "train2017"),
                "unrecorded": {"raw": True},
                "game": "referential",
                "sender": "readable-sender",
                "picker": "readable-picker",
                "limit": 2000,  # 100 galleries
                "judges": ("recognition",),
            },
        ),
        Component(
            kind="dataset",
            name="conventions",
            target=f"{__name__}:open_series",
            summary="Repeated reference to similar pictures, or with --data people's own trials.",
            provides=("strokes", "recordings"),
            defaults={
                "game": "referential",
                "sender": "adaptive-sender",
                "picker": "adaptive-picker",
                "candidates": 4,
                "strokes": 12,
                "wording": {"item": "pair", "unit": "pair"},
                "limit": 100,
                "metrics": ("success", "strokes-used", "bits"),
            },
        ),
    ]


def open_series(source: "Source") -> "GeneratedSeries | RecordedSeries":
    """Open people's recorded pairs if there is a folder, and otherwise the generated ones."""
    from .recorded_series import RecordedSeries
    from .series import GeneratedSeries

    if source.data is None:
        return GeneratedSeries(source.split, source.seed)
    if source.split:
        raise InputError("the recorded pairs of conventions have no splits, so take no --split.")
    return RecordedSeries(source.data, source.seed)


def open_pictures(source: "Source", unseen_by: str | None, raw: bool) -> "Generated | PhotoFolder":
    """Open the folder of photos if there is one, and otherwise the generated pictures."""
    from .folder import PhotoFolder
    from .generated import Generated

    if source.data is not None:
        return PhotoFolder(source.data, source.split, source.seed, unseen_by, raw)
    if unseen_by:
        raise InputError("suite.unseen_by is for a folder of photos, which --data gives.")
    return Generated(source.split, source.seed)
