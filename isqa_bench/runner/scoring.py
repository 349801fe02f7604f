"""Step 6: measuring a run's stored episodes, and summarising each metric's rows as a score.

A reusable metric's rows are stored by the digest of each episode, so it measures an episode only
once. Any other metric is measured again by every command.
"""

import json
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from isqa_bench_registry.classes import describe_at
from isqa_bench_registry.errors import Halted, InputError, IsqaError, NotApplicable, Unavailable

from ..interfaces.blame import blaming
from ..interfaces.capabilities import supports
from ..interfaces.game import AnyEpisode, AnyGame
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
from ..interfaces.suite import Dataset, Item
from ..stats.intervals import summarise
from ..store.chunks import Record
from ..store.files import Unwritable
from ..store.manifest import SHARED_MODEL_KEY, Identity, agents_sharing_model
from ..store.run import SAVE_SECONDS, MetricRow, RunFolder
from .choices import Choice, is_reusable
from .code_hashes import kit_digest
from .devices import exact_float32
from .loading import tensors_digest
from .manifests import identity, make_key
from .metric_context import MetricContext
from .metrics import Metrics
from .play import Progress
from .tolerance import amounts_differ


@dataclass(frozen=True)
class Scores:
    """Each metric's score, and the name of the file that holds its rows."""

    metrics: dict[str, dict[str, Any]] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)


@dataclass
class _Measurement:
    """One metric's progress on one run."""

    choice: Choice
    ids: Sequence[str]  # the episodes to measure
    file: str = ""  # a metric that is not reusable has none until all its rows are measured
    rows: dict[str, MetricRow] = field(default_factory=dict)  # by the digest of the episode
    saved: int = 0  # how many of the rows are in the file
    failure: str | None = None


