"""Finding the agents that were trained on photos on which they are about to be scored."""

from collections.abc import Iterable, Mapping

from isqa_bench_registry.component import Component
from isqa_bench_registry.photos import unpack_fingerprints

from ..interfaces.dataset import Dataset
from ..interfaces.suite import Item
from .choices import Choice
from .reusable import used_by


def training_photos(parts: Iterable[Component]) -> frozenset[bytes]:
    """Return the fingerprints of the photos that any of these components was trained on."""
    listed = (part.weights.photos for part in parts if part.weights)
    return frozenset().union(*map(unpack_fingerprints, filter(None, listed)))


def has_seen(photos: frozenset[bytes], data: Dataset[Item]) -> bool:
    """Return whether any item of the data is about one of these photos."""
    if not (photos and hasattr(data.suite, "fingerprints")):
        return False
    return any(not photos.isdisjoint(data.suite.fingerprints(item)) for item in data.samples)
