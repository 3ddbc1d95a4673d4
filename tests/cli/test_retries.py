import json
import socket
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from spendbook.client._rpc import Connection
from tests.support.callers import event
from tests.support.servers import ADMIN_KEY


@pytest.fixture
def unreliable(server):
    """A proxy that passes every request on, and spoils the first three answers."""
    faults = ["hang up", "503", "unavailable"]

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["Content-Length"]))
            answer = httpx.post(server.url + self.path, content=request, headers=dict(self.headers))
            fault, body = faults.pop(0) if faults else None, answer.content
            if fault == "hang up":
                return
            if fault == "unavailable":
                body = json.dumps({"error": {"code": -32603, "message": "unavailable: x"}}).encode()
            self.send_response(503 if fault == "503" else 200)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{proxy.server_port}", faults
        proxy.shutdown()


def test_a_write_whose_answers_are_lost_happens_once(server, unreliable, org):
    url, faults = unreliable
    with closing(Connection(url, ADMIN_KEY, pauses=[0, 0, 0])) as connection:
        answer = connection.call("emit", {"event": event(1, span_id=None, org_id=org)})
    assert (answer.data["accepted"], faults) == (1, [])
    assert server.admin.cost_report(org_id=org)["total"]["cost_usd"] == "1.00"


def test_with_no_agent_a_call_gives_up_and_names_its_request_id(run, monkeypatch):
    monkeypatch.setattr("spendbook.client._rpc.time.sleep", lambda _: None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        done = run("call", "reserve", url=f"http://127.0.0.1:{deaf.getsockname()[1]}", key="any")
    assert (done.exit_code, done.stdout) == (4, "")
    assert "is the agent running there?" in done.stderr
    assert "request_id=" in done.stderr
