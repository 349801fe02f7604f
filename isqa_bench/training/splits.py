"""The data that a team trains on, and the dev data on which its model card is measured."""

from collections.abc import Sequence
from pathlib import Path

from mmengine import ConfigDict
from mmengine.dist import get_world_size

from isqa_bench_registry.errors import InputError

from ..interfaces.game import AnyGame
from ..interfaces.suite import Dataset, Item, Source
from ..runner.choices import Choice
from ..runner.suites import group_by_cluster, open_suite, training_split
from .config import team_rules


def training_splits(
    config: ConfigDict, suite: Choice, game: AnyGame
) -> tuple[Dataset[Item], Dataset[Item]]:
    """Return the training data and the dev data: the split `dev`, or else a held-out tenth."""
    rules, folder = [team_rules(config)], Path(config.data) if config.data else None
    dev_size, name = config.get("dev_games") or config.dev_scenes, config.data or config.suite

    def open_split(split: str | None, limit: int | None) -> Dataset[Item]:
        return game.dataset(open_suite(suite, Source(data=folder, split=split)), limit, name)

    split = config.get("split") or training_split(suite, folder)
    if folder:
        data = open_split(split, None)
    else:
        needed = config.steps * config.batch_size * get_world_size()
        limit = max(needed, suite.component.defaults.get("limit") or 0)
        data, dev = open_split(split, limit), open_split("dev", dev_size)
        if data.suite.digest != dev.suite.digest:  # Equal digests mean that it has no splits.
            return data, dev.under(rules)
    dev_ids = _first_clusters(data.under(rules).samples, min(dev_size, len(data.samples) // 10))
    if not 0 < len(dev_ids) < len(data.samples):
        raise InputError(
            f"{name}: a tenth is held out for evaluation, so a training needs at least 10 "
            f"{game.wording.item}s, and there are {len(data.samples)}."
        )
    return data.among({sample.id for sample in data.samples} - dev_ids), data.among(dev_ids)


def _first_clusters(samples: Sequence[Item], count: int) -> set[str]:
    """Return the sample ids of the fewest leading clusters that hold at least `count` samples."""
    ids: set[str] = set()
    for cluster in group_by_cluster(samples):
        if len(ids) < count:
            ids.update(sample.id for sample in cluster)
    return ids
