"""What a training recipe supplies to `isqa-bench train`."""

import hashlib
import json
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from mmengine import ConfigDict
from torch import Tensor, nn

from .loader import Feed, Load, fill_cache
from .provenance import current_training


@dataclass(frozen=True)
class TrainingData:
    """What a recipe read under `--data`.

    `digest` changes whenever that does. `photos` holds the `photo_fingerprints` of the photos that
    the network learns from, without those that are held out.
    """

    digest: str
    photos: Collection[bytes] = ()


@dataclass(frozen=True, kw_only=True)
class Trained:
    """How to declare the trained network: the fields of its `Component`, and of its model card.

    The weights fix every parameter but those in `settable`, and those in `uses`, for which they
    fix the named component's own weights. `base` names the untrained component, if there is one.
    `network` is the part of the recipe's that this declares, if not all of it. `keys` maps each
    parameter that another training could change to its key of `--set`, if the trainer cannot tell.
    """

    kind: str
    target: str | Callable[..., Any]
    summary: str
    trained_on: str
    authors: str | Sequence[str] = ""
    paper: str = ""
    code: str = ""
    params: Mapping[str, Any] = field(default_factory=dict)
    uses: Mapping[str, str] = field(default_factory=dict)
    provides: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    downloads: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    limits: str = ""
    settable: tuple[str, ...] = ()
    base: str | None = None
    version: str = "1"
    network: nn.Module | None = None
    keys: Mapping[str, str] | None = None


class Recipe(ABC):
    """Built with its config, which also holds `seed`, `data`, `device` and `bfloat16`.

    `network` is what is trained, checkpointed and saved. Frozen helpers stay outside it. Where
    several processes train, `config.batch_size` is this one's share. A recipe that sets no
    `training_data` is taken to read every file under `--data`.
    """

    network: nn.Module
    training_data: TrainingData | None = None
    step = 0  # set by the trainer
    _feed: Feed | None = None

    def __init__(self, config: ConfigDict) -> None:
        self.config = config
        config.update(self.derived(config))
        self.device = torch.device(config.device)

    @classmethod
    def derived(cls, config: Mapping[str, Any]) -> dict[str, Any]:
        """The values of those keys whose defaults depend on other keys."""
        return {}

    def autocast(self) -> torch.autocast:
        """A context for the parts of a step that may run in half precision."""
        half = self.config.get("float16", False)
        dtype = torch.float16 if half else torch.bfloat16
        return torch.autocast(self.device.type, dtype, enabled=half or self.config.bfloat16)

    def next_batch(self, count: int, load: Load) -> Any:
        """`load(rows, rng)` for this step's rows of `count`, which go by in shuffled epochs.

        Threads load the coming steps meanwhile, so `load` must use no randomness but its `rng`.
        """
        self._feed = self._feed or Feed(count, self.config.batch_size, self.config.seed, load)
        return self._feed.at(self.step)

    def cached(
        self,
        kind: str,
        identity: object,
        names: Sequence[str],
        make: Callable[[list[int]], Sequence[bytes]],
        uses: Sequence[str] | None = None,
    ) -> list[Path]:
        """A file for each name, kept under `--out`. `make(rows)` gives the content of missing ones.

        `identity` is JSON that holds the settings that the contents depend on. The trainer adds the
        recipe's code and data, and the code, weights and files of the players under the config's
        keys `uses`, by default all. If any of those is not reusable, only this training uses the
        files, and only while `make` repeats a sample of them.
        """
        home, key, verify = Path(self.config.cache_dir), [identity], False
        if training := current_training.get():
            key.append(training.cache_key(uses))
            if training.not_reusable(uses):
                home, verify = Path(self.config.work_dir, "cache"), not training.resume
        digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        return fill_cache(home / f"{kind}-{digest[:16]}", names, make, verify)

    @abstractmethod
    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        """Make one batch and return its named losses, which are summed.

        `rng` and torch's generator are seeded by the seed, the step and the process, so a resumed
        training sees the batches it would have seen. `progress` runs from 0 to 1.
        """

    @abstractmethod
    def evaluate(self) -> dict[str, float]:
        """Figures on dev data, for the model card."""

    @abstractmethod
    def describe(self) -> Trained | Mapping[str, Trained]:
        """The declaration of the trained network, or for a team that of each seat's."""
