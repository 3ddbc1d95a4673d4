"""Tasks that wait, the stock client that waits for them, and a webhook that hears of them."""

import json
import threading
from contextlib import asynccontextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_network

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.helpers import new_data_message
from a2a.types import Role, SendMessageRequest, TaskState

LOOPBACK = [ip_network("127.0.0.1")]

every_dialect = [
    (binding, version) for binding in ("JSONRPC", "HTTP+JSON") for version in ("1.0", "0.3")
]


def over_the_cap(server, org, **terms):
    """A request that will wait for approval."""
    server.admin.set_policy(org_id=org, name="cap", max_cost_usd_per_period="1", **terms)
    return {"op": "reserve", "org_id": org, "cost_usd": "5", "escalate": True}


def sending(payload, **configuration):
    message = new_data_message(payload, role=Role.ROLE_USER)
    return SendMessageRequest(message=message, configuration=configuration)


def state_of(task):
    return TaskState.Name(task.status.state).removeprefix("TASK_STATE_").lower()


@asynccontextmanager
async def stock_client(server, key, binding="JSONRPC", version="1.0", streaming=True):
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60) as http:
        card = await A2ACardResolver(http, server.url).get_agent_card()
        [chosen] = (
            one
            for one in card.supported_interfaces
            if (one.protocol_binding, one.protocol_version) == (binding, version)
        )
        del card.supported_interfaces[:]
        card.supported_interfaces.append(chosen)
        config = ClientConfig(
            httpx_client=http, streaming=streaming, supported_protocol_bindings=[binding]
        )
        yield ClientFactory(config).create(card)


class Webhook(ThreadingHTTPServer):
    """Answers with each of `statuses` in turn, and then with `usual`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Receiver)
        self.url = f"http://127.0.0.1:{self.server_port}/secret-path"
        self.statuses, self.usual, self.posts = [], 200, []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def heard(self):
        """Each A2A 1.0 notification's state, with the status that it got."""
        return [(post.body["task"]["status"]["state"][11:], post.status) for post in self.posts]


class _Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        hook = self.server
        self.body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        self.status = hook.statuses.pop(0) if hook.statuses else hook.usual
        hook.posts.append(self)
        self.send_response(self.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass
