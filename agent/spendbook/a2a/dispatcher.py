"""Speed up the SDK's JSON-RPC dispatcher, and check that the installed SDK still allows it.

The dispatcher overrides two private methods of the SDK, which any release of it may change.
"""

import asyncio
import inspect
from importlib.metadata import version
from typing import Any, cast

from a2a.server.context import ServerCallContext
from a2a.server.request_handlers.response_helpers import build_error_response
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.types import SendMessageRequest
from a2a.utils.errors import A2AError
from msgspec.json import Encoder
from pydantic_core import from_json
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from spendbook.a2a.bodies import ReadRequest
from spendbook.a2a.handler import LedgerHandler
from spendbook.a2a.plain_messages import PlainMessage, plain_message_in
from spendbook.a2a.rendering import Document, message_document
from spendbook_skills.schemas.access import Caller

TESTED_SDK_VERSION = "1.4.1"

_VERSION_1 = b"a2a-version", b"1.0"
_encode = Encoder().encode


class UnsupportedSdk(Exception):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"this release cannot serve with a2a-sdk {version('a2a-sdk')}: {cause}; "
            f"run pip install a2a-sdk=={TESTED_SDK_VERSION}, or upgrade Spendbook"
        )


class Dispatcher(JsonRpcDispatcher):
    """This parses each body only once, and does not convert an answer to protobuf and back."""

    request_handler: LedgerHandler

    async def _handle_send_message(
        self, request_obj: SendMessageRequest, context: ServerCallContext
    ) -> Document:
        return await self.request_handler.answer(request_obj, context)

    def _create_response(self, context: ServerCallContext, handler_result: Any) -> Response:
        if isinstance(handler_result, dict):
            # This encoder is several times as fast as the standard one.
            return Response(_encode(handler_result), media_type="application/json")
        return super()._create_response(context, handler_result)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if _VERSION_1 in scope["headers"] and (message := plain_message_in(scope["document"])):
            response = await self._answer_plain(message, scope["caller"])
        else:
            response = await self.handle_requests(ReadRequest(scope, receive))
        await response(scope, receive, send)

    async def _answer_plain(self, message: PlainMessage, caller: Caller) -> Response:
        try:
            result = await self.request_handler.answer_plain(message, caller)
        except A2AError as error:
            return JSONResponse(build_error_response(message.call_id, error))
        answer = {"result": result, "id": message.call_id, "jsonrpc": "2.0"}
        return Response(_encode(answer), media_type="application/json")


def check_sdk() -> None:
    """Raise UnsupportedSdk unless the SDK still has both methods, and uses them as we expect."""
    for ours in (Dispatcher._handle_send_message, Dispatcher._create_response):
        theirs = getattr(JsonRpcDispatcher, ours.__name__, None)
        if theirs is None or _calling_convention(theirs) != _calling_convention(ours):
            raise UnsupportedSdk(f"JsonRpcDispatcher.{ours.__name__} is gone or has changed")
    if not asyncio.run(_passes_an_answer_on()):
        raise UnsupportedSdk("JsonRpcDispatcher does not pass on the answer to a trial message")


def _calling_convention(method: Any) -> tuple[bool, list[str]]:
    return inspect.iscoroutinefunction(method), list(inspect.signature(method).parameters)


class _TrialHandler:
    """This answers in place of the ledger, so that the check needs no database and no key."""

    def __init__(self) -> None:
        self.document: Document = {"message": message_document([{"text": "trial"}], "trial")}

    async def answer(self, params: SendMessageRequest, context: ServerCallContext) -> Document:
        return self.document


async def _passes_an_answer_on() -> bool:
    handler, envelope = _TrialHandler(), {"jsonrpc": "2.0", "id": 1}
    message = {"messageId": "trial", "role": "ROLE_USER", "parts": [{"text": "trial"}]}
    scope = {
        "type": "http",
        "headers": [(b"a2a-version", b"1.0")],
        "query_string": b"",
        "document": envelope | {"method": "SendMessage", "params": {"message": message}},
    }
    response = await Dispatcher(cast(LedgerHandler, handler)).handle_requests(ReadRequest(scope))
    return bool(from_json(bytes(response.body)) == envelope | {"result": handler.document})
