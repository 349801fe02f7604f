"""Measuring stored episodes. No game is replayed, and no row is measured twice."""

import json
import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.errors import InputError, IsqaError, Unavailable

from ..games.isqa.episode import Episode
from ..stats.intervals import summarise
from ..store.chunks import Record
from ..store.files import Unwritable
from ..store.run import SAVE_SECONDS, Run
from .choices import Choice
from .data import Data
from .keys import identity, make_key


class Scorer:
    """`failures` collects the errors of broken metrics, whose values are null."""

    def __init__(
        self, metrics: Sequence[Choice], fallbacks: Mapping[str, Choice], data: Data, device: str
    ) -> None:
        self._wanted, self._fallbacks, self._data = metrics, fallbacks, data
        chosen = [*fallbacks.values(), *metrics]
        self._metrics = {choice: choice.build() for choice in chosen}
        for metric in self._metrics.values():
            if hasattr(metric, "to"):
                metric.to(device)
        self._unavailable: dict[str, str] = {}
        self.failures: list[IsqaError] = []

    def score(self, run: Run) -> dict[str, dict[str, Any]]:
        scores = {choice.name: self._score(run, choice) for choice in self._wanted}
        for name, fallback in self._fallbacks.items():
            if scores[name]["value"] is None and fallback.name not in scores:
                scores[fallback.name] = self._score(run, fallback)
        return scores

    def files(self) -> dict[str, str]:
        """The name under which each metric's rows are stored."""
        return {choice.name: _file_name(choice) for choice in self._metrics}

    def _score(self, run: Run, choice: Choice) -> dict[str, Any]:
        try:
            metric = self._metrics[choice]
            options = (getattr(metric, key, None) for key in ("reduce", "bounds", "resamples"))
            summary = summarise(self._rows(run, choice), *options)
            value = math.nan if summary["value"] is None else summary["value"]
            if hasattr(metric, "undefined"):
                _explain(summary, metric.undefined)
            elif not math.isfinite(value):
                raise IsqaError(f"its value is {value}")
            return summary
        except Unavailable as error:
            reason = self._unavailable[choice.name] = str(error)
        except (InputError, Unwritable):
            raise
        except (Exception, SystemExit) as error:
            reason = f"metric {choice.name} failed: {describe_at(error, choice.component)}"
            self.failures.append(IsqaError(reason))
            self.failures[-1].__cause__ = error
        return {"value": None, "reason": reason}

    def _rows(self, run: Run, choice: Choice) -> pd.DataFrame:
        metric = self._metrics[choice]
        samples = self._data.samples[: getattr(metric, "subsample", None)]
        name = _file_name(choice)
        _, stored = run.read_scores(name)
        saved, saved_at, digests = len(stored), time.monotonic(), {}
        try:
            for records in run.records([sample.id for sample in samples]):
                digests.update({record.id: record.digest() for record in records})
                if missing := [each for each in records if digests[each.id] not in stored]:
                    rows = self._new_rows(choice, missing)
                    stored.update(zip((digests[each.id] for each in missing), rows, strict=True))
                if time.monotonic() - saved_at > SAVE_SECONDS and len(stored) > saved:
                    run.add_scores(name, identity(choice), stored)
                    saved, saved_at = len(stored), time.monotonic()
        finally:
            if len(stored) > saved:
                run.add_scores(name, identity(choice), stored)
        return pd.DataFrame(
            [{**stored[digests[sample.id]], "cluster": sample.image_id} for sample in samples]
        )

    def _new_rows(self, choice: Choice, records: Sequence[Record]) -> list[dict[str, Any]]:
        if choice.name in self._unavailable:
            raise Unavailable(self._unavailable[choice.name])
        rows = _measure(choice, self._metrics[choice], list(map(self._data.episode, records)))
        if len(rows) != len(records):
            raise IsqaError(f"it gave {len(rows)} rows for {len(records)} episodes")
        return [plain_row(row, record.id) for row, record in zip(rows, records, strict=True)]


def _explain(summary: dict[str, Any], reason: str) -> None:
    if summary["value"] is None:
        summary["reason"] = reason
    for each in (*summary.get("by", {}).values(), *summary.get("parts", {}).values()):
        _explain(each, reason)


def _measure(choice: Choice, metric: Any, episodes: Sequence[Episode]) -> list[Any]:
    """An exception is traced to the first episode that raises one alone."""
    try:
        return list(metric.measure(episodes))
    except IsqaError:
        raise
    except Exception as error:
        if len(episodes) > 1:
            for episode in episodes:
                _measure(choice, metric, [episode])
            raise
        cause = describe_at(error, choice.component)
        raise IsqaError(f"{cause} (episode {episodes[0].sample.id})") from error


def _file_name(metric: Choice) -> str:
    return f"{metric.name}-{make_key(identity(metric))[:12]}"


def plain_row(row: Any, episode: str) -> dict[str, Any]:
    """A number or a mapping, as it will read back from JSON: arrays become lists."""
    fields = {"episode": episode, **(row if isinstance(row, Mapping) else {"value": row})}
    plain: dict[str, Any] = json.loads(json.dumps(fields, default=lambda array: array.tolist()))
    value = plain.get("value", 0)
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise IsqaError(f"it gave the value {value!r} for episode {episode}")
    return plain
