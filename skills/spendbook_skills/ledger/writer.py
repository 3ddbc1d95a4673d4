"""Jobs that arrive together for one book share a transaction and its fsync."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from msgspec import Struct
from sqlalchemy.exc import DBAPIError, IntegrityError, OperationalError, SQLAlchemyError

from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.database import Database, lock_book
from spendbook_skills.ledger.observing import Observer
from spendbook_skills.ledger.revisions import Superseded
from spendbook_skills.ledger.security.signer import Signer
from spendbook_skills.schemas.errors import Refusal, Unavailable

T = TypeVar("T")

BATCH_JOBS_MAX = 64
"""A larger batch would save little, and on SQLite every other book waits for the whole batch."""
BATCH_WEIGHT_MAX = 1000
ALONE = BATCH_WEIGHT_MAX
"""A job takes this weight if it queries rows that an earlier job in its batch could change."""

_TURNS_TO_ANSWER = 4
"""The event loop gets these turns to send a batch's answers and to read what has arrived since.

It would take the interpreter from the next batch anyway, and this way more jobs join that batch.
"""

_BEHIND: list[Any] = []
"""A transaction returns this in place of outcomes if it only caught up with part of a backlog."""

logger = logging.getLogger(__name__)


Preload = Callable[[Book], Iterator[None] | None]
"""Such a function names the rows that a job wants, so that a whole batch loads them together.

If one row decides which to want next, it is a generator that yields between the steps.
"""


class Job(Struct, Generic[T], frozen=True):
    decide: Callable[[Book], T]
    """This runs again if its transaction fails, so it has no effect outside the book."""
    preload: Preload | None = None
    weight: int = 1


class _NotCommitted(Unavailable):
    """The database itself failed. A job that finds something else unavailable does not raise it."""


class Writer:
    def __init__(
        self,
        database: Database,
        clock: Callable[[], int],
        catch_up: Callable[[Book], None],
        signer: Signer,
    ) -> None:
        self.observer = Observer()
        self._database = database
        self._clock = clock
        self._catch_up = catch_up
        self._signer = signer
        self._threads = ThreadPoolExecutor(database.writers, "writer")
        self._queues: dict[str, deque[tuple[Job[Any], asyncio.Future[Any]]]] = {}
        self._drains: set[asyncio.Task[None]] = set()

    async def submit(self, book: str, job: Job[T]) -> T:
        """Return once the job's effects are durable."""
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        if book not in self._queues:
            self._queues[book] = deque()
            drain = asyncio.create_task(self._drain(book))
            self._drains.add(drain)
            drain.add_done_callback(self._drains.discard)
        self._queues[book].append((job, answer))
        return await answer

    async def close(self) -> None:
        await asyncio.gather(*self._drains)
        self._threads.shutdown()

    async def _drain(self, book: str) -> None:
        queue = self._queues[book]
        while queue:
            batch = [queue.popleft()]
            weight = batch[0][0].weight
            while queue and len(batch) < BATCH_JOBS_MAX:
                if (weight := weight + queue[0][0].weight) > BATCH_WEIGHT_MAX:
                    break
                batch.append(queue.popleft())
            began = time.perf_counter()
            outcomes = await asyncio.get_running_loop().run_in_executor(
                self._threads, self._commit, book, [job for job, _ in batch]
            )
            if outcomes is _BEHIND:
                queue.extendleft(reversed(batch))
                continue
            failed = all(isinstance(outcome, _NotCommitted) for outcome in outcomes)
            self.observer.committed(len(batch), time.perf_counter() - began, failed=failed)
            for (_, answer), outcome in zip(batch, outcomes, strict=True):
                if answer.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    answer.set_exception(outcome)
                else:
                    answer.set_result(outcome)
            for _ in range(_TURNS_TO_ANSWER):
                if 0 < len(queue) < BATCH_JOBS_MAX:
                    await asyncio.sleep(0)
        del self._queues[book]

    def _commit(self, book: str, jobs: list[Job[Any]], *, retry: bool = True) -> list[Any]:
        """Return an outcome for each job: its result, or the exception that it gets."""
        try:
            return self._transact(book, jobs)
        except Superseded as error:
            return [_NotCommitted(str(error)) for _ in jobs]
        except Exception as error:
            stale = isinstance(error, DBAPIError) and error.connection_invalidated
            # The connection may have died while idle, or another book just took a request id.
            if retry and (stale or isinstance(error, IntegrityError)):
                return self._commit(book, jobs, retry=False)
            if stale or isinstance(error, OperationalError):
                logger.error("Cannot commit to %r: %s", book, getattr(error, "orig", error))
                return [_NotCommitted() for _ in jobs]
            if len(jobs) > 1:  # One of them may be at fault, and must not take the others along.
                return [self._commit_alone(book, job) for job in jobs]
            logger.exception("Cannot commit to %r", book)
            return [_NotCommitted() if isinstance(error, SQLAlchemyError) else error]

    def _commit_alone(self, book: str, job: Job[Any]) -> Any:
        while (outcomes := self._commit(book, [job])) is _BEHIND:
            pass
        return outcomes[0]

    def _transact(self, name: str, jobs: list[Job[Any]]) -> list[Any]:
        with self._database.writing() as connection:
            head = lock_book(connection, name)
            book = Book(connection, head, self._clock(), self._signer)
            self._catch_up(book)
            book.flush()
            if book.is_behind:
                return _BEHIND
            if len(jobs) > 1:
                _preload(book, jobs)
            outcomes = [_attempt(book, job) for job in jobs]
            book.flush()
        return outcomes


def _preload(book: Book, jobs: list[Job[Any]]) -> None:
    unfinished = [steps for job in jobs if job.preload and (steps := job.preload(book))]
    while unfinished:
        unfinished = [steps for steps in unfinished if _take_step(steps)]
    book.load_wanted()


def _take_step(steps: Iterator[None]) -> bool:
    try:
        next(steps)
    except (StopIteration, Refusal):  # Deciding meets the same refusal, and reports it.
        return False
    return True


def _attempt(book: Book, job: Job[Any]) -> Any:
    try:
        with book.attempt():
            return job.decide(book)
    except SQLAlchemyError:
        raise  # The transaction itself is lost.
    except Exception as error:
        return error
