"""Playing on Dask's workers. This process loads the items, and stores and scores the games."""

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

from .combination import Combination
from .keys import identity, referee_digest
from .spec import Spec
from .stage import Outcome, Work
from .worker import Assignment, Player

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_TASKS_A_WORKER = 2  # so that each has its next work at hand
_KEPT = "Finished games are kept, and the same command carries on."


class Cluster:
    """`failures` are of the players that the workers could not load."""

    def __init__(self, client: Any, assignment: Assignment) -> None:
        self._client, self._assignment = client, pickle.dumps(assignment)
        if not client.nthreads():
            log.info("Waiting for a worker to join %s.", client.scheduler.address)
            client.wait_for_workers(1)
        loads = [self._submit(None, workers=[each]) for each in client.nthreads()]
        self.failures = dict(each for future in loads for each in self._outcomes(future))

    def play(self, works: Iterator[Work]) -> Iterator[Outcome]:
        """Dask gives a dead worker's tasks to another."""
        places: dict[str, list[int]] = {}
        finished = as_completed(loop=self._client.loop)
        while True:
            room = _TASKS_A_WORKER * max(1, len(self._client.nthreads())) - len(places)
            for work in islice(works, max(room, 0)):
                finished.add(future := self._submit(pickle.dumps(work)))
                places[future.key] = list(work.games)
            if not places:
                return
            future = next(finished)
            yield from self._outcomes(future, places.pop(future.key))

    def _submit(self, work: bytes | None, **placing: Any) -> Any:
        # In the task itself, the images outlive any worker. Dask warns when they are many.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            arguments = _task(), version("isqa-bench"), self._assignment, work
            return self._client.submit(
                *arguments, pure=False, allow_other_workers=bool(placing), **placing
            )

    def _outcomes(self, future: Any, places: Sequence[int] = ()) -> list[Any]:
        try:
            worker, answer = future.result()
        except KilledWorker as error:
            cause = f"each worker that took one task died, as when memory runs out. {_KEPT}"
            if not places:
                raise IsqaError(cause) from error
            return [(place, IsqaError(cause)) for place in places]
        result = InputError(answer) if isinstance(answer, str) else pickle.loads(answer)
        if isinstance(result, IsqaError):
            raise type(result)(f"worker {worker}: {result}")
        return list(result)


def _task() -> Callable[..., tuple[str, str | bytes]]:
    """A local function travels by value, so it can report on a machine that lacks this package."""

    def isqa_bench_task(wanted: str, assignment: bytes, work: bytes | None) -> Any:
        from importlib import import_module, metadata

        from distributed import get_worker

        worker = get_worker()
        found = next((each.version for each in metadata.distributions(name="isqa-bench")), None)
        if found != wanted:
            has = f"has isqa-bench {found}" if found else "lacks isqa-bench"
            return worker.address, f"it {has}. Install isqa-bench=={wanted} there, and restart it."
        perform = import_module("isqa_bench.runner.worker").perform
        return worker.address, perform(assignment, work, worker.name)

    return isqa_bench_task


@contextmanager
def joining(spec: Spec, combinations: Sequence[Combination]) -> Iterator[Cluster]:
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
            raise IsqaError(f"the scheduler was lost. {_KEPT}") from error


@contextmanager
def _local(workers: int | None) -> Iterator[Any]:
    """Every one of these addresses is needed to keep all its sockets on loopback."""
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

    choices = list(dict.fromkeys(c for each in combinations for c in each.players.values()))
    if live := next((each for each in choices if each.live), None):
        raise InputError(
            f"the {live.component.kind} {live.name} exists only in this process, so no worker can "
            "play it. Put it in a plugin file, and if that has changed restart Python."
        )
    reloads = spec.fresh or any(each.not_reusable for each in combinations)
    return Assignment(
        game=combinations[0].game.declaration.name,
        players=[
            Player(each.component.kind, each.name, each.overrides, each.optional, identity(each))
            for each in choices
        ],
        combinations=[
            (pickle.dumps(each.rules), {at: choices.index(c) for at, c in each.players.items()})
            for each in combinations
        ],
        plugins=loaded_plugins(),
        fresh=uuid.uuid4().hex if reloads else None,
        folder=os.getcwd(),
        referee=referee_digest(combinations[0].game),
        seed=spec.seed,
        device=spec.device,
        threads=spec.workers and max(1, torch.get_num_threads() // spec.workers),
    )
