"""Ownership: every task and resource belongs to the process, a session or a run, and ends with it."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar, cast

T = TypeVar("T")
log = logging.getLogger(__name__)


class Lifetime:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()
        self._kept: dict[type, object] = {}

    @property
    def busy(self) -> bool:
        return bool(self._tasks)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a task that is cancelled when this lifetime closes."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def keep(self, kind: type[T], make: Callable[[], T] | None = None) -> T:
        """The one object of its kind here, made on first use. Its `aclose`, if any, runs at the end."""
        if kind not in self._kept:
            self._kept[kind] = (make or kind)()
        return cast(T, self._kept[kind])

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        while self._kept:
            _, resource = self._kept.popitem()
            if close := getattr(resource, "aclose", None):
                try:
                    await close()
                except Exception:
                    log.exception("Could not close %s", type(resource).__name__)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("A background task failed", exc_info=error)


async def finish(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` to its end even if the caller is cancelled meanwhile; the cancel takes effect afterwards."""
    task = asyncio.create_task(work)
    cancelled = False
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            cancelled = True
    result = task.result()
    if cancelled:
        raise asyncio.CancelledError
    return result


async def together(works: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run side by side. The first failure cancels the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(work) for work in works]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]
