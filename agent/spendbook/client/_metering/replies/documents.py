"""In JSON that another party wrote, any member may be missing or of any type."""

import json
import re
import zlib
from typing import Any

Document = dict[str, Any]

_KEPT_BYTES_MAX = 4 * 2**20
_READ_WHOLE_BYTES = 16 * 2**10
"""A small object that comes in one piece is parsed sooner than it is skimmed."""
_SHORT_TEXT = rb'"(?:[^"\\]|\\.){0,512}+'
_UP_TO_A_BRACKET = re.compile(rb'(?:[^"{}\[\]]++|%b")*+' % _SHORT_TEXT, re.DOTALL)
_UNFINISHED_TEXT = re.compile(_SHORT_TEXT + rb"\\?\Z", re.DOTALL)
_REST_OF_TEXT = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
_AFTER_PLAIN_TEXT = re.compile(rb"(\\|[^ -~]).*", re.DOTALL)
# The readers can look only inside these members, and anywhere inside one that is named for usage.
_OPENED = re.compile(
    rb"action|annotations|candidates|choices|container|content|content_block|delta|environment"
    rb"|error|executed_tools|from|grounding(Chunks|Metadata)|item|message|output|promptFeedback"
    rb"|\w+Queries|response|to|x_groq"
)


def object_in(data: bytes | bytearray) -> Document:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def member(document: Document, name: str) -> Document:
    return found if isinstance(found := document.get(name), dict) else {}


def items(document: Document, name: str) -> list[Any]:
    return found if isinstance(found := document.get(name), list) else []


def members(document: Document, name: str) -> list[Document]:
    return [one for one in items(document, name) if isinstance(one, dict)]


def text(document: Document, name: str) -> str:
    return found if isinstance(found := document.get(name), str) else ""


def _shortened(start: bytes) -> bytes:
    """Keep as much as a name can hold, and a checksum, so that long ids and queries stay apart."""
    return b'"%b...%x"' % (_AFTER_PLAIN_TEXT.sub(b"", start[:256]), zlib.crc32(start))


class Skimmer:
    """It gives each outermost object of a JSON text without its bulk, to keep memory flat.

    Long strings are cut, and arrays and objects that say nothing of usage are left empty.
    """

    def __init__(self) -> None:
        self._unread = b""
        self._kept = bytearray()
        self._depth = 0
        self._is_in_long_text = False
        self._emptied_at: int | None = None
        self._usage_at: int | None = None

    def feed(self, chunk: bytes) -> list[Document]:
        is_between_objects = not (self._depth or self._unread or self._is_in_long_text)
        if is_between_objects and len(chunk) <= _READ_WHOLE_BYTES and (whole := object_in(chunk)):
            return [whole]
        data, at, documents = self._unread + chunk, 0, []
        while True:
            run = (_REST_OF_TEXT if self._is_in_long_text else _UP_TO_A_BRACKET).match(data, at)
            start, at = at, run.end() if run else at
            if not self._is_in_long_text:
                self._keep(memoryview(data)[start:at])
            sign = data[at : at + 1]
            if sign in (b"", b"\\"):
                break
            if sign in b"{[":
                self._open(sign)
            elif sign in b"}]":
                documents += self._close(sign)
            elif self._is_in_long_text:
                self._is_in_long_text = False
            elif _UNFINISHED_TEXT.match(data, at):
                break
            else:
                self._is_in_long_text = True
                self._keep(_shortened(data[at + 1 : at + 513]))
            at += 1
        self._unread = data[at:]
        return documents

    def _keep(self, data: bytes | memoryview) -> None:
        if self._depth and self._emptied_at is None and len(self._kept) < _KEPT_BYTES_MAX:
            self._kept += data

    def _open(self, bracket: bytes) -> None:
        if not self._depth and bracket == b"[":  # An outer array only separates the objects.
            return
        is_choosing = self._emptied_at is None and self._usage_at is None
        name = self._name_of_next_value() if is_choosing else None
        self._depth += 1
        self._keep(bracket)
        if name is not None and b"usage" in name.lower():
            self._usage_at = self._depth
        elif name is not None and not _OPENED.fullmatch(name):
            self._emptied_at = self._depth

    def _close(self, bracket: bytes) -> list[Document]:
        if not self._depth:
            return []
        if self._depth in (self._emptied_at, self._usage_at):
            self._emptied_at = self._usage_at = None
        self._keep(bracket)
        self._depth -= 1
        if self._depth:
            return []
        kept, self._kept = self._kept, bytearray()
        return [object_in(kept)]

    def _name_of_next_value(self) -> bytearray | None:
        before = self._kept[-256:].rstrip()
        return before[:-1].rstrip()[:-1].rpartition(b'"')[2] if before.endswith(b":") else None
