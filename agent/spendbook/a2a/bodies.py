"""Turn away the bodies that the SDK would answer with an internal error."""

import codecs
from collections.abc import Callable
from typing import Any

from a2a.server.jsonrpc_models import JSONParseError
from a2a.server.request_handlers.response_helpers import build_error_response
from a2a.utils.error_handlers import build_rest_error_payload
from a2a.utils.errors import ContentTypeNotSupportedError, InvalidParamsError
from pydantic_core import from_json
from starlette.datastructures import Headers, QueryParams
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spendbook.a2a.old_requests import check_old_request

BodyError = JSONParseError | InvalidParamsError | ContentTypeNotSupportedError
Refuse = Callable[[Any, BodyError], Response]
"""Such a function makes one binding's answer from the fault and what was read of the body."""


def jsonrpc_refusal(document: Any, error: BodyError) -> Response:
    id = document.get("id") if isinstance(document, dict) else None
    return JSONResponse(build_error_response(id if type(id) in (str, int) else None, error))


def rest_refusal(_: Any, error: BodyError) -> Response:
    known = InvalidParamsError(error.message) if isinstance(error, JSONParseError) else error
    return JSONResponse(build_rest_error_payload(known), 400)


def _unreadable(content_type: str, cause: ValueError) -> BodyError:
    """Only a body that is not JSON is judged by its type, since curl and fetch mislabel JSON."""
    fault = f"the body is not valid JSON: {cause}"
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type in ("", "application/json") or media_type.endswith("+json"):
        return JSONParseError(message=fault)
    return ContentTypeNotSupportedError(
        f"Content-Type: send application/json, not {media_type[:64]!r}; {fault}"
    )


class ReadRequest(Request):
    """This request reuses the JSON that `RequireReadableBody` has already parsed."""

    async def json(self) -> Any:
        return self.scope["document"] or await super().json()


async def _whole_body(receive: Receive) -> bytes:
    pieces = []
    while (message := await receive())["type"] == "http.request":
        pieces.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(pieces)
    raise ClientDisconnect


class RequireReadableBody:
    def __init__(self, app: ASGIApp, refuse: Refuse) -> None:
        self._app = app
        self._refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, document = Headers(scope=scope), None
        try:
            # Read here, a body past the size limit gets 413; the SDK would hide that error.
            body = (await _whole_body(receive)).removeprefix(codecs.BOM_UTF8)
            document = scope["document"] = from_json(body) if body else None
            # A 1.0 request reaches our own validation intact; 0.3 has to be converted first.
            if not headers.get("a2a-version", "").startswith("1"):
                check_old_request(document, QueryParams(scope["query_string"]))
        except ClientDisconnect:
            return None
        except ValueError as cause:
            error = _unreadable(headers.get("content-type", ""), cause)
            return await self._refuse(None, error)(scope, receive, send)
        except InvalidParamsError as error:
            return await self._refuse(document, error)(scope, receive, send)

        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)
