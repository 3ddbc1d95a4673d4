"""Callers that record every attempt, and send the same request again until it is answered."""

import json
import random
import time
import uuid
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from chaos.history import Attempt, Statement, Write
from tests.support.servers import ADMIN_KEY

GIVE_UP_SECONDS = 90
PATIENCE_SECONDS = 3
"""Less than a pause lasts, so that a replica wakes up with requests that were retried elsewhere."""


class GaveUp(Exception):
    pass


def attempt(port, key, request, patience=PATIENCE_SECONDS):
    """On a new connection, so that one which breaks was open with this request in it."""
    with closing(HTTPConnection("127.0.0.1", port, timeout=patience)) as connection:
        try:
            connection.connect()
        except OSError:
            return Attempt(time.time(), time.time(), "unreachable")
        sent_at = time.time()
        outcome, answer = _exchange(connection, key, request)
        return Attempt(sent_at, time.time(), outcome, answer)


def _exchange(connection, key, request):
    message = {"messageId": uuid.uuid4().hex, "role": "ROLE_USER", "parts": [{"data": request}]}
    call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
    headers = {
        "Authorization": f"Bearer {key}",
        "A2A-Version": "1.0",
        "Content-Type": "application/json",
    }
    try:
        connection.request("POST", "/a2a", json.dumps(call).encode(), headers)
        response = connection.getresponse()
        body = response.read().decode()
    except TimeoutError:
        return "silent", None
    except (OSError, HTTPException):
        return "cut", None
    if response.status != 200:
        return {429: "throttled", 503: "unavailable"}.get(response.status, "nonsense"), body
    if not body:  # The connection ended within the headers.
        return "cut", None
    if (result := json.loads(body).get("result")) is None:
        return "unavailable" if "unavailable" in body.lower() else "nonsense", body
    holder = result["task"]["artifacts"][0] if "task" in result else result["message"]
    return "answered", next(part["data"] for part in holder["parts"] if "data" in part)


class Client:
    def __init__(self, name, ports, history, seed):
        self._name, self._ports, self._history = name, ports, history
        self._routes = random.Random(f"{seed}/{name}/routes")
        self._written = 0

    def write(self, book, key, *, retried=True, **request):
        self._written += 1
        write = Write(book, request | {"request_id": f"{self._name}-{self._written}"}, retried)
        self._history.append(write)
        self.send(write, key)
        return write

    def send(self, write, key):
        deadline = time.monotonic() + GIVE_UP_SECONDS
        while time.monotonic() < deadline:
            made = attempt(self._routes.choice(self._ports), key, write.request)
            if made.outcome != "unreachable":
                write.attempts.append(made)
            if made.outcome == "answered" or (made.outcome == "unavailable" and not write.retried):
                return
            time.sleep(self._routes.uniform(0.02, 0.1))
        raise GaveUp(f"{write.id} got no answer in {GIVE_UP_SECONDS} seconds")


def read(port, **request):
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while (made := attempt(port, ADMIN_KEY, request, GIVE_UP_SECONDS)).outcome != "answered":
        if time.monotonic() > deadline:
            raise GaveUp(f"{request} got no answer: {made}")
        time.sleep(0.1)
    return made.answer


def read_all(port, name, **request):
    found, cursor = [], {}
    while True:
        page = read(port, **request, **cursor, limit=500)
        found += page[name]
        if not page["next_cursor"]:
            return found
        cursor = {"cursor": page["next_cursor"]}


def statement_of(port, book):
    return Statement(
        journal=read_all(port, "entries", op="journal", org_id=book),
        reservations=read_all(port, "reservations", op="list_reservations", org_id=book),
        events=read_all(port, "events", op="query", org_id=book),
        policies=read(port, op="list_policies", org_id=book)["policies"],
        total=read(port, op="cost_report", org_id=book)["total"],
    )
