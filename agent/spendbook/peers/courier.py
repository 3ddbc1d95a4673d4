"""Delivers the outbox. Any replica may run one; a claim keeps each letter to one sender."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from spendbook_skills.ledger import outbox
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.ledger import Ledger
from spendbook_skills.ledger.tables import Letter
from spendbook_skills.ledger.writer import Job
from spendbook_skills.schemas.errors import Unavailable

Effect = Callable[[Book], object]
Deliver = Callable[[Letter], Awaitable[Effect | None]]
"""Sends a letter, and returns what its reply does to the ledger. Raises to be tried again."""

IN_FLIGHT_MAX = 16

logger = logging.getLogger(__name__)


class TryLater(Exception):
    """The letter did not arrive. The message is logged, so it holds no secret."""


class Courier:
    """For one kind of letter, so that webhooks that hang cannot hold up an escalation."""

    def __init__(
        self, ledger: Ledger, kind: str, deliver: Deliver, give_up_after: int | None = None
    ) -> None:
        self._ledger = ledger
        self._kind = kind
        self._deliver = deliver
        self._give_up_after = give_up_after

    async def run(self) -> None:
        """Until no letter is due and none is under way."""
        under_way: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                under_way = {id: task for id, task in under_way.items() if not task.done()}
                for letter in await self._due(IN_FLIGHT_MAX - len(under_way)):
                    if letter.id not in under_way:
                        under_way[letter.id] = group.create_task(self._attempt(letter))
                if not under_way:
                    return
                await asyncio.wait(under_way.values(), timeout=0.25)

    async def _due(self, most: int) -> list[Letter]:
        with suppress(Unavailable):
            return await self._ledger.read(partial(outbox.due, kind=self._kind, most=most))
        return []

    async def _attempt(self, seen: Letter) -> None:
        with suppress(Unavailable):  # The claim runs out, and the letter is due again.
            letter = await self._ledger.write(seen.book, Job(partial(outbox.claim, seen=seen)))
            if letter:
                await self._ledger.write(letter.book, Job(await self._outcome(letter)))

    async def _outcome(self, letter: Letter) -> Effect:
        try:
            async with asyncio.timeout(outbox.ATTEMPT_SECONDS):
                effect = await self._deliver(letter)
        except Exception as error:
            # Other errors' texts can quote a URL, which may itself be a secret.
            cause = str(error) if isinstance(error, TryLater) else type(error).__name__
            age = self._ledger.clock() - letter.created_at
            if self._give_up_after is None or age < self._give_up_after:
                if cause != letter.last_error:
                    logger.warning("A %s letter did not arrive, so far: %s", letter.kind, cause)
                return partial(outbox.postpone, claimed=letter, cause=cause)
            logger.error("Gave up on a %s letter: %s", letter.kind, cause)
            effect = None
        return partial(outbox.discharge, claimed=letter, effect=effect)