class Scorer:
    """Builds the metrics once, and scores any number of runs of one dataset with them.

    A broken metric's score is null, and its error is added to `failures`.
    """

    def __init__(
        self,
        metrics: Metrics,
        game: AnyGame,
        data: Callable[[], Dataset[Item]],
        device: str,
        show: Progress | None = None,
    ) -> None:
        self._requested, self._game, self._data = metrics, game, data
        self._device, self._show = device, show
        self._metrics: dict[Choice, Metric[AnyEpisode]] = {}
        for choice in (*metrics.fallbacks.values(), *metrics.wanted):
            with blaming(choice.component):
                metric = self._metrics[choice] = choice.build()
                if supports(metric, DeviceMetric):
                    metric.to(device)
        self._started = datetime.now(UTC).isoformat(timespec="microseconds")
        self._tensors = {  # of the metrics that are not reusable
            choice: tensors_digest(metric)
            for choice, metric in self._metrics.items()
            if not (choice.live or is_reusable(choice))
        }
        self._unavailable: dict[Choice, str] = {}  # so that a download is not tried for every run
        self._not_applicable: set[str] = set()  # to the run that is being scored
        self.failures: list[IsqaError] = []

    def score(
        self, run: RunFolder, ids: Sequence[str], agents: Mapping[str, Choice] | None = None
    ) -> Scores:
        """Score these episodes of a run. `agents` are those that played it, if at hand."""
        context = MetricContext(self._game, run, ids, self._decode, self._device, agents or {})
        self._prepare(context)
        self._not_applicable.clear()
        scores = Scores()
        wanted = self._requested.wanted
        applicable = (choice for choice in wanted if self._applies(choice, context.rules))
        self._add_scores(scores, run, dict.fromkeys(applicable, ids))
        null = {name for name, score in scores.metrics.items() if score["value"] is None}
        fallbacks = [
            fallback
            for name, fallback in self._requested.fallbacks.items()
            if name in null - self._not_applicable and fallback.name not in scores.metrics
        ]
        self._add_scores(scores, run, dict.fromkeys(fallbacks, ids))
        return scores

    def extend_to_stored(self, run: RunFolder, scores: Scores) -> Scores:
        """Return the scores to store. One that replaces a stored score covers as many episodes."""
        stored, extended = run.read_result(), Scores(dict(scores.metrics), dict(scores.files))
        if not stored:
            return extended
        longer = {}
        for choice in self._metrics:
            name = choice.name
            stored_count = stored["metrics"].get(name, {}).get("n", 0)
            covers_fewer = 0 < scores.metrics.get(name, {}).get("n", 0) < stored_count
            if covers_fewer and stored["scores"][name] != scores.files[name]:
                longer[choice] = [id for id in stored["episodes"][:stored_count] if id in run.index]
        self._add_scores(extended, run, longer)
        return extended

    def _decode(self, record: Record) -> AnyEpisode:
        episode: AnyEpisode = self._game.decode(record, self._data)
        return episode

    def _prepare(self, context: MetricContext) -> None:
        """Show the run to the metrics that depend on it. What they lacked may now be available."""
        for choice, metric in self._metrics.items():
            if supports(metric, ReferenceMetric):
                self._unavailable.pop(choice, None)
                metric.exclude(context.run.origin)
            if supports(metric, RunMetric):
                self._unavailable.pop(choice, None)
                with blaming(choice.component):
                    metric.attend(context)

    def _applies(self, choice: Choice, rules: Mapping[str, object]) -> bool:
        metric = self._metrics[choice]
        with blaming(choice.component):
            return not supports(metric, OccasionalMetric) or metric.applies(rules)

    def _add_scores(
        self, scores: Scores, run: RunFolder, episodes: Mapping[Choice, Sequence[str]]
    ) -> None:
        """Measure each metric on its episodes, store the rows, and add the summary to `scores`."""
        measurements = [self._begin(run, choice, ids) for choice, ids in episodes.items()]
        try:
            self._measure(run, measurements)
        finally:
            self._save(run, measurements)
        for measurement in measurements:
            choice = measurement.choice
            if not (measurement.file or measurement.failure):
                stamped = identity(choice).copy()
                stamped["measured_at"], stamped["tensors"] = (
                    self._started,
                    self._tensors.get(choice),
                )
                measurement.file = _store_remeasured(run, stamped, measurement.rows)
            scores.metrics[choice.name] = self._summarise(run, measurement)
            scores.files[choice.name] = measurement.file

    def _begin(self, run: RunFolder, choice: Choice, ids: Sequence[str]) -> _Measurement:
        """Start a measurement, from the stored rows if they can be reused."""
        metric = self._metrics[choice]
        sampled = ids[: metric.subsample] if supports(metric, SubsampledMetric) else ids
        calls_agents = supports(metric, RunMetric)
        if choice in self._tensors or (calls_agents and run.manifest.get("tensors")):
            return _Measurement(choice, sampled)
        inputs = {**_without_subsample(identity(choice)), "kit": kit_digest()}
        if calls_agents and ids:  # each of its rows may depend on the run's other episodes
            inputs["among"] = ids
            if prices := run.manifest.get("prices"):
                inputs["prices"] = prices
        file = f"{choice.name}-{make_key(inputs)[:12]}"
        _, rows = run.read_scores(file)
        return _Measurement(choice, sampled, file, rows, saved=len(rows))

    def _measure(self, run: RunFolder, measurements: Sequence[_Measurement]) -> None:
        """Measure the missing rows. Each chunk of episodes is decoded once, for all metrics."""
        pending = [
            (measurement, self._missing_ids(run, measurement)) for measurement in measurements
        ]
        saved_at, done, total = time.monotonic(), 0, sum(len(ids) for _, ids in pending)
        for records in run.records({id for _, ids in pending for id in ids}):
            decoded = {record.id: self._decode(record) for record in records}
            for measurement, missing in pending:
                episodes = {id: episode for id, episode in decoded.items() if id in missing}
                if episodes and not measurement.failure:
                    if self._show:
                        self._show(f"Measuring {measurement.choice.name}", done, total)
                    done += len(episodes)
                    self._measure_chunk(run, measurement, episodes)
            if time.monotonic() - saved_at > SAVE_SECONDS:
                self._save(run, measurements)
                saved_at = time.monotonic()

    def _missing_ids(self, run: RunFolder, measurement: _Measurement) -> set[str]:
        """Return the episodes to measure. A metric that is known to be unavailable fails here."""
        missing = {id for id in measurement.ids if run.index[id].digest not in measurement.rows}
        if missing and measurement.choice in self._unavailable:
            measurement.failure = self._unavailable[measurement.choice]
            return set()
        return missing

    def _measure_chunk(
        self, run: RunFolder, measurement: _Measurement, episodes: Mapping[str, AnyEpisode]
    ) -> None:
        with self._recording_failure(measurement):
            rows = measured_rows(measurement.choice, self._metrics[measurement.choice], episodes)
            measurement.rows.update({run.index[id].digest: row for id, row in rows.items()})

    def _save(self, run: RunFolder, measurements: Sequence[_Measurement]) -> None:
        for measurement in measurements:
            if measurement.file and len(measurement.rows) > measurement.saved:
                run.add_scores(measurement.file, identity(measurement.choice), measurement.rows)
                measurement.saved = len(measurement.rows)

    def _summarise(self, run: RunFolder, measurement: _Measurement) -> dict[str, Any]:
        choice, score = measurement.choice, None
        if not measurement.failure:
            with self._recording_failure(measurement):
                score = summary_of(self._metrics[choice], run, measurement.ids, measurement.rows)
        if not score:
            return {"value": None, "reason": measurement.failure}
        if is_judge(choice.name) and (
            agents := agents_sharing_model(identity(choice), run.manifest)
        ):
            score[SHARED_MODEL_KEY] = agents
        return score

    @contextmanager
    def _recording_failure(self, measurement: _Measurement) -> Iterator[None]:
        """Turn a metric's exception into the reason why its score is null."""
        choice = measurement.choice
        try:
            yield
        except Unavailable as error:
            measurement.failure = self._unavailable[choice] = str(error)
        except NotApplicable as error:
            measurement.failure = str(error)
            self._not_applicable.add(choice.name)
        except (InputError, Unwritable):
            raise
        except Halted as error:
            measurement.failure = str(error)
            self.failures.append(error)
        except (Exception, SystemExit) as error:
            cause = describe_at(error, choice.component)
            measurement.failure = f"metric {choice.name} failed: {cause}"
            self.failures.append(IsqaError(measurement.failure))
            self.failures[-1].__cause__ = error


