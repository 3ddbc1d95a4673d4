"""OTLP/HTTP bodies, in both encodings."""

import base64
import gzip
import io
import zlib
from collections.abc import Iterator
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from pydantic_core import from_json

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
UNPACKED_BYTES_MAX = 64 * 2**20

_IDS = ("traceId", "spanId", "parentSpanId")


class Unacceptable(Exception):
    """No span of the request can be taken, now or later."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def read_export(body: bytes, media_type: str, encoding: str) -> ExportTraceServiceRequest:
    if media_type not in (PROTOBUF, JSON):
        raise Unacceptable(415, f"send Content-Type: {PROTOBUF} or {JSON}")
    if encoding not in ("", "identity", "gzip"):
        raise Unacceptable(415, "the only Content-Encoding that is read is gzip")
    if encoding == "gzip":
        body = _unpacked(body)
    try:
        if media_type == PROTOBUF:
            return ExportTraceServiceRequest.FromString(body)
        return _from_json(from_json(body.decode("utf-8-sig") or "{}"))
    except (DecodeError, json_format.ParseError, ValueError) as error:
        cause = f"the body is not an OTLP trace export in {media_type}: {str(error)[:200]}"
        raise Unacceptable(400, cause) from None


def written(message: Message, media_type: str) -> bytes:
    if media_type == JSON:
        return json_format.MessageToJson(message, indent=None).encode()
    return message.SerializeToString()


def _unpacked(body: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(body)).read(UNPACKED_BYTES_MAX + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Unacceptable(400, f"the body is not valid gzip: {error}") from None
    if len(unpacked) > UNPACKED_BYTES_MAX:
        raise Unacceptable(413, f"the body unpacks to more than {UNPACKED_BYTES_MAX:,} bytes")
    return unpacked


def _from_json(document: Any) -> ExportTraceServiceRequest:
    if not isinstance(document, dict):
        raise ValueError("it must be a JSON object")
    for resource in _objects(document, "resourceSpans"):
        for scope in _objects(resource, "scopeSpans"):
            for span in _objects(scope, "spans"):
                span.pop("links", None)
                span.update({name: _as_base64(span[name]) for name in _IDS if span.get(name)})
    return json_format.ParseDict(document, ExportTraceServiceRequest(), ignore_unknown_fields=True)


def _objects(holder: dict[str, Any], name: str) -> Iterator[dict[str, Any]]:
    """Whatever has another shape is left for protobuf to refuse."""
    items = holder.get(name)
    return (item for item in items if isinstance(item, dict)) if type(items) is list else iter(())


def _as_base64(hex_id: Any) -> str:
    """OTLP writes ids in hex, which protobuf would silently read as base64."""
    try:
        return base64.b64encode(bytes.fromhex(hex_id)).decode()
    except (ValueError, TypeError):
        return "AQ=="  # One byte is the length of no id, so only this span is rejected.
