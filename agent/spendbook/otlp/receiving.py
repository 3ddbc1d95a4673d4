"""Serve `POST /v1/traces`. A 200 means that the spans are committed."""

import asyncio
import hashlib
import uuid
from collections import Counter
from functools import partial
from typing import Any

from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from spendbook.otlp.attributes import Attributes
from spendbook.otlp.bodies import JSON, PROTOBUF, Unacceptable, read_export, written
from spendbook.otlp.conventions import FORWARDED_BY, event_of
from spendbook.web.auth import RequireKey
from spendbook.web.component import AppContext, Component
from spendbook.web.rejections import Rejection
from spendbook_skills.dispatch.permissions import Permission
from spendbook_skills.dispatch.service import Service
from spendbook_skills.ledger.journal import ledger_id
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.base import counted
from spendbook_skills.schemas.errors import Refusal, Unavailable

SPANS_PER_REQUEST_MAX = 20_000

_SPANS_PER_COMMIT = 1000
_CAUSES_SHOWN_MAX = 5

RejectedSpans = Counter[str]
"""This counts the spans that were rejected for each cause."""


def receiving_component(app_context: AppContext, service: Service) -> Component:
    permission = Permission(service.operations["emit"].roles, "send telemetry")
    guard = Middleware(RequireKey, app_context.gate, permission=permission, render=_error_response)
    export = _Receiver(app_context, service).export
    return Component([Route("/v1/traces", export, methods=["POST"], middleware=[guard])])


class _Receiver:
    def __init__(self, app_context: AppContext, service: Service) -> None:
        self._app_context = app_context
        self._service = service
        self._ledger_id: str | None = None

    async def export(self, request: Request) -> Response:
        try:
            rejected = await self._receive(request, request.scope["caller"])
        except Unacceptable as error:
            return _error_response(
                Rejection(error.status, "unacceptable", str(error)), request.headers
            )
        except (Unavailable, ClientDisconnect) as error:
            return _error_response(Rejection.unavailable(Unavailable(str(error))), request.headers)
        media_type = _answer_type(request.headers)
        return Response(written(_response(rejected), media_type), media_type=media_type)

    async def _receive(self, request: Request, caller: Caller) -> RejectedSpans:
        if self._ledger_id is None:
            self._ledger_id = await self._app_context.ledger.read(
                lambda s: ledger_id(s.connection) or ""
            )
        encoding = request.headers.get("content-encoding", "").strip().lower()
        body = await request.body()
        events, rejected = await asyncio.to_thread(
            self._events_in, body, _media_type(request.headers), encoding, caller
        )
        send = partial(self._service.call, caller, content_hash=hashlib.sha256(body).hexdigest())
        # After a 503 the exporter sends them all again, and those that are in are duplicates.
        for start in range(0, len(events), _SPANS_PER_COMMIT):
            payload = {"op": "emit", "events": events[start : start + _SPANS_PER_COMMIT]}
            result = (await send(payload, uuid.uuid4().hex)).data
            if "error" in result:
                raise Unacceptable(400, result["error"]["message"])
            rejected.update(one["message"] for one in result["rejected"])
        return rejected

    def _events_in(
        self, body: bytes, media_type: str, encoding: str, caller: Caller
    ) -> tuple[list[dict[str, Any]], RejectedSpans]:
        resources = read_export(body, media_type, encoding).resource_spans
        scopes = [(one.resource, scope) for one in resources for scope in one.scope_spans]
        if sum(len(scope.spans) for _, scope in scopes) > SPANS_PER_REQUEST_MAX:
            raise Unacceptable(413, f"send at most {SPANS_PER_REQUEST_MAX:,} spans in a request")
        events, rejected = [], RejectedSpans()
        user_tag = self._app_context.settings.otlp_user_tag
        for resource, scope in scopes:
            shared = Attributes(resource.attributes)
            # A collector that we forward to may also feed us.
            if shared.first(FORWARDED_BY) == self._ledger_id:
                continue
            for span in scope.spans:
                attributes = Attributes(span.attributes, shared)
                try:
                    events.append(
                        event_of(span, attributes, scope.scope.name, caller.agent_id, user_tag)
                    )
                except Refusal as refusal:
                    rejected[refusal.message] += 1
        return events, rejected


def _media_type(headers: Headers) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def _answer_type(headers: Headers) -> str:
    return JSON if _media_type(headers) == JSON else PROTOBUF


def _error_response(rejection: Rejection, request_headers: Headers) -> Response:
    media_type = _answer_type(request_headers)
    body = written(Status(message=rejection.message), media_type)
    return Response(body, rejection.status, rejection.headers, media_type)


def _response(rejected: RejectedSpans) -> ExportTraceServiceResponse:
    response = ExportTraceServiceResponse()
    if rejected:
        response.partial_success.rejected_spans = rejected.total()
        response.partial_success.error_message = "; ".join(
            f"{counted(times, 'span')}: {cause}"
            for cause, times in rejected.most_common(_CAUSES_SHOWN_MAX)
        )
    return response
