"""Takes escalations to the escalation agent, and follows each to its answer."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import aclosing, suppress
from functools import partial

import httpx
from a2a import types as a2a
from a2a.utils import errors
from a2a.utils.constants import TERMINAL_TASK_STATES
from pydantic import ValidationError
from sqlalchemy import Row, select
from starlette.routing import BaseRoute, Router

from spendbook.parts import Part, Site
from spendbook.peers.courier import Courier, Effect, TryLater
from spendbook.peers.remote import RemoteAgent, Reply, data_in
from spendbook_skills.accounting import decisions
from spendbook_skills.accounting.escalations import LETTER_KIND
from spendbook_skills.ledger.book import find
from spendbook_skills.ledger.journal import SYSTEM
from spendbook_skills.ledger.ledger import Ledger
from spendbook_skills.ledger.outbox import ATTEMPT_SECONDS
from spendbook_skills.ledger.tables import Escalation, Letter
from spendbook_skills.ledger.writer import Job
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.escalations import ResponseRecord
from spendbook_skills.schemas.orgs import EVERY

ROUND_SECONDS = 0.5
APPROVALS_PER_ROUND = 16
NOTICES_PER_ROUND = 4

_table = Escalation.table
_FOLLOWED = select(
    *_table.c["id", "book", "kind", "escalation_id", "remote_task_id", "expires_at"]
).where(_table.c.ended_at.is_(None), _table.c.remote_task_id.is_not(None))

logger = logging.getLogger(__name__)


def liaison_part(site: Site, bundled: Sequence[BaseRoute], path: str) -> Part:
    """`bundled` are the routes of the bundled agent, which is served under `path`."""
    settings, ledger = site.settings, site.ledger
    if settings.escalation_url:
        key = settings.escalation_key and settings.escalation_key.get_secret_value()
        agent = RemoteAgent(str(settings.escalation_url), key or None)
    else:
        # The same A2A requests, less the socket: the public URL may not lead back to this host.
        key = site.keyring.lend(Caller(SYSTEM, "agent", EVERY))
        transport = httpx.ASGITransport(Router(bundled))
        agent = RemoteAgent(f"http://bundled{path}", key, transport=transport)
    liaison = Liaison(ledger, agent)
    courier = Courier(ledger, LETTER_KIND, liaison.deliver)
    return Part(
        chores=[(ROUND_SECONDS / 2, courier.run), (ROUND_SECONDS, liaison.follow)],
        resources=[partial(aclosing, agent)],
    )


class Liaison:
    def __init__(self, ledger: Ledger, agent: RemoteAgent) -> None:
        self._ledger = ledger
        self._agent = agent
        self._last_asked: dict[str, float] = {}

    async def deliver(self, letter: Letter) -> Effect | None:
        id = letter.payload["id"]
        escalation = await self._ledger.read(lambda s: find(s.connection, Escalation, id))
        assert escalation
        if letter.payload["action"] == "cancel":
            if escalation.remote_task_id:
                with suppress(
                    errors.TaskNotCancelableError,
                    errors.TaskNotFoundError,
                    errors.UnsupportedOperationError,
                ):
                    await self._agent.cancel(escalation.remote_task_id)
            return None
        request = {"op": "escalate", **escalation.request}
        reply = await self._agent.send(request, message_id=escalation.escalation_id)
        if decision := _decision(id, escalation.escalation_id, reply):
            return decision
        task_id = reply.id if isinstance(reply, a2a.Task) else ""
        if not (0 < len(task_id) <= 256 and task_id.isprintable()):
            raise TryLater("the escalation agent answered with a task that has no usable id")
        return partial(decisions.record_delivery, id=id, remote_task_id=task_id)

    async def follow(self) -> None:
        """One round. Asking changes nothing and deciding happens once, so every replica follows."""
        followed = await self._ledger.read(lambda s: s.connection.execute(_FOLLOWED).all())
        self._last_asked = {one.id: self._last_asked.get(one.id, 0) for one in followed}
        # A bounded number each round, so that a backlog takes no time from budget decisions.
        waiting = sorted(followed, key=lambda one: self._last_asked[one.id])
        approvals = [one for one in waiting if one.kind == "approval"][:APPROVALS_PER_ROUND]
        notices = [one for one in waiting if one.kind != "approval"][:NOTICES_PER_ROUND]
        await asyncio.gather(*map(self._ask, approvals + notices))

    async def _ask(self, one: Row[tuple[object, ...]]) -> None:
        self._last_asked[one.id] = time.monotonic()
        effect = None
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                task = await self._agent.get(one.remote_task_id)
            effect = _decision(one.id, one.escalation_id, task)
        except errors.TaskNotFoundError:
            effect = partial(decisions.send_again, id=one.id, lost_task_id=one.remote_task_id)
        except Exception as error:  # Whatever went wrong, it is no answer; ask again later.
            logger.debug("No news of escalation %s: %r", one.escalation_id, error)
        if effect is None and one.kind != "approval" and one.expires_at <= self._ledger.clock():
            effect = partial(decisions.lapse, id=one.id)
        if effect:
            await self._ledger.write(one.book, Job(effect))


def _decision(id: str, escalation_id: str, reply: Reply) -> Effect | None:
    """None while the agent is still at work."""
    response = next((r for r in _responses(reply) if r.escalation_id == escalation_id), None)
    state = (
        reply.status.state if isinstance(reply, a2a.Task) else a2a.TaskState.TASK_STATE_COMPLETED
    )
    if state not in TERMINAL_TASK_STATES and response is None:
        return None
    went_wrong = state in TERMINAL_TASK_STATES and state != a2a.TaskState.TASK_STATE_COMPLETED
    if went_wrong and response and response.decision != "reject":
        response = None
    return partial(decisions.decide, id=id, response=response)


def _responses(reply: Reply) -> Iterator[ResponseRecord]:
    for data in data_in(reply):
        with suppress(ValidationError):
            yield ResponseRecord.model_validate(data)
