"""Measuring stored episodes, with no replay. A reusable metric measures each episode once."""

import json
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.errors import InputError, IsqaError, Unavailable

from ..interfaces.capabilities import able
from ..interfaces.dataset import Dataset
from ..interfaces.game import AnyGame, Played
from ..interfaces.metric import (
    DeviceMetric,
    Metric,
    OccasionalMetric,
    PermutedMetric,
    ReferenceMetric,
    RunMetric,
    SubsampledMetric,
    is_judge,
)
from ..stats.intervals import summarise
from ..store.chunks import Record
from ..store.files import Unwritable
from ..store.run import SAVE_SECONDS, RunFolder
from ..store.sharing import KEY, sharing
from .choices import Choice
from .devices import exact_float32
from .keys import identity, make_key
from .loading import blaming
from .metric_context import Attended
from .metrics import Metrics
from .remeasuring import store_remeasured
from .reusable import is_reusable
from .sources import kit_digest
from .sweep import Progress
from .tensors import tensors_digest


@dataclass(frozen=True)
class Scores:
    """Each metric's summary, and the name under which its rows are stored."""

    metrics: dict[str, dict[str, Any]]
    files: dict[str, str]


@dataclass
class _Sheet:
    """One metric's rows for one run, by their episodes' digests. `reason` says why it failed.

    A metric that is not reusable has no `file` until all its rows are measured.
    """

    choice: Choice
    ids: Sequence[str]
    file: str
    rows: dict[str, Any]
    saved: int
    reason: str | None = None


