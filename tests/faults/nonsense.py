"""A stand-in for another party, and the ways in which it can fail to answer."""

import gzip
import json
import socket
import struct
import threading
from contextlib import contextmanager, suppress

from tests.support.stand_ins import stand_in


def hangs(request):
    request.over.wait(120)


def drips_its_body(request):
    request.begin(200, **{"Content-Length": 10**6})
    while not request.over.wait(0.02):
        request.wfile.write(b" ")


def drips_its_headers(request):
    request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    while not request.over.wait(0.02):
        request.wfile.write(b"a")


def never_ends(request):
    request.begin(200)
    while not request.over.is_set():
        request.wfile.write(b" " * 2**16)


def stops_short(request):
    request.begin(200, **{"Content-Length": 10**12})
    request.wfile.write(b'{"result": ')


def resets(request):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def speaks_no_http(request):
    request.wfile.write(b"\x16\x03\x01\xff\0\r\n\r\n")


def redirects_to_itself(request):
    request.answer(307, Location=request.path)


def redirects_to_no_url(request):
    request.answer(307, Location="http://127.0.0.1:port/")


def compresses(request):
    request.answer(200, gzip.compress(bytes(2**23)), **{"Content-Encoding": "gzip"})


def says(status, body=b""):
    return lambda request: request.answer(status, body)


NO_SUCCESS = [
    *(hangs, drips_its_headers, resets, speaks_no_http, redirects_to_itself, redirects_to_no_url),
    *(says(status, b"\xff\0") for status in (401, 429, 500, 999)),
]
BAD_BODIES = [
    *(drips_its_body, never_ends, stops_short, compresses),
    *(says(200, body) for body in (b"", b"\xff", b"null", b"[]", b"{}", b"[" * 100_000)),
    *(says(200, {"result": result}) for result in ("approve", None, {}, {"task": {}})),
    *(says(200, {"error": error}) for error in (None, "no", {"code": [], "message": "\ud800"})),
]
"""Each comes with the status 200."""


class Party:
    """`on_post` answers, and `on_card` gives its agent card. `heard` has each POST's body."""

    def __init__(self):
        self.on_post, self.on_card, self.heard = says(200), self.card, []
        self._over = threading.Event()

    def card_document(self):
        rpc = {"url": f"{self.url}/a2a", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
        return {"name": "Stand-in", "supportedInterfaces": [rpc]}

    def card(self, request):
        request.answer(200, self.card_document())

    def hang_up(self):
        over, self._over = self._over, threading.Event()
        over.set()

    def _handle(self, request):
        request.over = self._over
        request.protocol_version = "HTTP/1.0"  # So that nobody counts on the connection lasting.
        if request.command == "POST":
            self.heard.append(request.body)
        with suppress(OSError):  # The caller gave up.
            (self.on_post if request.command == "POST" else self.on_card)(request)
        request.close_connection = True

    @classmethod
    @contextmanager
    def listening(cls):
        party = cls()
        with stand_in(party._handle) as party.url:
            try:
                yield party
            finally:
                party.hang_up()


def task_reply(request, state, data):
    """A valid answer to SendMessage or GetTask."""
    call = json.loads(request.body)
    task = {"id": "task-1", "contextId": "c", "status": {"state": f"TASK_STATE_{state}"}}
    task["artifacts"] = [{"artifactId": "a", "parts": [{"data": data}]}]
    result = {"task": task} if call["method"] == "SendMessage" else task
    return {"jsonrpc": "2.0", "id": call["id"], "result": result}


def answers(state, data):
    return lambda request: request.answer(200, task_reply(request, state, data))