def measured_rows(
    choice: Choice, metric: Metric[Any], episodes: Mapping[str, AnyEpisode]
) -> dict[str, MetricRow]:
    """Call a metric on episodes, and return its validated row for each id."""
    with exact_float32():
        rows = _call_metric(choice, metric, list(episodes.values()))
    if len(rows) != len(episodes):
        raise IsqaError(f"it gave {len(rows)} rows for {len(episodes)} episodes")
    return {id: validated_row(row, id) for id, row in zip(episodes, rows, strict=True)}


def _call_metric(
    choice: Choice, metric: Metric[AnyEpisode], episodes: Sequence[AnyEpisode]
) -> list[object]:
    """If the metric raises an exception, name the first episode that causes one on its own."""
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
                _call_metric(choice, metric, [episode])
            raise
        cause = describe_at(error, choice.component)
        raise IsqaError(f"{cause} (episode {episodes[0].sample.id})") from error


def validated_row(row: object, episode: str) -> MetricRow:
    """Return a metric's number or mapping as it will be read back from JSON, or refuse it."""
    columns = {"episode": episode, **(row if isinstance(row, Mapping) else {"value": row})}
    stored: MetricRow = json.loads(json.dumps(columns, default=lambda array: array.tolist()))
    value = stored.get("value", 0)
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise IsqaError(f"it gave the value {value!r} for episode {episode}")
    return stored


def summary_of(
    metric: Metric[AnyEpisode],
    run: RunFolder,
    ids: Sequence[str],
    measured: Mapping[str, MetricRow],
) -> dict[str, Any]:
    """Return a metric's score on these episodes, from its rows by their episodes' digests."""
    pairs = ((measured[run.index[id].digest], run.index[id].unit) for id in ids)
    rows = pd.DataFrame([{**row, "cluster": row.get("unit", unit)} for row, unit in pairs])
    if hasattr(metric, "annotate"):
        rows = metric.annotate(rows)
    options = (getattr(metric, name, None) for name in ("reduce", "bounds", "resamples"))
    summary = summarise(rows, *options)
    summary.update({key: rows[key].sum().item() for key in getattr(metric, "tallies", ())})
    if summary["value"] is not None and supports(metric, PermutedMetric):
        summary["p"] = float(metric.p_value(rows))
    value = math.nan if summary["value"] is None else summary["value"]
    if reason := getattr(metric, "undefined", None):
        _explain_nulls(summary, reason)
    elif not math.isfinite(value):
        raise IsqaError(f"its value is {value}")
    return summary


def _explain_nulls(summary: dict[str, Any], reason: str) -> None:
    if summary["value"] is None:
        summary["reason"] = reason
    for part in (*summary.get("by", {}).values(), *summary.get("parts", {}).values()):
        _explain_nulls(part, reason)


def _without_subsample(metric: Identity) -> dict[str, object]:
    """Return what decides a metric's rows. `subsample` decides only how many there are."""
    params = {key: value for key, value in metric.get("params", {}).items() if key != "subsample"}
    return {**metric, "params": params}


def _store_remeasured(run: RunFolder, metric: Identity, rows: Mapping[str, MetricRow]) -> str:
    """Store the rows of a metric that is not reusable, and return the name of their file.

    The rows join the run's earlier ones only if they reproduce them. If they differ beyond the
    replay tolerance, the new file records `changed_at`, so that they are never compared with what
    the metric measured before then.
    """
    name: str = run.read_result().get("scores", {}).get(metric["name"], "")
    earlier, stored = run.read_scores(name) if name else (Identity(), {})
    if _unstamped_key(earlier) != _unstamped_key(metric):
        earlier, stored = Identity(), {}
    shared = sorted(rows.keys() & stored.keys())
    if shared and all(make_key(rows[digest]) == make_key(stored[digest]) for digest in shared):
        # A measurement of fewer episodes does not confirm the others, so it keeps the old time.
        is_complete = rows.keys() >= stored.keys()
        run.add_scores(name, {**earlier, **metric} if is_complete else earlier, rows)
        return name
    changed_at = earlier.get("changed_at", "")
    if shared and all("value" in rows[digest] for digest in shared):
        before = [stored[digest].get("value", 0) for digest in shared]
        if amounts_differ(before, [rows[digest]["value"] for digest in shared]):
            changed_at = metric["measured_at"]
    name = f"{metric['name']}-{make_key(metric)[:12]}"
    run.add_scores(name, {**metric, "changed_at": changed_at}, rows)
    return name


def _unstamped_key(metric: Identity) -> str:
    inputs = _without_subsample(metric)
    for stamp in ("measured_at", "changed_at", "tensors"):
        inputs.pop(stamp, None)
    return make_key(inputs)