class Scorer:
    """`failures` collects the errors of broken metrics, whose values are null."""

    def __init__(
        self,
        metrics: Metrics,
        game: AnyGame,
        data: Callable[[], Dataset[Any]],
        device: str,
        show: Progress | None = None,
    ) -> None:
        self._asked, self._device, self._show = metrics, device, show
        self._game = game
        self._decode: Callable[[Record], Played] = lambda record: game.decode(record, data)
        self._metrics: dict[Choice, Metric[Any]] = {}
        for choice in (*metrics.fallbacks.values(), *metrics.wanted):
            with blaming(choice.component):
                metric = self._metrics[choice] = choice.build()
                if able(metric, DeviceMetric):
                    metric.to(device)
        self._time = datetime.now(UTC).isoformat(timespec="microseconds")
        self._tensors = {
            choice: tensors_digest(metric)
            for choice, metric in self._metrics.items()
            if not (choice.live or is_reusable(choice))
        }
        self._unavailable: dict[Choice, str] = {}
        self.failures: list[IsqaError] = []

    def score(
        self, run: RunFolder, ids: Sequence[str], players: Mapping[str, Choice] | None = None
    ) -> Scores:
        scores = Scores({}, {})
        attended = Attended(self._game, run, ids, self._decode, self._device, players or {})
        for choice, metric in self._metrics.items():
            if able(metric, ReferenceMetric):
                self._unavailable.pop(choice, None)  # its reference may suit this run
                metric.exclude(run.origin)
            if able(metric, RunMetric):
                self._unavailable.pop(choice, None)  # what it lacked was an earlier run's player
                with blaming(choice.component):
                    metric.attend(attended)
        wanted = (each for each in self._asked.wanted if self._applies(each, attended.rules))
        self._fill(scores, run, dict.fromkeys(wanted, ids))
        instead = [
            fallback
            for name, fallback in self._asked.fallbacks.items()
            if name in scores.metrics
            and scores.metrics[name]["value"] is None
            and fallback.name not in scores.metrics
        ]
        self._fill(scores, run, dict.fromkeys(instead, ids))
        return scores

    def _applies(self, choice: Choice, rules: Mapping[str, Any]) -> bool:
        metric = self._metrics[choice]
        with blaming(choice.component):
            return not able(metric, OccasionalMetric) or metric.applies(rules)

    def covering(self, run: RunFolder, scores: Scores) -> dict[str, Any]:
        """For a result. A metric that takes another's place reads as many episodes as that did."""
        stored, wider = run.read_result(), Scores(dict(scores.metrics), dict(scores.files))
        again = {}
        for choice in self._metrics if stored else ():
            name, then = choice.name, stored["metrics"].get(choice.name, {}).get("n", 0)
            fewer = 0 < wider.metrics.get(name, {}).get("n", 0) < then
            if fewer and stored["scores"][name] != wider.files[name]:
                again[choice] = [id for id in stored["episodes"][:then] if id in run.index]
        self._fill(wider, run, again)
        return {"metrics": wider.metrics, "scores": wider.files}

    def _fill(self, scores: Scores, run: RunFolder, asked: Mapping[Choice, Sequence[str]]) -> None:
        sheets = []
        for choice, ids in asked.items():
            metric = self._metrics[choice]
            calls_agents = able(metric, RunMetric)
            file, rows = "", dict[str, Any]()
            if choice not in self._tensors and not (calls_agents and run.manifest.get("tensors")):
                file, rows = _stored_rows(run, choice, ids if calls_agents else None)
            read = ids[: metric.subsample] if able(metric, SubsampledMetric) else ids
            sheets.append(_Sheet(choice, read, file, rows, len(rows)))
        try:
            self._measure(run, sheets)
        finally:
            self._save(run, sheets)
        for sheet in sheets:
            name, summary = sheet.choice.name, None
            if not (sheet.file or sheet.reason):
                stamps = {"measured_at": self._time, "tensors": self._tensors.get(sheet.choice)}
                sheet.file = store_remeasured(run, identity(sheet.choice) | stamps, sheet.rows)
            with self._guarding(sheet):
                summary = (
                    None
                    if sheet.reason
                    else summary_of(self._metrics[sheet.choice], run, sheet.ids, sheet.rows)
                )
            if (
                summary
                and is_judge(name)
                and (alike := sharing(identity(sheet.choice), run.manifest))
            ):
                summary[KEY] = alike
            scores.metrics[name] = summary or {"value": None, "reason": sheet.reason}
            scores.files[name] = sheet.file

    def _measure(self, run: RunFolder, sheets: Sequence[_Sheet]) -> None:
        """Each chunk that has an unmeasured episode is read and decoded once, for all metrics."""
        missing = [{id for id in e.ids if run.index[id].digest not in e.rows} for e in sheets]
        for sheet, own in zip(sheets, missing, strict=True):
            if own and (reason := self._unavailable.get(sheet.choice)):
                sheet.reason = reason
                own.clear()
        saved_at, done, total = time.monotonic(), 0, sum(map(len, missing))
        for records in run.records(set().union(*missing)):
            episodes = {each.id: self._decode(each) for each in records}
            for sheet, own in zip(sheets, missing, strict=True):
                if not sheet.reason and (new := {i: e for i, e in episodes.items() if i in own}):
                    if self._show:
                        self._show(f"Measuring {sheet.choice.name}", done, total)
                    done += len(new)
                    with self._guarding(sheet):
                        rows = measured_rows(sheet.choice, self._metrics[sheet.choice], new)
                        sheet.rows.update({run.index[id].digest: row for id, row in rows.items()})
            if time.monotonic() - saved_at > SAVE_SECONDS:
                self._save(run, sheets)
                saved_at = time.monotonic()

    def _save(self, run: RunFolder, sheets: Sequence[_Sheet]) -> None:
        for sheet in (each for each in sheets if each.file and len(each.rows) > each.saved):
            run.add_scores(sheet.file, identity(sheet.choice), sheet.rows)
            sheet.saved = len(sheet.rows)

    @contextmanager
    def _guarding(self, sheet: _Sheet) -> Iterator[None]:
        """A metric's fault becomes its reason for being null."""
        choice = sheet.choice
        try:
            yield
        except Unavailable as error:
            sheet.reason = self._unavailable[choice] = str(error)
        except (InputError, Unwritable):
            raise
        except (Exception, SystemExit) as error:
            sheet.reason = f"metric {choice.name} failed: {describe_at(error, choice.component)}"
            self.failures.append(IsqaError(sheet.reason))
            self.failures[-1].__cause__ = error


