"""A service runs a table of operations on a ledger."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from spendbook_skills.accounting import finish
from spendbook_skills.accounting.rendering import rendered
from spendbook_skills.dispatch.calls import Answer, AskPeer, Call
from spendbook_skills.dispatch.operation import Operation
from spendbook_skills.dispatch.payloads import fingerprint
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.journal import EntryDraft
from spendbook_skills.ledger.ledger import Ledger
from spendbook_skills.ledger.messaging.tasks import CallerTasks
from spendbook_skills.ledger.observing import Ending
from spendbook_skills.ledger.tables import Peer, PushConfig, Task
from spendbook_skills.ledger.writer import Job
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.base import nearest, parse
from spendbook_skills.schemas.errors import Refusal, Unavailable, forbidden, invalid
from spendbook_skills.schemas.tasks import WAITING, TaskState


async def _nobody_answers(peer: Peer, request: dict[str, Any]) -> None:
    return None


def _ending_of(call: Call, answer: Answer) -> Ending:
    if answer.task is None:
        return "done"
    if call.repeated:
        return "repeated"
    if answer.task.state == TaskState.REJECTED:
        return "refused" if "error" in answer.data else "denied"
    return "waiting" if answer.task.state in WAITING else "done"


class Service:
    def __init__(
        self,
        name: str,
        operations: Sequence[Operation],
        ledger: Ledger,
        ask_peer: AskPeer = _nobody_answers,
    ) -> None:
        self.ask_peer = ask_peer
        self.name = name
        self.operations = {operation.name: operation for operation in operations}
        self.ledger = ledger
        self._permissions = {operation.name: operation.permission for operation in operations}
        self._recognisers = [operation for operation in operations if operation.recognise]

    def allowed(self, caller: Caller) -> list[Operation]:
        return [one for one in self.operations.values() if one.permission.allows(caller)]

    def tasks_of(self, caller: Caller) -> CallerTasks:
        return CallerTasks(self.name, caller.id)

    async def own_task(self, caller: Caller, task_id: str) -> Task | None:
        tasks = self.tasks_of(caller)
        task = await self.ledger.read(lambda snapshot: tasks.get(snapshot, task_id))
        return task and rendered(task)

    async def call(
        self,
        caller: Caller,
        payload: dict[str, Any] | Refusal,
        request_id: str,
        context_id: str | None = None,
        push_config: Callable[[Task], PushConfig] | None = None,
        follows: Task | None = None,
        *,
        content_hash: str | None = None,
    ) -> Answer:
        """Answer one request, or record why it could not even be read.

        This raises only Unavailable. `request_id` is the one to use if the payload has none.
        `follows` is a waiting task that the payload `continues`.

        An entrance that has no tasks gives the `content_hash` of what it received. The journal
        records that in place of the payload's, and no task is kept.
        """
        call = Call(
            service_name=self.name,
            ledger=self.ledger,
            ask_peer=self.ask_peer,
            answer=self._observed,
            permissions=self._permissions,
            caller=caller,
            request_id=request_id,
            context_id=context_id,
            push_config=push_config,
            follows=follows,
            fingerprint=content_hash or "",
            keeps_task=content_hash is None,
        )
        return await self._observed(call, payload)

    async def _observed(self, call: Call, payload: dict[str, Any] | Refusal) -> Answer:
        began = time.perf_counter()
        ending: Ending = "failed"
        result: dict[str, Any] = {}
        try:
            answer = await self._answer(call, payload)
            ending, result = _ending_of(call, answer), answer.data
            return answer
        except Unavailable:
            ending = "unavailable"
            raise
        finally:
            seconds = time.perf_counter() - began
            self.ledger.observer.answered(self.name, call.operation, ending, result, seconds)

    async def _answer(self, call: Call, payload: dict[str, Any] | Refusal) -> Answer:
        caller = call.caller
        try:
            if isinstance(payload, Refusal):
                raise payload
            payload = self._recognised(payload)
            operation = self._operation(payload.get("op"))
            call.operation = operation.name
            if not operation.permission.allows(caller):
                raise forbidden("op", operation.permission.why_not(caller))
            return await self._carry_out(call, operation, payload)
        except Refusal as refusal:
            return await call.refuse(refusal)

    async def _carry_out(self, call: Call, operation: Operation, payload: dict[str, Any]) -> Answer:
        follows = call.follows
        try:
            fields = payload.copy()
            del fields["op"]
            request = parse(operation.request, fields)
            call.request_id = request.request_id or call.request_id
            if operation.leaves_record and call.keeps_task:
                call.fingerprint = fingerprint({follows.id: payload} if follows else payload)
            return await operation.function(call, request)
        except Refusal as refusal:
            if operation.when_refused:
                await operation.when_refused(call, payload, refusal)
            raise

    def takes_files(self, op: object) -> bool:
        operation = self.operations.get(op) if isinstance(op, str) else None
        return operation is not None and "files" in operation.request.model_fields

    def continues(self, task: Task, op: object) -> bool:
        """Say whether a request with this `op` may be sent into this waiting task."""
        operation = self.operations.get(op) if isinstance(op, str) else None
        return operation is not None and operation.continues == task.operation

    async def cancel(self, task: Task) -> Task | None:
        """Cancel a task for its owner. Return None if it had already ended."""

        def withdraw(book: Book) -> Task | None:
            present = book.require(Task, task.id)
            cancel = self.operations[task.operation].cancel if present.state in WAITING else None
            if cancel is None or (org_id := cancel(book, present)) is None:
                return None
            finish.finish_write(book, EntryDraft("cancel", task.owner, org_id, task.record_id))
            return book.require(Task, task.id)

        return await self.ledger.write(task.book, Job(withdraw))

    def _recognised(self, payload: dict[str, Any]) -> dict[str, Any]:
        for operation in self._recognisers:
            may_be = payload.get("op", operation.name) == operation.name
            if may_be and operation.recognise and (rewritten := operation.recognise(payload)):
                return rewritten | {"op": operation.name}
        return payload

    def _operation(self, name: object) -> Operation:
        if not isinstance(name, str):
            raise invalid("op", f"name an operation: {', '.join(self.operations)}")
        if name not in self.operations:
            raise invalid(
                "op", f"unknown operation; did you mean {nearest(name, [*self.operations])}?"
            )
        return self.operations[name]
