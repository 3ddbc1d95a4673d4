"""The SDK's request handler, implemented on the ledger's own tasks.

The SDK's default handler keeps tasks in a transaction of its own, so a task could outlive its
effect or an effect its task, and two replicas could run one request twice.
"""

import logging
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from typing import NoReturn

from a2a import types as a2a
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers import RequestHandler
from a2a.utils import errors
from a2a.utils.constants import DEFAULT_LIST_TASKS_PAGE_SIZE
from a2a.utils.input_mode_validator import validate_input_modes
from a2a.utils.task import validate_history_length, validate_page_size
from google.protobuf.json_format import ParseDict

from spendbook.protocol.card import help_text
from spendbook.protocol.messages import request_in
from spendbook.protocol.profiles import Profile
from spendbook.protocol.rendering import (
    A2A_STATES,
    Document,
    answer_document,
    as_task,
    message_document,
)
from spendbook_skills.dispatch.service import Service
from spendbook_skills.ledger.tables import Task
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.base import Paged, parse
from spendbook_skills.schemas.errors import Refusal, Unavailable
from spendbook_skills.schemas.tasks import WAITING

ID_CHARACTERS_MAX = 256

logger = logging.getLogger(__name__)


@contextmanager
def _protocol_errors() -> Iterator[None]:
    """The SDK shows callers the text of any other exception, so none may reach it."""
    try:
        yield
    except errors.A2AError:
        raise
    except Refusal as refusal:
        raise errors.InvalidParamsError(refusal.message) from None
    except Unavailable as error:
        message = f"unavailable: {error}; retry with the same request id"
        raise errors.InternalError(message, {"code": "unavailable", "retryable": "true"}) from None
    except Exception:
        logger.exception("A request failed")
        raise errors.InternalError("internal error; the server's log has the cause") from None


def _checked_id(field: str, id: str, *, required: bool = False) -> str:
    if len(id) > ID_CHARACTERS_MAX or "\0" in id or (required and not id):
        rule = f"must have 1 to {ID_CHARACTERS_MAX} characters, none of them NUL"
        raise errors.InvalidParamsError(f"{field}: {rule}")
    return id


def _caller(context: ServerCallContext) -> Caller:
    caller: Caller = context.state["caller"]
    return caller


class LedgerHandler(RequestHandler):
    def __init__(self, profile: Profile, card: a2a.AgentCard, service: Service) -> None:
        self._profile = profile
        self._card = card
        self._service = service

    async def on_message_send(
        self, params: a2a.SendMessageRequest, context: ServerCallContext
    ) -> a2a.Task | a2a.Message:
        reply = ParseDict(await self.answer(params, context), a2a.SendMessageResponse())
        return reply.task if reply.HasField("task") else reply.message

    async def answer(self, params: a2a.SendMessageRequest, context: ServerCallContext) -> Document:
        message, caller = params.message, _caller(context)
        with _protocol_errors():
            self._validate(params)
            if message.task_id:
                task = await self._task(message.task_id, context)
                raise errors.UnsupportedOperationError(
                    f"this task is {task.state}; start a new one"
                )
            payload = request_in(message)
            if payload is None:
                text = help_text(self._profile, self._service.allowed(caller))
                return {"message": message_document([{"text": text}], message.context_id)}
            answer = await self._service.call(
                caller, payload, message.message_id, message.context_id
            )
            return answer_document(answer, message.context_id)

    def _validate(self, params: a2a.SendMessageRequest) -> None:
        # The SDK's required-field check walks every value of a data part, at several times the
        # cost of the request itself. These are the fields that it would find.
        message = params.message
        _checked_id("message.messageId", message.message_id, required=True)
        _checked_id("message.contextId", message.context_id)
        if not message.role or not message.parts:
            raise errors.InvalidParamsError("message: needs a role and at least one part")
        validate_history_length(params.configuration)
        validate_input_modes(message, self._card)
        if params.configuration.HasField("task_push_notification_config"):
            raise errors.PushNotificationNotSupportedError

    async def on_message_send_stream(
        self, params: a2a.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        reply = await self.on_message_send(params, context)
        yield reply
        if isinstance(reply, a2a.Task):
            # 0.3 clients know a stream's end by a final status update.
            yield a2a.TaskStatusUpdateEvent(
                task_id=reply.id, context_id=reply.context_id, status=reply.status
            )

    async def on_get_task(self, params: a2a.GetTaskRequest, context: ServerCallContext) -> a2a.Task:
        with _protocol_errors():
            validate_history_length(params)
            return as_task(await self._task(params.id, context))

    async def on_list_tasks(
        self, params: a2a.ListTasksRequest, context: ServerCallContext
    ) -> a2a.ListTasksResponse:
        with _protocol_errors():
            validate_history_length(params)
            size = (
                params.page_size if params.HasField("page_size") else DEFAULT_LIST_TASKS_PAGE_SIZE
            )
            validate_page_size(size)
            names = {a2a.TaskState.Value(name): state for state, name in A2A_STATES.items()}
            shelf = self._service.tasks_of(_caller(context))
            tasks, cursor, total = await self._service.ledger.read(
                lambda snapshot: shelf.list(
                    snapshot,
                    parse(Paged, {"limit": size, "cursor": params.page_token or None}),
                    context_id=_checked_id("contextId", params.context_id) or None,
                    state=names.get(params.status, "unused") if params.status else None,
                    updated_since=params.status_timestamp_after.ToMilliseconds(),
                )
            )
            return a2a.ListTasksResponse(
                tasks=[as_task(task, with_result=params.include_artifacts) for task in tasks],
                next_page_token=cursor or "",
                page_size=size,
                total_size=total,
            )

    async def on_cancel_task(
        self, params: a2a.CancelTaskRequest, context: ServerCallContext
    ) -> a2a.Task:
        with _protocol_errors():
            task = await self._task(params.id, context)
            if task.state in WAITING and (canceled := await self._service.cancel(task)):
                return as_task(canceled)
            raise errors.TaskNotCancelableError("this task has already ended")

    async def on_subscribe_to_task(
        self, params: a2a.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        with _protocol_errors():
            task = await self._task(params.id, context)
            raise errors.UnsupportedOperationError(f"this task is {task.state}; get it instead")
        yield

    async def _task(self, id: str, context: ServerCallContext) -> Task:
        _checked_id("id", id, required=True)
        shelf = self._service.tasks_of(_caller(context))
        if task := await self._service.ledger.read(lambda snapshot: shelf.get(snapshot, id)):
            return task
        raise errors.TaskNotFoundError

    async def _no_push(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.PushNotificationNotSupportedError

    on_create_task_push_notification_config = _no_push
    on_get_task_push_notification_config = _no_push
    on_list_task_push_notification_configs = _no_push
    on_delete_task_push_notification_config = _no_push

    async def on_get_extended_agent_card(
        self, params: a2a.GetExtendedAgentCardRequest, context: ServerCallContext
    ) -> a2a.AgentCard:
        raise errors.UnsupportedOperationError("there is no extended card; ask whoami instead")
