"""Runs fits on a Dask cluster. Its workers share no disk with the build."""

import contextlib
import logging
import pickle
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from evalreport.core.errors import ClusterError
from evalreport.execution import dask_worker
from evalreport.execution.cores import Core
from evalreport.execution.fits import Fit, Outcome, Workload
from evalreport.execution.process import WarmUp
from evalreport.execution.shipment import Shipment
from evalreport.usercode.trace import Trace

_SECONDS_TO_CONNECT = 10
_SECONDS_WITHOUT_WORKERS = 60
_SEND_ATTEMPTS = 3
_ROUNDS = 20
_SHORTEST_BATCH, _LONGEST_BATCH = 0.5, 5.0


@contextmanager
def _as_cluster_error() -> Iterator[None]:
    try:
        yield
    except ClusterError:
        raise
    except (Exception, CancelledError) as error:
        raise ClusterError(
            f"The Dask cluster failed. {type(error).__name__}: {error}\nCheck that it is running, "
            "and that evalreport is installed on its scheduler and workers."
        ) from None


class _Connection:
    """One build's Dask client, and the shipment (data and code) that it sent to the workers."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise ClusterError(
                '--scheduler needs evalreport\'s extra "dask". Install it.'
            ) from None
        # Errors are raised, so logging them would report them twice.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        self._build, self._lock, self._closed = uuid.uuid4().hex, threading.Lock(), False
        self._sent: tuple[str, Any] | None = None
        self._shipment: Shipment | None = None
        with _as_cluster_error():
            self._client: Any = distributed.Client(  # type: ignore[no-untyped-call]
                address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )

    def threads(self) -> dict[str, int]:
        """Each worker's number of threads. Waits for a first worker, and raises if none joins."""
        deadline = time.monotonic() + _SECONDS_WITHOUT_WORKERS
        with _as_cluster_error():
            while not (threads := self._client.nthreads()):
                if time.monotonic() > deadline:
                    seconds = _SECONDS_WITHOUT_WORKERS
                    raise ClusterError(f"The Dask cluster has had no worker for {seconds} s.")
                time.sleep(0.2)
        return dict(threads)

    def run(self, worker: str, workload: Workload, fits: Sequence[Fit]) -> list[Outcome]:
        """Runs the fits, resending and retrying while they need files that were not shipped."""
        # As bytes, Dask does not walk through them in search of its own collections.
        batch = pickle.dumps(fits)
        with self._lock:
            if self._shipment is None or self._shipment.workload is not workload:
                self._shipment = Shipment(workload)
        while (shipment := self._shipment).round <= _ROUNDS:
            (outcomes, mirror, libraries), trace = self._send(worker, shipment, batch), Trace()
            for outcome in outcomes:
                trace.add(outcome.trace)
            with self._lock:
                if (completed := shipment.completed(trace, mirror)) is shipment:
                    localized = partial(shipment.localized, mirror=mirror, libraries=libraries)
                    return [
                        replace(outcome, trace=localized(outcome.trace)) for outcome in outcomes
                    ]
                if self._shipment is shipment:
                    self._shipment = completed
        raise ClusterError(
            f"Your code asked the Dask cluster for more files {_ROUNDS} times. Put them on a disk "
            "that the workers share, and open them by their whole paths."
        )

    def _send(self, worker: str, shipment: Shipment, batch: bytes) -> dask_worker.Reply:
        lost = None
        with _as_cluster_error():
            for _ in range(_SEND_ATTEMPTS):
                parcel = self._parcel(shipment, lost)
                try:
                    return self._result(worker, shipment.token, parcel, batch)
                except CancelledError:
                    # Every worker that held the data has gone.
                    lost = parcel
        raise ClusterError(f"The Dask cluster lost the data {_SEND_ATTEMPTS} times.")

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            with contextlib.suppress(Exception):
                self._client.run(dask_worker.release, self._build, on_error="ignore")
            self._client.close()

    def _parcel(self, shipment: Shipment, lost: Any) -> Any:
        """The shipment's Dask future. Scatters the shipment if it is new, or was `lost`."""
        with self._lock:
            if self._sent is None or self._sent[0] != shipment.token or self._sent[1] is lost:
                self.threads()
                sent = self._client.scatter([shipment.pack()], broadcast=True, hash=False)
                self._sent = shipment.token, sent[0]
            return self._sent[1]

    def _result(self, worker: str, *arguments: object) -> dask_worker.Reply:
        # A worker keeps its last split's fitted steps, so each core prefers its own.
        where = {"workers": [worker], "allow_other_workers": True}
        future = self._client.submit(dask_worker.run, self._build, *arguments, pure=False, **where)
        while True:
            with contextlib.suppress(TimeoutError):
                return dask_worker.Reply(*future.result(timeout=5))
            self.threads()


class _RemoteCore(Core):
    """One thread of a Dask worker. If that worker dies, Dask gives its batches to another."""

    def __init__(self, connection: _Connection, worker: str) -> None:
        super().__init__()
        self._connection, self._worker = connection, worker

    def batch_seconds(self, share: float) -> float:
        # Round trips through the scheduler are slow. Batches shrink so that all cores end together.
        return min(max(share / 3, _SHORTEST_BATCH), _LONGEST_BATCH)

    def ready(self, warm_up: WarmUp) -> bool:
        return True

    def run(self, workload: Workload, fits: Sequence[Fit]) -> list[Outcome]:
        return self._connection.run(self._worker, workload, fits)

    def close(self) -> None:
        self._connection.close()


def connect(address: str) -> list[Core]:
    """A core for each thread that the cluster has now."""
    connection = _Connection(address)
    try:
        threads = connection.threads()
    except BaseException:
        connection.close()
        raise
    return [_RemoteCore(connection, worker) for worker, n in threads.items() for _ in range(n)]
