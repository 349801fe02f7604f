"""Playing on Dask workers. This process still loads the items, and stores and scores episodes."""

import logging
import os
import pickle
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from itertools import islice
from typing import Any

from distributed import Client, KilledWorker, LocalCluster, as_completed

from isqa_bench_registry.errors import InputError, IsqaError, describe
from isqa_bench_registry.loaded import loaded_plugins

from ..chat.session import current_session
from .manifests import identity, referee_digest
from .options import Spec
from .play import Batch, Outcome
from .teams import Combination
from .worker import AgentSpec, Assignment

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_TASKS_PER_WORKER = 2  # so that a worker never waits for its next batch
_RESUME_ADVICE = "Finished episodes are kept, and the same command carries on."


class Cluster:
    """Dask workers that have loaded a sweep's agents.

    `failures` holds, by index, the error of each combination whose agents did not load.
    """

    def __init__(self, client: Any, assignment: Assignment) -> None:
        self._client, self._assignment = client, pickle.dumps(assignment)
        if not client.nthreads():
            log.info("Waiting for a worker to join %s.", client.scheduler.address)
            client.wait_for_workers(1)
        loads = [self._submit(None, workers=[address]) for address in client.nthreads()]
        self.failures = {
            index: outcome
            for future in loads
            for index, outcome in self._outcomes(future)
            if isinstance(outcome, IsqaError)
        }

    def play(self, batches: Iterator[Batch]) -> Iterator[Outcome]:
        """Play the batches in any order. Dask gives a dead worker's tasks to another."""
        pending: dict[str, list[int]] = {}  # the combinations in each task
        finished = as_completed(loop=self._client.loop)
        while True:
            room = _TASKS_PER_WORKER * max(1, len(self._client.nthreads())) - len(pending)
            for batch in islice(batches, max(room, 0)):
                finished.add(future := self._submit(pickle.dumps((batch, current_session()))))
                pending[future.key] = list(batch.items)
            if not pending:
                return
            future = next(finished)
            yield from self._outcomes(future, pending.pop(future.key))

    def _submit(self, batch: bytes | None, **placement: object) -> Any:
        # The images are part of the task, so they survive a dead worker. Dask warns of their size.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            arguments = _task(), version("isqa-bench"), self._assignment, batch
            return self._client.submit(
                *arguments, pure=False, allow_other_workers=bool(placement), **placement
            )

    def _outcomes(self, future: Any, indices: Sequence[int] = ()) -> list[Outcome]:
        """Return a task's outcomes. `indices` are the combinations that fail if it is lost."""
        try:
            worker, answer = future.result()
        except KilledWorker as error:
            cause = (
                f"each worker that took one task died, as when memory runs out. {_RESUME_ADVICE}"
            )
            if not indices:
                raise IsqaError(cause) from error
            return [(index, IsqaError(cause)) for index in indices]
        result = InputError(answer) if isinstance(answer, str) else pickle.loads(answer)
        if isinstance(result, IsqaError):
            raise type(result)(f"worker {worker}: {result}")
        return list(result)


def _task() -> Callable[[str, bytes, bytes | None], tuple[str, str | bytes]]:
    """Return the function that workers run. It gives their address, and a result or a refusal.

    A local function is pickled by value, so it can even report that isqa-bench is not installed.
    """

    def isqa_bench_task(
        required: str, assignment: bytes, batch: bytes | None
    ) -> tuple[str, str | bytes]:
        from importlib import import_module, metadata

        from distributed import get_worker

        worker = get_worker()
        installed = next((dist.version for dist in metadata.distributions(name="isqa-bench")), None)
        if installed != required:
            problem = f"has isqa-bench {installed}" if installed else "lacks isqa-bench"
            advice = f"Install isqa-bench=={required} there, and restart it."
            return worker.address, f"it {problem}. {advice}"
        run_task = import_module("isqa_bench.runner.worker").run_task
        return worker.address, run_task(assignment, batch, worker.name)

    return isqa_bench_task


@contextmanager
def connect(spec: Spec, combinations: Sequence[Combination]) -> Iterator[Cluster]:
    """Connect to `--scheduler` or start `--workers`, and load the combinations' agents there."""
    assignment = _assignment(spec, combinations)
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        address = spec.scheduler or stack.enter_context(_local(spec.workers))
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(
                f"--scheduler {spec.scheduler}: no Dask scheduler answers ({describe(error)}). "
                "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
            ) from error
        stack.callback(client.close)
        try:
            yield Cluster(client, assignment)
        except (CancelledError, OSError) as error:
            if not isinstance(error, CancelledError) and client.status == "running":
                raise
            raise IsqaError(f"the scheduler was lost. {_RESUME_ADVICE}") from error


@contextmanager
def _local(workers: int | None) -> Iterator[Any]:
    """Start a local cluster. All three addresses below are needed to keep it on loopback."""
    environment = dict(os.environ)
    try:
        with LocalCluster(
            n_workers=workers,
            host="127.0.0.1",
            processes=True,
            threads_per_worker=1,
            memory_limit=0,  # or a worker pauses for ever once its models fill most of its share
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            # Ctrl-C reaches the whole terminal. The command stops its workers, with no traceback.
            preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],
            silence_logs=logging.CRITICAL,
        ) as cluster:
            yield cluster
    finally:  # Dask sets the thread variables to 1 in this process too
        for key in os.environ.keys() - environment.keys():
            del os.environ[key]
        os.environ.update(environment)


def _assignment(spec: Spec, combinations: Sequence[Combination]) -> Assignment:
    import torch

    teams = [combination.agents for combination in combinations]
    choices = list(dict.fromkeys(choice for team in teams for choice in team.values()))
    if live := next((choice for choice in choices if choice.live), None):
        raise InputError(
            f"the {live.component.kind} {live.name} exists only in this process, so no worker can "
            "play it. Put it in a plugin file, and if that has changed restart Python."
        )

    def pack(combination: Combination) -> tuple[bytes, dict[str, int]]:
        places = {place: choices.index(choice) for place, choice in combination.agents.items()}
        return pickle.dumps(combination.rules), places

    game = combinations[0].game
    must_reload = spec.fresh or any(combination.not_reusable for combination in combinations)
    return Assignment(
        game=game.declaration.name,
        agents=[
            AgentSpec(
                choice.component.kind,
                choice.name,
                choice.overrides,
                choice.optional,
                identity(choice),
            )
            for choice in choices
        ],
        combinations=[pack(combination) for combination in combinations],
        plugins=loaded_plugins(),
        folder=os.getcwd(),
        referee=referee_digest(game),
        seed=spec.seed,
        device=spec.device,
        threads=spec.workers and max(1, torch.get_num_threads() // spec.workers),
        reload_token=uuid.uuid4().hex if must_reload else None,
    )
