"""The base class of training recipes, and the declarations that a recipe returns."""

import hashlib
import json
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from mmengine import ConfigDict
from torch import Tensor, nn

from .loader import BatchLoader, BatchT, MakeFiles, fill_cache
from .provenance import current_training


@dataclass(frozen=True)
class TrainingData:
    """The data that a recipe read under `--data`.

    Attributes:
        digest: A hash that changes whenever that data does.
        photos: The `photo_fingerprints` of the training photos, without the held-out ones.
    """

    digest: str
    photos: Collection[bytes] = ()


@dataclass(frozen=True, kw_only=True)
class Trained:
    """The declaration of a trained model. Most of its fields are those of `Component`.

    Attributes:
        trained_on: A description of the training data, for the model card.
        limits: The paragraph that ends the model card.
        settable: The parameters that a run may change. The weights fix all the others, and for a
            parameter in `uses` they fix the weights of the component that it names.
        base: The name of the untrained component, if there is one.
        network: The part of the recipe's network that is this model, if not all of it.
        keys: For each parameter that another training could change, its key of `--set`. Give it
            only if the trainer cannot infer it.
        member: Its number from 1, if it is one of a population.
    """

    kind: str
    target: str | Callable[..., object]
    summary: str
    trained_on: str
    authors: str | Sequence[str] = ""
    paper: str = ""
    code: str = ""
    params: Mapping[str, object] = field(default_factory=dict)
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
    member: int | None = None


class Recipe(ABC):
    """A way to train a model. Set `network`, and implement `losses`, `evaluate` and `describe`.

    Attributes:
        config: The recipe's settings, plus `seed`, `data`, `device` and `bfloat16`. In distributed
            training, `batch_size` is this process's share.
        network: The module that is trained, checkpointed and saved. Keep frozen helpers outside it.
        training_data: What the recipe read. If it is None, every file under `--data` counts.
        step: The current step, which the trainer sets.
        logged: What `log` was given in this step.
    """

    network: nn.Module
    training_data: TrainingData | None = None
    step = 0
    _batches: BatchLoader[Any] | None = None

    def __init__(self, config: ConfigDict) -> None:
        self.config = config
        self.logged: dict[str, float] = {}
        config.update(self.derived(config))
        self.device = torch.device(config.device)

    @classmethod
    def derived(cls, config: Mapping[str, Any]) -> Mapping[str, object]:
        """Return the values of the keys whose defaults depend on other keys."""
        return {}

    def log(self, name: str, value: float | Tensor) -> None:
        """Add a number that is not a loss, such as the batch's mean reward, to this step's log."""
        if "loss" in name:
            raise ValueError(f"{name!r} would be taken for a loss: return it from `losses`")
        self.logged[name] = float(value)

    def before_step(self, step: int) -> Iterable[nn.Parameter]:
        """Prepare for a step, and return any weights that it has initialised again."""
        return ()

    def autocast(self) -> torch.autocast:
        """Return a context for the parts of a step that may run in half precision."""
        half = self.config.get("float16", False)
        dtype = torch.float16 if half else torch.bfloat16
        return torch.autocast(self.device.type, dtype, enabled=half or self.config.bfloat16)

    def next_batch(self, count: int, load: Callable[[list[int], random.Random], BatchT]) -> BatchT:
        """Return `load(rows, rng)` for this step's rows, going through `count` in shuffled epochs.

        Threads load the next steps meanwhile, so `load` must use no randomness but its `rng`.
        """
        if self._batches is None:
            self._batches = BatchLoader(count, self.config.batch_size, self.config.seed, load)
        return self._batches.batch(self.step)

    def cached(
        self,
        kind: str,
        identity: object,
        names: Sequence[str],
        make: MakeFiles,
        uses: Sequence[str] | None = None,
    ) -> list[Path]:
        """Return a cached file for each name. `make(rows)` returns the contents of missing ones.

        `identity` is JSON that holds the settings that the contents depend on. The trainer adds the
        recipe's code and data, and the code, weights and files of the agents under the config's
        keys `uses`, by default all. If any of those is not reusable, only this training uses the
        files, and only while `make` reproduces a sample of them.
        """
        home, key, verify = Path(self.config.cache_dir), [identity], False
        if training := current_training.get():
            key.append(training.cache_key(uses))
            if training.not_reusable(uses):
                home, verify = Path(self.config.work_dir, "cache"), not training.resume
        digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        with torch.random.fork_rng(devices=[]):  # initial weights must not depend on a cache hit
            return fill_cache(home / f"{kind}-{digest[:16]}", names, make, verify)

    @abstractmethod
    def losses(self, rng: random.Random, progress: float) -> dict[str, Tensor]:
        """Make one batch and return its named losses, which are summed.

        `rng` and torch's generator are seeded by the seed, the step and the process, so a resumed
        training sees the batches it would have seen. `progress` runs from 0 to 1.
        """

    @abstractmethod
    def evaluate(self) -> dict[str, float]:
        """Return metrics on dev data, for the model card."""

    @abstractmethod
    def describe(self) -> Trained | Mapping[str, Trained]:
        """Return the trained model's declaration, or for a team one for each seat that learned."""
