"""Runs tasks side by side: on this machine's threads, on a Dask cluster, or on any executor."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import islice, pairwise
from queue import SimpleQueue
from typing import Self, TypeVar

from threadpoolctl import threadpool_limits

from groundswell.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # the step's label, the tasks done, and all its tasks

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 15
_TASKS_OF_A_GIVEN_EXECUTOR = 8  # an Executor does not tell its size


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _open_executor(scheduler: str | None, threads: int | None) -> Iterator[tuple[Executor, Callable[[], int]]]:
    """An executor, and a function that tells how many tasks it now runs at once."""
    if scheduler is None:
        with ThreadPoolExecutor(threads or cores()) as executor:
            yield executor, lambda: threads or cores()
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("compute.scheduler needs Dask. Install groundswell with its `dask` extra.") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"compute.scheduler: no Dask scheduler answers at {scheduler} ({error}). Start one, or remove the key."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"compute.scheduler: {scheduler} has no workers. Start one with `dask worker`.") from None
        yield client.get_executor(pure=False), lambda: max(1, sum(client.nthreads().values()))


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C takes effect only after the block."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
        yield  # only the main thread gets signals, and only a handler that was set from Python can be put back
        return
    received = []
    handler = signal.signal(signal.SIGINT, lambda number, frame: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if received:
            signal.raise_signal(signal.SIGINT)


class Workers:
    """Runs tasks side by side. Use it in a `with` block: the executor is opened for the first task, and closed after.

    A task is a module-level function that gets all that it needs as its argument.
    """

    def __init__(
        self,
        scheduler: str | None = None,
        threads: int | None = None,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.scheduler, self._threads, self._given = scheduler, threads, executor
        self.progress: Progress = progress or (lambda label, done, total: None)
        self._closing = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._closing.close()

    @cached_property
    def _opened(self) -> tuple[Executor, Callable[[], int]]:
        # The tasks fill the cores. BLAS threads within them would only wait for each other.
        self._closing.enter_context(threadpool_limits(1, "blas"))
        if self._given:
            return self._given, lambda: self._threads or _TASKS_OF_A_GIVEN_EXECUTOR
        return self._closing.enter_context(_open_executor(self.scheduler, self._threads))

    @cached_property
    def count(self) -> int:
        """How many tasks run at once."""
        return self._opened[1]()

    def map(self, function: Callable[[Item], Result], items: Sequence[Item], label: str) -> list[Result]:
        """The results in order. No task outlasts this call, even if it fails, so none writes once the lock is gone.

        Dask reports a running task as cancelled and lets it run on. So only the standard library's pools are asked
        to cancel. Any other executor gets a few tasks at a time, and all that it has got are waited for.
        """
        if not items:
            return []
        executor, size = self._opened
        can_cancel = isinstance(executor, ThreadPoolExecutor | ProcessPoolExecutor)
        at_once = len(items) if can_cancel else 2 * size()
        futures: list[Future[Result]] = []
        finished: SimpleQueue[Future[Result]] = SimpleQueue()
        try:
            for done in range(len(items)):
                while len(futures) < min(len(items), done + at_once):
                    with _uninterrupted():
                        futures.append(executor.submit(function, items[len(futures)]))
                    futures[-1].add_done_callback(finished.put)
                self.progress(label, done, len(items))
                finished.get().result()
        except BaseException:
            with _uninterrupted():
                wait([future for future in futures if not (can_cancel and future.cancel())])
            raise
        self.progress(label, len(items), len(items))
        return [future.result() for future in futures]


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made on another thread while the one before it is being used."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(list, islice(items, 1))
        while ready := coming.result():
            coming = thread.submit(list, islice(items, 1))
            yield ready.pop()


@contextmanager
def meanwhile(preparation: Callable[[], object]) -> Iterator[None]:
    """Calls a function on another thread during the block. Its error is dropped: the later use raises it again."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(preparation)
        yield


def runs_of(items: Sequence[Item], count: int) -> list[list[Item]]:
    """At most `count` stretches of neighbouring items, of about one length."""
    bounds = sorted({len(items) * number // count for number in range(count + 1)})
    return [list(items[start:end]) for start, end in pairwise(bounds)]
