"""Measuring stored episodes. No game is replayed, and no row is measured twice."""

import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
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
from .devices import exact_float32
from .inputs import Tracker, changed, watching
from .keys import identity, make_key
from .loading import blaming
from .sources import kit_digest


@dataclass(frozen=True)
class Scores:
    """Each metric's summary, and the name under which its rows are stored."""

    metrics: dict[str, dict[str, Any]]
    files: dict[str, str]


class Scorer:
    """`failures` collects the errors of broken metrics, whose values are null."""

    def __init__(
        self, metrics: Sequence[Choice], fallbacks: Mapping[str, Choice], data: Data, device: str
    ) -> None:
        self._wanted, self._fallbacks, self._data = metrics, fallbacks, data
        self._metrics = {}
        for choice in (*fallbacks.values(), *metrics):
            with watching([choice]), blaming(choice.component):
                metric = self._metrics[choice] = choice.build()
                if hasattr(metric, "to"):
                    metric.to(device)
        self._trackers = {choice: Tracker(choice) for choice in self._metrics}
        self._unavailable: dict[str, str] = {}
        self.failures: list[IsqaError] = []

    def score(self, run: Run, ids: Sequence[str]) -> Scores:
        scores = Scores({}, {})
        for choice in self._wanted:
            self._score(run, choice, ids, scores)
        for name, fallback in self._fallbacks.items():
            if scores.metrics[name]["value"] is None and fallback.name not in scores.metrics:
                self._score(run, fallback, ids, scores)
        return scores

    def covering(self, run: Run, scores: Scores) -> dict[str, Any]:
        """For a result. A metric that takes another's place reads as many episodes as that did."""
        stored, wider = run.read_result(), Scores(dict(scores.metrics), dict(scores.files))
        for choice in self._metrics if stored else ():
            name, then = choice.name, stored["metrics"].get(choice.name, {}).get("n", 0)
            if 0 < wider.metrics.get(name, {}).get("n", 0) < then:
                if stored["scores"][name] != wider.files[name]:
                    self._score(run, choice, stored["episodes"][:then], wider)
        return {"metrics": wider.metrics, "scores": wider.files}

    def _score(self, run: Run, choice: Choice, ids: Sequence[str], scores: Scores) -> None:
        scores.files[choice.name], rows = _stored_rows(run, choice)
        scores.metrics[choice.name] = self._summary(
            choice, lambda: self._rows(run, choice, ids, scores.files[choice.name], rows)
        )

    def _summary(self, choice: Choice, rows: Callable[[], pd.DataFrame]) -> dict[str, Any]:
        try:
            metric = self._metrics[choice]
            options = (getattr(metric, key, None) for key in ("reduce", "bounds", "resamples"))
            summary = summarise(frame := rows(), *options)
            summary.update({key: int(frame[key].sum()) for key in getattr(metric, "tallies", ())})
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

    def _rows(
        self, run: Run, choice: Choice, ids: Sequence[str], name: str, stored: dict[str, Any]
    ) -> pd.DataFrame:
        ids = ids[: getattr(self._metrics[choice], "subsample", None)]
        saved, saved_at, digests, images = len(stored), time.monotonic(), {}, {}

        def save() -> None:
            inputs = self._trackers[choice].inputs()
            run.add_scores(name, identity(choice) | ({"inputs": inputs} if inputs else {}), stored)

        try:
            for records in run.records(ids):
                digests.update({record.id: record.digest() for record in records})
                images.update({each.id: each.fields["sample"]["image_id"] for each in records})
                if missing := [each for each in records if digests[each.id] not in stored]:
                    rows = self._new_rows(choice, missing)
                    stored.update(zip((digests[each.id] for each in missing), rows, strict=True))
                if time.monotonic() - saved_at > SAVE_SECONDS and len(stored) > saved:
                    save()
                    saved, saved_at = len(stored), time.monotonic()
        finally:
            if len(stored) > saved:
                save()
        return pd.DataFrame([{**stored[digests[id]], "cluster": images[id]} for id in ids])

    def _new_rows(self, choice: Choice, records: Sequence[Record]) -> list[dict[str, Any]]:
        if choice.name in self._unavailable:
            raise Unavailable(self._unavailable[choice.name])
        episodes = list(map(self._data.episode, records))
        with exact_float32(), watching([choice]):
            rows = _measure(choice, self._metrics[choice], episodes)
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


def _stored_rows(run: Run, metric: Choice) -> tuple[str, dict[str, Any]]:
    """The first file of its key whose inputs are unchanged, or a new one, with its rows."""
    own = identity(metric)
    params = {key: value for key, value in own["params"].items() if key != "subsample"}
    key = make_key({**own, "params": params, "kit": kit_digest()})
    while True:
        measured, rows = run.read_scores(name := f"{metric.name}-{key[:12]}")
        if not changed(measured.get("inputs", {}), metric.component):
            return name, rows
        key = make_key({"after": key})


def plain_row(row: Any, episode: str) -> dict[str, Any]:
    """A number or a mapping, as it will read back from JSON: arrays become lists."""
    fields = {"episode": episode, **(row if isinstance(row, Mapping) else {"value": row})}
    plain: dict[str, Any] = json.loads(json.dumps(fields, default=lambda array: array.tolist()))
    value = plain.get("value", 0)
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise IsqaError(f"it gave the value {value!r} for episode {episode}")
    return plain