def summary_of(
    metric: Metric[Any], run: RunFolder, ids: Sequence[str], measured: Mapping[str, Any]
) -> dict[str, Any]:
    """Return a metric's score on these episodes, from its rows by their episodes' digests."""
    own = ((measured[each.digest], each.unit) for each in map(run.index.__getitem__, ids))
    rows = pd.DataFrame([{**row, "cluster": row.get("unit", unit)} for row, unit in own])
    if hasattr(metric, "annotate"):
        rows = metric.annotate(rows)
    summary = summarise(
        rows, *(getattr(metric, k, None) for k in ("reduce", "bounds", "resamples"))
    )
    summary.update({key: int(rows[key].sum()) for key in getattr(metric, "tallies", ())})
    if summary["value"] is not None and able(metric, PermutedMetric):
        summary["p"] = float(metric.p_value(rows))
    value = math.nan if summary["value"] is None else summary["value"]
    if reason := getattr(metric, "undefined", None):
        _explain(summary, reason)
    elif not math.isfinite(value):
        raise IsqaError(f"its value is {value}")
    return summary


def _explain(summary: dict[str, Any], reason: str) -> None:
    if summary["value"] is None:
        summary["reason"] = reason
    for each in (*summary.get("by", {}).values(), *summary.get("parts", {}).values()):
        _explain(each, reason)


def measured_rows(
    choice: Choice, metric: Metric[Any], episodes: Mapping[str, Played]
) -> dict[str, Any]:
    with exact_float32():
        rows = _measured(choice, metric, [*episodes.values()])
    if len(rows) != len(episodes):
        raise IsqaError(f"it gave {len(rows)} rows for {len(episodes)} episodes")
    return {id: plain_row(row, id) for id, row in zip(episodes, rows, strict=True)}


def _measured(choice: Choice, metric: Metric[Any], episodes: Sequence[Played]) -> list[Any]:
    """An exception is traced to the first episode that raises one alone."""
    try:
        rows = metric.measure(episodes)
        if not isinstance(rows, Iterable):
            raise IsqaError(f"it gave {type(rows).__name__}, not a row for each episode")
        return list(rows)
    except IsqaError:
        raise
    except Exception as error:
        if len(episodes) > 1:
            for episode in episodes:
                _measured(choice, metric, [episode])
            raise
        cause = describe_at(error, choice.component)
        raise IsqaError(f"{cause} (episode {episodes[0].sample.id})") from error


def _stored_rows(
    run: RunFolder, metric: Choice, among: Sequence[str] | None
) -> tuple[str, dict[str, Any]]:
    """Return the name of the file for a reusable metric's rows, and the rows that it holds.

    `among` are the episodes of the run, if each row depends on them.
    """
    own = {**identity(metric), "among": among} if among else identity(metric)
    params = {key: value for key, value in own["params"].items() if key != "subsample"}
    key = make_key({**own, "params": params, "kit": kit_digest()})
    name = f"{metric.name}-{key[:12]}"
    return name, run.read_scores(name)[1]


def plain_row(row: Any, episode: str) -> dict[str, Any]:
    """A number or a mapping, as it will read back from JSON: arrays become lists."""
    fields = {"episode": episode, **(row if isinstance(row, Mapping) else {"value": row})}
    plain: dict[str, Any] = json.loads(json.dumps(fields, default=lambda array: array.tolist()))
    value = plain.get("value", 0)
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise IsqaError(f"it gave the value {value!r} for episode {episode}")
    return plain
